// Runs take: checks or resolves the indices, and copies the items that they pick.
#pragma once

#include "microkernels/take/kernels.h"
#include "src/core/target.h"

struct lutra_take {
  size_t element_size;
  enum lutra_datatype index_datatype;
  lutra_find_fault_fn* find_fault;
  lutra_pick_fn* pick;
  enum lutra_take_mode mode;
  // An item is the item_size bytes that one index selects. The data is [batches, outer, length]
  // items, and the indices are [batches, picks].
  size_t batches, outer, length, picks, item_size;
};

// None of the extents is 0. Fails before it writes anything.
enum lutra_status lutra_run_take(const struct lutra_take* take, const struct lutra_target* target,
                                 const void* data, const void* indices, void* output,
                                 pthreadpool_t threadpool);
