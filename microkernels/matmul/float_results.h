// The last steps from a layer's float products to its results.
#pragma once

#include "microkernels/loops/block.h"
#include "microkernels/math/extremes.h"
#include "microkernels/matmul/kernels.h"

// A missing bias is -0, which changes no bit.
SIMD_INLINE vf32 load_bias(const struct lutra_column_terms* terms, size_t column, size_t count) {
  return terms->bias == NULL ? f32(-0.0f)
                             : f32_from_bits(load_up_to(terms->bias + column * 4, count * 4));
}

SIMD_INLINE vf32 add_bias_and_clamp(const struct lutra_column_terms* terms, vf32 product,
                                    vf32 bias) {
  const vf32 y = f32_add(product, bias);
  return terms->clamps ? f32_clamp_between(y, terms->bounds) : y;
}
