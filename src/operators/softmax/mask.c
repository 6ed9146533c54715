#include "src/operators/softmax/mask.h"

static enum lutra_status check_broadcast(const struct lutra_shape* mask,
                                         const struct lutra_shape* input) {
  bool fits = mask->rank <= input->rank;
  for (size_t d = 0; d < mask->rank; d++)
    fits &= extent_from_end(mask, d) == 1 || extent_from_end(mask, d) == extent_from_end(input, d);
  if (fits) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "the mask's shape is [%s]; it must broadcast to the input's, [%s]",
                    lutra_describe_shape(mask).text, lutra_describe_shape(input).text);
}

static void append_dimension(struct lutra_mask_map* map, size_t extent, size_t stride) {
  const size_t last = map->rank - 1;
  if (map->extents[last] == 1) {
    map->extents[last] = extent;
    map->strides[last] = stride;
  } else if (extent == 1 || stride == map->extents[last] * map->strides[last]) {
    map->extents[last] *= extent;
  } else {
    map->extents[map->rank] = extent;
    map->strides[map->rank++] = stride;
  }
}

enum lutra_status lutra_map_mask(const struct lutra_layout* layout, size_t element_size,
                                 const struct lutra_shape* input, size_t axis,
                                 struct lutra_mask_map* map, struct lutra_footprint* footprint) {
  LUTRA_RETURN_IF_ERROR(check_pointer("mask_layout", layout));
  struct lutra_shape shape;
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("mask_layout->num_dims", "mask_layout->shape",
                                          layout->num_dims, layout->shape, &shape));
  LUTRA_RETURN_IF_ERROR(check_broadcast(&shape, input));
  LUTRA_RETURN_IF_ERROR(lutra_dense_footprint("mask", element_size, &shape, footprint));
  *map = (struct lutra_mask_map){.rank = 1, .extents = {1}};
  if (footprint->span == 0) return lutra_status_success;
  footprint->span = element_size;
  for (size_t d = 0, dense = 1; d < input->rank; dense *= extent_from_end(&shape, d++)) {
    const size_t extent = extent_from_end(&shape, d);
    const size_t given = extent == 1               ? 0
                         : layout->strides == NULL ? dense
                                                   : layout->strides[shape.rank - 1 - d];
    size_t stride;
    if (!size_multiply_add(given, element_size, 0, &stride) ||
        !size_multiply_add(extent - 1, stride, footprint->span, &footprint->span)) {
      return LUTRA_FAIL(invalid_parameter,
                        "the size of mask overflows: its stride in dimension %zu is %zu",
                        shape.rank - 1 - d, given);
    }
    if (d != input->rank - 1 - axis) {
      append_dimension(map, extent_from_end(input, d), stride);
    } else {
      map->along = input->extents[axis] == 1 ? element_size : stride;
    }
  }
  return lutra_status_success;
}
