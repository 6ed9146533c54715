// Requantize and leaky_relu in double, as their tables are defined: a line that bends at zero. It
// serves a call that has too few elements to be worth building a table.
#pragma once

#include "microkernels/loops/cursor.h"

// `factor` is the slope below zero.
SIMD_INLINE vi32 bent_line(vi32 code, const struct lutra_kernel_params* params) {
  // Adding this rounds a double to a whole number. One that is too large for that saturates anyway.
  const double whole = 0x1.8p52;
  const vi32 steps = code - params->a.zero_point;
  const vf32 slope = f32_select(i32_less(steps, i32(0)), f32(params->factor), f32(1));
  const vf64 real = SIMD_CONVERT(steps, vf64) * (double)params->a.scale * SIMD_CONVERT(slope, vf64);
  return f32_to_i32(SIMD_CONVERT(real / (double)params->y.scale + whole - whole, vf32));
}

// The same in fp32. Where the result does not saturate, it is within 2^-13 of a step.
SIMD_INLINE vf32 bent_line_estimate(vi32 code, const struct lutra_kernel_params* params) {
  const double ratio = (double)params->a.scale / params->y.scale;
  const vi32 steps = code - params->a.zero_point;
  return f32_from_i32(steps) * f32_select(i32_less(steps, i32(0)),
                                          f32((float)(ratio * params->factor)), f32((float)ratio));
}

SIMD_INLINE vi32 bent_line_common(vi32 code, const struct lutra_kernel_params* params) {
  return f32_to_i32_unchecked(bent_line_estimate(code, params));
}

// Rare near a tie. An estimate that int32 cannot hold is far from its conversion, or else
// saturates.
SIMD_INLINE vu32 bent_line_rarity(vi32 code, const struct lutra_kernel_params* params) {
  const vf32 rest = bent_line_estimate(code, params) - f32_from_i32(bent_line_common(code, params));
  return u32_select(f32_less(f32_abs(rest), f32(0.5f - 0x1p-12f)), u32(0), u32(F32_SIGN));
}

SIMD_INLINE int32_t bent_line_rarity_limit(void) { return 0; }
