// The elements that a copy reads and writes.
#pragma once

#include "src/core/iterator.h"

struct lutra_copy_dimension {
  size_t extent;
  // The source's and the destination's strides, in bytes.
  ptrdiff_t from, to;
};

// Its sizes have been checked, and the destination has no element twice.
struct lutra_copy_view {
  size_t element_size, rank;
  // The innermost first.
  struct lutra_copy_dimension dimensions[LUTRA_MAX_DIMS];
};

// Whether a dimension with this stride goes on where another one ends.
static inline bool continues(ptrdiff_t stride, size_t inner_extent, ptrdiff_t inner_stride) {
  ptrdiff_t end;
  return !__builtin_mul_overflow(inner_extent, inner_stride, &end) && stride == end;
}

// The arrays have the outermost dimension first, as a shape does.
static inline void describe_view(struct lutra_copy_view* view, size_t element_size, size_t rank,
                                 const size_t extents[], const ptrdiff_t from[],
                                 const ptrdiff_t to[]) {
  view->element_size = element_size;
  view->rank = rank;
  for (size_t d = 0; d < rank; d++)
    view->dimensions[rank - 1 - d] = (struct lutra_copy_dimension){extents[d], from[d], to[d]};
}
