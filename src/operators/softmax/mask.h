// Where each row of a softmax finds its row of the mask.
#pragma once

#include "src/core/shape.h"

struct lutra_mask_map {
  // The dimensions other than the axis, merged where they can be. The first is the innermost.
  size_t rank, extents[LUTRA_MAX_DIMS];
  // In bytes: in each of those, and along the axis.
  size_t strides[LUTRA_MAX_DIMS], along;
};

// Checks that the layout broadcasts to the input's shape, and measures the mask.
enum lutra_status lutra_map_mask(const struct lutra_layout* layout, size_t element_size,
                                 const struct lutra_shape* input, size_t axis,
                                 struct lutra_mask_map* map, struct lutra_footprint* footprint);

// The offset of a row's mask. Lowers *count to the rows from that one on whose masks are
// map->strides[0] apart.
static inline size_t locate_mask(const struct lutra_mask_map* map, size_t row, size_t* count) {
  *count = size_min(*count, map->extents[0] - row % map->extents[0]);
  size_t offset = 0;
  for (size_t d = 0; d < map->rank; row /= map->extents[d++])
    offset += row % map->extents[d] * map->strides[d];
  return offset;
}
