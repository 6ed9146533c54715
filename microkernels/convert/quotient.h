// Quantizing by a true quotient.
#pragma once

#include "microkernels/convert/convert.h"

SIMD_INLINE vi32 quantize_quotient(vf32 x, const struct lutra_kernel_params* params) {
  return f32_to_i32(f32_divide(x, f32(params->y.scale)));
}

SIMD_INLINE vi32 quantize_quotient_unchecked(vf32 x, const struct lutra_kernel_params* params) {
  return f32_to_i32_unchecked(f32_divide(x, f32(params->y.scale)));
}

SIMD_INLINE vi32 quantize_quotient_away(vf32 x, const struct lutra_kernel_params* params) {
  return f32_to_i32(for_ties_away(f32_divide(x, f32(params->y.scale))));
}

SIMD_INLINE vi32 quantize_quotient_away_unchecked(vf32 x,
                                                  const struct lutra_kernel_params* params) {
  return f32_to_i32_unchecked(for_ties_away(f32_divide(x, f32(params->y.scale))));
}

// rne(x / scale), rounded once. An estimate finds the nearest tie, and the exact sign of
// x - tie * scale tells on which side of it x lies.
SIMD_INLINE vu32 quantize_i32(vu32 x, const struct lutra_kernel_params* params) {
  const float scale = params->y.scale;
  const vu32 low = u32_select(i32_less((vi32)(i32_abs((vi32)x) >> 24), i32(1)), u32(0), x & 0xFFu);
  const vf32 estimate = f32_multiply(f32_from_i32((vi32)x), f32(1 / scale));
  const vf32 tie =
      f32_add(f32_floor(f32_at_most(f32_at_least(estimate, f32(-512)), f32(512))), f32(0.5f));
  const vf32 excess =
      f32_add(f32_fma(tie, f32(-scale), f32_from_i32((vi32)(x - low))), f32_from_i32((vi32)low));
  const vf32 nudge =
      f32_select(f32_equal(excess, f32(0)), excess, f32_copysign(f32(0.25f), excess));
  return (vu32)f32_to_i32_unchecked(f32_add(tie, nudge));
}
