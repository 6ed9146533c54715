// The exponentials. Each splits its argument into n ln 2 + r with n whole, and scales a polynomial
// in r by 2^n.
#pragma once

#include "microkernels/math/coefficients.h"
#include "microkernels/math/constants.h"
#include "microkernels/math/rarity.h"

// Within this, exp(x) and exp(-x) are normal numbers.
static const float exp_normal_limit = 87;

SIMD_INLINE vu32 exp_rarity(vf32 x) { return magnitude_rarity(x); }
SIMD_INLINE int32_t exp_rarity_limit(void) { return magnitude_rarity_limit(exp_normal_limit); }

// 2^n for a whole n in [-126, 127], given n + round_to_whole + 127.
SIMD_INLINE vf32 power_of_two(vf32 biased) { return f32_from_bits(f32_bits(biased) << 23); }

SIMD_INLINE vf32 clamp_magnitude(vf32 x, float limit) {
  return f32_at_most(f32_at_least(x, f32(-limit)), f32(limit));
}

// exp(x - n ln 2)
SIMD_INLINE vf32 exp_of_remainder(vf32 x, vf32 n) {
  vf32 r = f32_fma(n, f32(-ln2_high), x);
  r = f32_fma(n, f32(-ln2_low), r);
  return f32_fma(evaluate(&exp_polynomial, r), r, f32(1));
}

// For |x| up to exp_normal_limit.
SIMD_INLINE vf32 math_exp_common(vf32 x) {
  const vf32 biased = f32_fma(x, f32(log2_e), f32(round_to_whole));
  return f32_scale_normal(exp_of_remainder(x, biased - round_to_whole), biased);
}

static const struct lutra_accuracy exp_accuracy = {.ulps = 1.99f, .worst = {5.24487019f}};

SIMD_INLINE vf32 math_exp(vf32 x) {
  // The result is 0 below -104 and infinite above 89. Reaching that 0 by underflow would be very
  // slow on x86, and a masked softmax is full of such inputs.
  const vmask is_zero = f32_less(x, f32(-104));
  const vf32 bounded = f32_select(is_zero, f32(0), f32_at_most(x, f32(150)));
  const vf32 n = f32_fma(bounded, f32(log2_e), f32(round_to_whole)) - round_to_whole;
  return f32_select(is_zero, f32(0), f32_scale(exp_of_remainder(bounded, n), n));
}

// For |x| up to 40. Only the sign of a zero is lost.
SIMD_INLINE vf32 expm1_bounded(vf32 x) {
  const vf32 biased = f32_fma(x, f32(log2_e), f32(round_to_whole + 127));
  // ln2_high alone is enough. The error grows with n, but the callers' results flatten out faster.
  const vf32 r = f32_fma(biased - (round_to_whole + 127), f32(-ln2_high), x);
  const vf32 small = f32_fma(evaluate(&expm1_polynomial, r) * r, r, r);
  const vf32 scale = power_of_two(biased);
  return f32_fma(small, scale, scale - 1);
}

// For |x| up to exp_normal_limit. Beyond it the power of two would not be a normal number.
SIMD_INLINE vf32 math_expm1_common(vf32 x) {
  const vf32 biased = f32_fma(x, f32(log2_e), f32(round_to_whole + 127));
  const vf32 n = biased - (round_to_whole + 127), scale = power_of_two(biased);
  vf32 r = f32_fma(n, f32(-ln2_high), x);
  r = f32_fma(n, f32(-ln2_low), r);
  const vf32 small = f32_fma(evaluate(&expm1_polynomial, r) * r, r, r);
  return f32_copysign(f32_fma(small, scale, scale - 1), x);
}

static const struct lutra_accuracy expm1_accuracy = {.ulps = 1.94f, .worst = {88.5611191f}};

SIMD_INLINE vf32 math_expm1(vf32 x) {
  const vf32 bounded = clamp_magnitude(x, exp_normal_limit);
  return f32_select(f32_less(f32(exp_normal_limit), x), math_exp(x), math_expm1_common(bounded));
}
