// What take's kernels look like to their callers. A key's a is the datatype of the indices.
#pragma once

#include "microkernels/kernel.h"

enum lutra_take_operation {
  // Each of these has the function type of its name.
  lutra_take_find_fault,
  lutra_take_pick,
  // lutra_indexed_fn. For the last, a key's y is the datatype of the data.
  lutra_take_gather,
  lutra_take_scatter,
  lutra_take_scatter_add,
};

// The place of the first index that is not from -length to length - 1, or else `count`.
typedef size_t lutra_find_fault_fn(size_t count, const void* indices, size_t length);

// What indices pick from: `length` adjacent items. A checked index is clipped.
struct lutra_items {
  const char* first;
  size_t length, size;
  enum lutra_take_mode mode;
};

// Copies the items that the indices pick.
typedef void lutra_pick_fn(size_t count, const void* indices, const struct lutra_items* items,
                           void* output);

// A run of items of `size` bytes, each with an index from -length to length - 1. Item i is at
// i * dense_step in `dense`, and at i * data_step + index * axis_stride in `data`. Steps count
// bytes.
struct lutra_indexed {
  size_t count, size;
  const char* indices;
  char *data, *dense;
  size_t index_step, data_step, dense_step;
  size_t length, axis_stride;
};

// Gather writes `dense`, and the others write `data`, from the first item to the last.
typedef void lutra_indexed_fn(const struct lutra_indexed* at);
