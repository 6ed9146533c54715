// Maxima across lanes, and the clamp of floats.
#pragma once

#include "microkernels/simd/simd.h"

// The greatest lane of each vector, in the lane of its number.
SIMD_INLINE vi32 greatest_of_each(vi32 x[SIMD_LANES]) {
  SIMD_UNROLLED
  for (int bit = 0; bit < __builtin_ctz(SIMD_LANES); bit++) {
    SIMD_UNROLLED
    for (size_t i = 0; i < (size_t)SIMD_LANES >> (bit + 1); i++) {
      i32_swap_lanes(&x[2 * i], &x[2 * i + 1], bit);
      x[i] = i32_max(x[2 * i], x[2 * i + 1]);
    }
  }
  return x[0];
}

// The bounds are bits. It takes -0 to be below +0: a bound's sign settles the sign of a zero there.
SIMD_INLINE vf32 f32_clamp_between(vf32 x, const uint32_t bounds[2]) {
  const vf32 min = f32_from_bits(u32(bounds[0])), max = f32_from_bits(u32(bounds[1]));
  const vu32 clamped = f32_bits(f32_at_most(f32_at_least(x, min), max));
  return f32_from_bits((clamped & (bounds[0] | ~F32_SIGN)) | (bounds[1] & F32_SIGN));
}
