// The shapes of dense tensors.
#pragma once

#include <string.h>

#include "src/core/checks.h"

struct lutra_shape {
  size_t rank;
  size_t extents[LUTRA_MAX_DIMS];
};

// A plain loop would become a call of memcpy, which takes longer than these few words do.
static inline void set_shape(struct lutra_shape* shape, size_t rank, const size_t extents[]) {
  shape->rank = rank;
  _Pragma("GCC unroll 8") for (size_t d = 0; d < LUTRA_MAX_DIMS; d++) {
    if (d == rank) break;
    shape->extents[d] = extents[d];
  }
}

// For messages: the extents, with commas between them.
struct lutra_shape_text {
  char text[LUTRA_MAX_DIMS * 22 + 1];
};

struct lutra_shape_text lutra_describe_shape(const struct lutra_shape* shape);

// Checks and copies a caller's shape. The names are those of the two arguments.
enum lutra_status lutra_check_shape(const char* rank_name, const char* name, size_t rank,
                                    const size_t* extents, struct lutra_shape* shape);

// Turns an axis that may count from the end into an index.
enum lutra_status lutra_check_axis(const struct lutra_shape* shape, int32_t axis, size_t* index);

// As in NumPy. The result is neither of the two.
enum lutra_status lutra_broadcast_shapes(const char* a_name, const struct lutra_shape* a,
                                         const char* b_name, const struct lutra_shape* b,
                                         struct lutra_shape* result);

// Dimension 0 is the innermost here, and those beyond the rank have one element.
static inline size_t extent_from_end(const struct lutra_shape* shape, size_t dimension) {
  return dimension < shape->rank ? shape->extents[shape->rank - 1 - dimension] : 1;
}

// Of the dimensions from `first` up to `end`.
static inline size_t count_elements(const struct lutra_shape* shape, size_t first, size_t end) {
  size_t count = 1;
  for (size_t d = first; d < end; d++) count *= shape->extents[d];
  return count;
}

static inline bool have_same_start(const struct lutra_shape* a, const struct lutra_shape* b,
                                   size_t dimensions) {
  return memcmp(a->extents, b->extents, dimensions * sizeof *a->extents) == 0;
}
