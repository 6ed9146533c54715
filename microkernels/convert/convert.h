// Conversions between datatypes, on the lanes that block.h loads and stores.
#pragma once

#include "microkernels/loops/codes.h"

SIMD_INLINE vf32 code_to_f32(vu32 code, const struct lutra_kernel_params* params) {
  return dequantize(code, &params->a);
}

SIMD_INLINE vf32 wide_code_to_f32(vi32 code, const struct lutra_kernel_params* params) {
  return f32_times_positive(f32_from_i32(code - params->a.zero_point), f32(params->a.scale));
}

// x in quantization steps, not yet rounded.
SIMD_INLINE vf32 times_reciprocal(vf32 x, const struct lutra_kernel_params* params) {
  return f32_times_positive(x, f32(1 / params->y.scale));
}

SIMD_INLINE vi32 quantize_reciprocal(vf32 x, const struct lutra_kernel_params* params) {
  return f32_to_i32(times_reciprocal(x, params));
}

SIMD_INLINE vi32 quantize_reciprocal_unchecked(vf32 x, const struct lutra_kernel_params* params) {
  return f32_to_i32_unchecked(times_reciprocal(x, params));
}

// Clamps the steps to a range beyond which any code of up to 16 bits saturates.
SIMD_INLINE vf32 bounded_steps(vf32 steps) {
  return f32_at_most(f32_at_least(steps, f32(-0x1p17f)), f32(0x1p17f));
}

// The steps, nudged so that rounding them to even rounds their ties away from zero.
SIMD_INLINE vf32 for_ties_away(vf32 steps) {
  // A tie has a clear lowest bit. Setting it moves a tie outwards, and nothing else across one.
  return f32_from_bits(f32_bits(bounded_steps(steps)) | 1u);
}

SIMD_INLINE vi32 quantize_reciprocal_away(vf32 x, const struct lutra_kernel_params* params) {
  return f32_to_i32(for_ties_away(times_reciprocal(x, params)));
}

SIMD_INLINE vi32 quantize_reciprocal_away_unchecked(vf32 x,
                                                    const struct lutra_kernel_params* params) {
  return f32_to_i32_unchecked(for_ties_away(times_reciprocal(x, params)));
}

SIMD_INLINE int32_t unchecked_limit(void) { return SIMD_UNCHECKED_BELOW; }

SIMD_INLINE vi32 truncate_to_i32(vf32 x) {
  return f32_to_i32(f32_copysign(f32_floor(f32_abs(x)), x));
}

SIMD_INLINE vu32 int32_to_bool(vi32 x) { return bool_lanes(mask_not(i32_equal(x, i32(0)))); }
SIMD_INLINE vu32 float_to_bool(vf32 x) { return int32_to_bool((vi32)f32_bits(f32_abs(x))); }
SIMD_INLINE vu32 bool_to_int32(vu32 x) { return u32_min(x, u32(1)); }
SIMD_INLINE vf32 bool_to_float(vi32 x) { return f32_select(i32_equal(x, i32(0)), f32(0), f32(1)); }

// An fp32 value that rounds to bf16 as x does. Where fp32 would itself round, the lowest 8 bits
// collapse into one sticky bit instead.
SIMD_INLINE vf32 i32_to_f32_for_bf16(vi32 whole) {
  const vu32 x = (vu32)whole;
  const vu32 sticky = (x | ((x & 0xFFu) + 0xFFu)) & ~0xFFu;
  return f32_from_i32(
      (vi32)u32_select(i32_less((vi32)(i32_abs((vi32)x) >> 24), i32(1)), x, sticky));
}

// Below the limit, and so on the slow path, unless x is small enough to be exact in fp32.
SIMD_INLINE vu32 i32_rarity(vi32 x) { return (vu32)x + 0x7F000000u; }
SIMD_INLINE int32_t i32_rarity_limit(void) { return 0x7E000000; }

// x / 2^shift, ties to even, for a shift in [0, 31]. Does not overflow.
SIMD_INLINE vu32 u32_shift_to_even(vu32 x, uint32_t shift) {
  const vu32 whole = x >> shift;
  const uint32_t fraction_mask = (1u << shift) - 1;
  const vu32 nudge = (whole & (fraction_mask & 1u)) + (fraction_mask >> 1);
  return whole + (((x & fraction_mask) + nudge) >> shift);
}

// rne((code - zero_point) * scale), saturated. The product of the code and the scale's significand
// is exact in 32 bits, so this rounds once.
SIMD_INLINE vu32 code_to_i32(vu32 code, const struct lutra_kernel_params* params) {
  const struct lutra_quantization_params* quantization = &params->a;
  const int32_t exponent = (int32_t)(float_bits(quantization->scale) >> 23) - 150;
  const uint32_t significand = (float_bits(quantization->scale) & 0x7FFFFF) | 0x800000;
  const vi32 steps = (vi32)code - quantization->zero_point;
  const vu32 is_negative = (vu32)(steps >> 31);
  vu32 magnitude = i32_abs(steps) * (exponent < -32 ? 0 : significand);
  if (exponent <= -32) {
    magnitude = u32_select(i32_less(i32(0), (vi32)(magnitude ^ F32_SIGN)), u32(1), u32(0));
  } else if (exponent < 0) {
    magnitude = u32_shift_to_even(magnitude, (uint32_t)-exponent);
  } else {
    const uint32_t shift = exponent < 30 ? (uint32_t)exponent : 30;
    magnitude = u32_min(magnitude, u32((0x80000000u >> shift) + 1)) << shift;
  }
  return (u32_min(magnitude, 0x7FFFFFFFu - is_negative) ^ is_negative) - is_negative;
}
