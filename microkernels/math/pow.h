// pow(x, y) = 2^(y log2 |x|). The product reaches 150, so it is carried in two floats.
#pragma once

#include "microkernels/math/log.h"
#include "microkernels/math/roots.h"

struct float_pair {
  vf32 high, low;
};

// For x = 2^n m with m in [1/sqrt 2, sqrt 2): n + s (2 / ln 2 + s^2 P(s^2)), s = (m - 1) / (m + 1).
// x is positive and finite.
SIMD_INLINE struct float_pair log2_pair(vf32 x) {
  const vmask is_tiny = f32_less(x, f32(0x1p-126f));
  const vu32 bits = f32_bits(f32_select(is_tiny, x * 0x1p24f, x));
  const vu32 exponent = (bits - 0x3F3504F3u) & 0xFF800000u;
  const vf32 n = f32_from_i32((vi32)exponent >> 23) - f32_select(is_tiny, f32(24), f32(0));
  const vf32 m = f32_from_bits(bits - exponent);

  const vf32 numerator = m - 1, denominator = m + 1, inverse = 1 / denominator;
  const vf32 s = numerator * inverse;
  const vf32 s_low =
      f32_fma(-s, m - (denominator - 1), f32_fma(-s, denominator, numerator)) * inverse;
  const vf32 square = s * s;
  const vf32 square_low = f32_fma(s + s, s_low, f32_fma(s, s, -square));
  const vf32 series = evaluate(&log2_polynomial, square);
  const vf32 factor = f32_fma(square, series, f32(2 * log2_e));
  const vf32 factor_low = f32_fma(square, series, 2 * log2_e - factor) +
                          f32_fma(square_low, series, f32(2 * log2_e_low));
  const vf32 log_m = s * factor;
  const vf32 log_m_low = f32_fma(s_low, factor, f32_fma(s, factor_low, f32_fma(s, factor, -log_m)));
  const vf32 sum = n + log_m;
  return (struct float_pair){sum, ((n - sum) + log_m) + log_m_low};
}

// x is not negative. The result is NaN for 1^inf, 0^0 and inf^0.
SIMD_INLINE vf32 pow_of_magnitude(vf32 x, vf32 y) {
  struct float_pair log2_x = log2_pair(x);
  log2_x.high = f32_select(f32_less(x, f32(INFINITY)), log2_x.high, x);
  log2_x.high = f32_select(f32_equal(x, f32(0)), f32(-INFINITY), log2_x.high);
  const vf32 product = y * log2_x.high;
  const vf32 product_low = f32_fma(y, log2_x.low, f32_fma(y, log2_x.high, -product));
  const vf32 bounded = f32_at_most(f32_at_least(product, f32(-200)), f32(200));
  const vf32 n = (bounded + round_to_whole) - round_to_whole;
  const vf32 fraction =
      (bounded - n) + f32_select(f32_equal(bounded, product), product_low, f32(0));
  return f32_scale(f32_fma(evaluate(&exp2_polynomial, fraction), fraction, f32(1)), n);
}

// Unlike the square root, it is +0 at -0 and +inf at -inf.
SIMD_INLINE vf32 math_pow_half(vf32 x) {
  return f32_select(f32_equal(x, f32(-INFINITY)), f32(INFINITY), f32_sqrt(x) + 0.0f);
}

// The fast path, for the lanes that sqrt_rarity does not mark as rare.
SIMD_INLINE vf32 math_pow_half_common(vf32 x) {
  return SIMD_SQRT_SPLIT != 0 ? math_sqrt_common(x) : math_pow_half(x);
}

// The exponents 2, 1/2 and -1 have kernels of their own, whose correctly rounded results these are.
SIMD_INLINE vf32 with_plain_powers(vf32 power, vf32 x, vf32 y) {
  const vmask is_power_of_two = i32_equal((vi32)(f32_bits(y) << 9), i32(0));
  if (!rarely(mask_any(is_power_of_two))) return power;
  power = f32_select(f32_equal(y, f32(2)), x * x, power);
  power = f32_select(f32_equal(y, f32(0.5f)), math_pow_half(x), power);
  return f32_select(f32_equal(y, f32(-1)), 1 / x, power);
}

// The worst of 100 million pairs is 2.43 ULP off.
static const struct lutra_accuracy pow_accuracy = {.ulps = 2.7f,
                                                   .worst = {1.41612422f, -243.56282f}};

SIMD_INLINE vf32 math_pow(vf32 x, vf32 y) {
  const vf32 magnitude = f32_abs(x);
  vf32 power = pow_of_magnitude(magnitude, y);
  power = f32_select(mask_and(f32_equal(magnitude, f32(1)), f32_equal(y, y)), magnitude, power);

  // A negative base takes a whole exponent, and keeps its sign under an odd one.
  const vf32 whole = f32_floor(y), half = whole * 0.5f;
  const vmask is_odd = mask_and(f32_equal(whole, y), f32_less(f32_floor(half), half));
  power = f32_xor(power, u32_select(is_odd, f32_sign_bit(x), u32(0)));
  const vmask is_finite_negative = mask_and(f32_less(x, f32(0)), f32_less(f32(-INFINITY), x));
  power = f32_select(mask_and(is_finite_negative, f32_less(whole, y)), f32(NAN), power);
  power = f32_select(mask_or(f32_equal(x, f32(1)), f32_equal(y, f32(0))), f32(1), power);
  return with_plain_powers(power, x, y);
}
