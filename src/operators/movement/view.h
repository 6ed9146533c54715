// The elements that a copy reads and writes.
#pragma once

#include "src/core/iterator.h"

enum { lutra_copy_source, lutra_copy_destination, lutra_copy_operands };

// Its sizes have been checked, and the destination has no element twice.
struct lutra_copy_view {
  size_t element_size;
  struct lutra_loops loops;
  ptrdiff_t strides[lutra_copy_operands][LUTRA_MAX_DIMS];
};

struct lutra_copy_dimension {
  size_t extent;
  // The source's and the destination's strides.
  ptrdiff_t from, to;
};

static inline struct lutra_copy_dimension dimension_of(const struct lutra_copy_view* view,
                                                       size_t d) {
  return (struct lutra_copy_dimension){view->loops.extents[d], view->strides[lutra_copy_source][d],
                                       view->strides[lutra_copy_destination][d]};
}

// As the outermost.
static inline void add_dimension(struct lutra_copy_view* view,
                                 struct lutra_copy_dimension dimension) {
  const size_t d = view->loops.rank++;
  view->loops.extents[d] = dimension.extent;
  view->strides[lutra_copy_source][d] = dimension.from;
  view->strides[lutra_copy_destination][d] = dimension.to;
}
