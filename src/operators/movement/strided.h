// The checks on a tensor whose strides may be negative.
#pragma once

#include "src/core/shape.h"

// It starts at the element whose indices are all 0, which need not be its lowest.
struct lutra_strided_tensor {
  struct lutra_footprint footprint;
  // The bytes of its span that are below its start.
  size_t below;
  struct lutra_lattice lattice;
};

// Turns strides that count elements, or NULL for dense ones, into `byte_strides`, and checks that
// no size overflows. The strides of an empty tensor, and of an extent of 1, are taken as 0.
enum lutra_status lutra_measure_strided(const char* name, size_t element_size,
                                        const struct lutra_shape* shape, const ptrdiff_t strides[],
                                        ptrdiff_t byte_strides[],
                                        struct lutra_strided_tensor* tensor);

// Both addresses are valid, and the tensors, which are not empty, share no byte.
enum lutra_status lutra_check_strided_addresses(const struct lutra_strided_tensor* input,
                                                const void* input_address,
                                                const struct lutra_strided_tensor* output,
                                                const void* output_address);
