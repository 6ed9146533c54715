// Quantizing by a true quotient, which takes float arithmetic.
#pragma once

#include "microkernels/block.h"

// x / scale, nudged so that rounding it to even rounds the quotient's ties away from zero.
SIMD_INLINE vf32 quotient_for_ties_away(vf32 x, vf32 scale) {
  // A tie has a clear lowest bit. Setting it moves a tie outwards, and nothing else across one.
  return f32_from_bits(f32_bits(f32_at_most(f32_at_least(x / scale, f32(-512)), f32(512))) | 1u);
}

// rne(x / scale), rounded once. An estimate finds the nearest tie, and the exact sign of
// x - tie * scale tells on which side of it x lies.
SIMD_INLINE vu32 quantize_i32(vu32 x, float scale) {
  const vu32 low = u32_select(i32_less((vi32)(i32_abs((vi32)x) >> 24), i32(1)), u32(0), x & 0xFFu);
  const vf32 estimate = f32_from_i32((vi32)x) * (1 / scale);
  const vf32 tie = f32_floor(f32_at_most(f32_at_least(estimate, f32(-512)), f32(512))) + 0.5f;
  const vf32 excess =
      f32_fma(tie, f32(-scale), f32_from_i32((vi32)(x - low))) + f32_from_i32((vi32)low);
  const vf32 nudge =
      f32_select(f32_equal(excess, f32(0)), excess, f32_copysign(f32(0.25f), excess));
  return (vu32)f32_to_i32_unchecked(tie + nudge);
}

// The steps at one end of the interval that a and b span, widened by the margin: at the upper end
// for a positive margin, and at the lower end for a negative one.
SIMD_INLINE vu32 code_bound(vf32 a, vf32 b, const struct lutra_kernel_params* params) {
  const vf32 end = f32_select(params->margin > 0 ? f32_less(a, b) : f32_less(b, a), b, a);
  return (vu32)f32_to_i32(f32_fma(end, f32(1 / params->y.scale), f32(params->margin)));
}
