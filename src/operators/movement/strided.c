#include "src/operators/movement/strided.h"

#include "src/operators/movement/view.h"

enum lutra_status lutra_measure_strided(const char* name, size_t element_size,
                                        const struct lutra_shape* shape, const ptrdiff_t strides[],
                                        ptrdiff_t byte_strides[],
                                        struct lutra_strided_tensor* tensor) {
  LUTRA_RETURN_IF_ERROR(lutra_dense_footprint(name, element_size, shape, &tensor->footprint));
  const size_t dense_size = tensor->footprint.span;
  tensor->below = 0;
  tensor->lattice = lattice_of_bytes(strides == NULL ? dense_size : element_size);
  size_t span = element_size, dense_stride = 1;
  for (size_t d = shape->rank; d-- != 0; dense_stride *= shape->extents[d]) {
    byte_strides[d] = 0;
    if (dense_size == 0 || shape->extents[d] == 1) continue;
    const ptrdiff_t stride = strides == NULL ? (ptrdiff_t)dense_stride : strides[d];
    size_t step;
    if (!size_multiply_add(magnitude(stride), element_size, 0, &step) ||
        !size_multiply_add(shape->extents[d] - 1, step, span, &span)) {
      return LUTRA_FAIL(invalid_parameter,
                        "the size of %s overflows: its stride in dimension %zu is %td", name, d,
                        stride);
    }
    byte_strides[d] = stride * (ptrdiff_t)element_size;
    if (stride < 0) tensor->below += (shape->extents[d] - 1) * step;
    if (strides != NULL) lutra_repeat_lattice(&tensor->lattice, shape->extents[d], step);
  }
  if (dense_size != 0) tensor->footprint.span = span;
  return lutra_status_success;
}

static const void* lowest_of(const struct lutra_strided_tensor* tensor, const void* address) {
  return (const char*)address - tensor->below;
}

enum lutra_status lutra_check_strided_addresses(const struct lutra_strided_tensor* input,
                                                const void* input_address,
                                                const struct lutra_strided_tensor* output,
                                                const void* output_address) {
  LUTRA_RETURN_IF_ERROR(check_address(&input->footprint, input_address));
  LUTRA_RETURN_IF_ERROR(check_address(&output->footprint, output_address));
  const void *from = lowest_of(input, input_address), *to = lowest_of(output, output_address);
  if (spans_meet(&input->footprint, from, &output->footprint, to) &&
      lutra_lattices_meet(&input->lattice, from, &output->lattice, to)) {
    return LUTRA_FAIL(invalid_parameter, "%s (%p) overlaps %s (%p); they must be apart",
                      output->footprint.name, output_address, input->footprint.name, input_address);
  }
  return lutra_status_success;
}
