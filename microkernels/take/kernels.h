// What take's kernels look like to their callers. A key's a is the datatype of the indices.
#pragma once

#include "microkernels/kernel.h"

// Each has the function type of its name.
enum lutra_take_operation { lutra_take_find_fault, lutra_take_pick };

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
