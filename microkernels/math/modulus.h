// C's fmod, which is exact, and Python's % and //, which PyTorch computes from it.
#pragma once

#include "microkernels/math/rarity.h"

// |a / b|, or NaN for an infinite b.
SIMD_INLINE vf32 modulus_quotient(vf32 a, vf32 b) {
  return f32_fma(b, f32(0), f32_abs(a) / f32_abs(b));
}

// Up to here the quotient's whole part is right, or one too large.
static const float modulus_common_limit = 0x1p23f;

SIMD_INLINE vu32 modulus_rarity(vf32 a, vf32 b) { return magnitude_rarity(modulus_quotient(a, b)); }
SIMD_INLINE int32_t modulus_rarity_limit(void) {
  return magnitude_rarity_limit(modulus_common_limit);
}

SIMD_INLINE vf32 math_modulus_common(vf32 a, vf32 b) {
  const vf32 rest = f32_fma(-f32_floor(modulus_quotient(a, b)), f32_abs(b), f32_abs(a));
  return f32_copysign(f32_select(f32_less(rest, f32(0)), rest + f32_abs(b), rest), a);
}

// Long division, 22 bits at a time: a multiple of b by a power of two leaves the same remainder.
SIMD_SHARED vf32 modulus_of_any(vf32 a, vf32 b) {
  const vmask is_defined =
      mask_and(f32_less(f32_abs(a), f32(INFINITY)), f32_less(f32(0), f32_abs(b)));
  const vmask divides = mask_and(is_defined, f32_less(f32_abs(b), f32(INFINITY)));
  const vf32 divisor = f32_select(divides, f32_abs(b), f32(1));
  const vf32 normal = f32_select(f32_less(divisor, f32(1)), divisor * 0x1p24f, divisor);
  const vf32 fraction =
      f32_from_bits((f32_bits(normal) & (F32_MIN_NORMAL - 1)) | float_bits(0x1p-22f));
  vf32 rest = f32_select(divides, f32_abs(a), f32(0));
  for (bool is_last = false; !is_last;) {
    const vmask is_far = f32_less(divisor * modulus_common_limit, rest);
    const vf32 multiple = fraction * f32_from_bits(f32_bits(rest) & F32_INFINITY);
    rest = math_modulus_common(rest, f32_select(is_far, multiple, divisor));
    is_last = !mask_any(is_far);
  }
  return f32_select(divides, f32_copysign(rest, a), f32_select(is_defined, a, f32(NAN)));
}

SIMD_INLINE vf32 math_modulus(vf32 a, vf32 b) {
  const vf32 quotient = f32_select(f32_equal(b, f32(0)), b, modulus_quotient(a, b));
  const vmask is_rare =
      mask_or(f32_is_nan(quotient), f32_less(f32(modulus_common_limit), quotient));
  return mask_any(is_rare) ? modulus_of_any(a, b) : math_modulus_common(a, b);
}

// Whether the truncated quotient is one above the floor, given its remainder.
SIMD_INLINE vmask is_past_floor(vf32 rest, vf32 b) {
  return f32_less(f32_xor(rest, f32_sign_bit(b)), f32(0));
}

static inline double real_remainder(double a, double b) {
  const double rest = fmod(a, b);
  return (b < 0 ? rest > 0 : rest < 0) ? rest + b : rest;
}

SIMD_INLINE vf32 math_remainder(vf32 a, vf32 b) {
  const vf32 rest = math_modulus(a, b);
  return f32_select(is_past_floor(rest, b), rest + b, rest);
}

static inline double real_floor_divide(double a, double b) {
  if (b == 0) return a / b;
  const double rest = fmod(a, b);
  return rint((a - rest) / b) - (b < 0 ? rest > 0 : rest < 0);
}

// The quotient of a - rest would be whole, but for the roundings of large numbers.
SIMD_INLINE vf32 math_floor_divide(vf32 a, vf32 b) {
  const vf32 rest = math_modulus(a, b), truncated = (a - rest) / b;
  const vf32 quotient = f32_select(is_past_floor(rest, b), truncated - 1, truncated);
  const vf32 below = f32_floor(quotient), plain = a / b;
  const vf32 whole = f32_select(f32_less(f32(0.5f), quotient - below), below + 1, below);
  return f32_select(f32_equal(b, f32(0)), plain, f32_copysign(whole, plain));
}
