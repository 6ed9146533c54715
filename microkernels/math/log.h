// log(x) = n ln 2 + log(m), with x = 2^n m and m in [2/3, 4/3).
#pragma once

#include "microkernels/math/exp.h"
#include "microkernels/math/rarity.h"

// log(x 2^-shift) for a positive normal x.
SIMD_INLINE vf32 log_shifted(vf32 x, vu32 shift) {
  const vu32 exponent = (f32_bits(x) - float_bits(2.0f / 3)) & 0xFF800000u;
  const vf32 r = f32_from_bits(f32_bits(x) - exponent) - 1;
  const vf32 log_m = f32_fma(evaluate(&log_polynomial, r) * r, r, r);
  return f32_fma(f32_from_i32((vi32)(exponent - (shift << 23))), f32(ln2_high * 0x1p-23f), log_m);
}

// For a positive normal x.
SIMD_INLINE vf32 math_log_common(vf32 x) { return log_shifted(x, u32(0)); }

static const struct lutra_accuracy log_accuracy = {.ulps = 1.08f, .worst = {1.33358645f}};

SIMD_INLINE vf32 math_log(vf32 x) {
  const vmask is_tiny = f32_less(x, f32(0x1p-126f));
  const vu32 shift = u32_select(is_tiny, u32(24), u32(0));
  vf32 y = log_shifted(f32_select(is_tiny, x * 0x1p24f, x), shift);
  y = f32_select(f32_less(x, f32(INFINITY)), y, x);
  y = f32_select(f32_equal(x, f32(0)), f32(-INFINITY), y);
  return f32_select(f32_less(x, f32(0)), f32(NAN), y);
}

SIMD_INLINE vu32 log1p_rarity(vf32 x) { return not_normal_rarity(x + 1); }

// For a finite x above -1. The rounded 1 + x gives only n, and m - 1 comes from x itself.
SIMD_INLINE vf32 math_log1p_common(vf32 x) {
  const vu32 exponent = (f32_bits(x + 1) - float_bits(2.0f / 3)) & 0xFF800000u;
  // 2^-n itself may be too small to be normal.
  const vf32 four_over_power = f32_from_bits(float_bits(4) - exponent);
  const vf32 r =
      f32_from_bits(f32_bits(x) - exponent) + f32_fma(four_over_power, f32(0.25f), f32(-1));
  const vf32 log_m = f32_fma(evaluate(&log_polynomial, r) * r, r, r);
  return f32_copysign(f32_fma(f32_from_i32((vi32)exponent), f32(ln2_high * 0x1p-23f), log_m), x);
}

static const struct lutra_accuracy log1p_accuracy = {.ulps = 1.82f, .worst = {0.333586425f}};

SIMD_INLINE vf32 math_log1p(vf32 x) {
  vf32 y = f32_select(f32_less(x, f32(INFINITY)), math_log1p_common(x), x);
  y = f32_select(f32_equal(x, f32(-1)), f32(-INFINITY), y);
  return f32_select(f32_less(x, f32(-1)), f32(NAN), y);
}
