// The activation functions. Each real_ function is the same in double, for the 8-bit tables.
#pragma once

#include "microkernels/math/log.h"

struct fraction {
  vf32 numerator, denominator;
};

// With x = r - n ln 2, sigmoid(x) is 1 / (1 + 2^n exp(-r)), and exp(-r) is (E - r) / (E + r) for
// E = r coth(r / 2). So the one division also evaluates the exponential.
SIMD_INLINE struct fraction sigmoid_fraction(vf32 x) {
  const vf32 biased = f32_fma(x, f32(-log2_e), f32(round_to_whole + 127));
  const vf32 n = biased - (round_to_whole + 127);
  const vf32 r = f32_fma(n, f32(ln2_low), f32_fma(n, f32(ln2_high), x)), square = r * r;
  const vf32 even =
      f32_fma(evaluate_stretched(&coth_polynomial, square, 0.25f, 0.5f), square, f32(2));
  const vf32 sum = even + r;
  return (struct fraction){sum, f32_fma(even - r, power_of_two(biased), sum)};
}

// These two are for |x| up to exp_normal_limit.
SIMD_INLINE vf32 sigmoid_numerator(vf32 x) { return sigmoid_fraction(x).numerator; }
SIMD_INLINE vf32 sigmoid_denominator(vf32 x) { return sigmoid_fraction(x).denominator; }

static inline double real_sigmoid(double x) { return 1 / (1 + exp(-x)); }

static const struct lutra_accuracy sigmoid_accuracy = {.ulps = 2.45f, .worst = {-1.95091498f}};

// Below the limit, it is exp(x).
SIMD_INLINE vf32 math_sigmoid(vf32 x) {
  const vf32 bounded = clamp_magnitude(x, exp_normal_limit);
  return f32_select(f32_less(x, f32(-exp_normal_limit)), math_exp(x),
                    sigmoid_numerator(bounded) / sigmoid_denominator(bounded));
}

static inline double real_silu(double x) { return x * real_sigmoid(x); }

static const struct lutra_accuracy silu_accuracy = {
    .ulps = 3.37f, .worst = {-1.87257922f}, .absolute = 2.5e-43f, .absolute_below = -87};

// Dividing first gives exactly x where the sigmoid is 1.
SIMD_INLINE vf32 math_silu_common(vf32 x) {
  return x * (sigmoid_numerator(x) / sigmoid_denominator(x));
}

SIMD_INLINE vf32 math_silu(vf32 x) {
  const vf32 bounded = clamp_magnitude(x, exp_normal_limit);
  // The bound keeps -inf from meeting exp(x) = 0.
  const vf32 tail = f32_at_least(x, f32(-150)) * math_exp(x);
  const vf32 y = f32_select(f32_less(x, bounded), tail, math_silu_common(bounded));
  return f32_select(f32_less(bounded, x), x, y);
}

// Up to here 2^n is a normal number, and the result has long been 1.
static const float tanh_common_limit = 43;

SIMD_INLINE int32_t tanh_rarity_limit(void) { return magnitude_rarity_limit(tanh_common_limit); }

// With x = r + n ln 2 / 2, exp(2x) is 2^n p / (p - 2r) for p = r + r coth(r).
SIMD_INLINE struct fraction tanh_fraction(vf32 x) {
  const vf32 biased = f32_fma(x, f32(2 * log2_e), f32(round_to_whole + 126));
  const vf32 r = f32_fma(biased - (round_to_whole + 126), f32(-ln2_high / 2), x);
  const vf32 square = r * r, half_power = power_of_two(biased);
  const vf32 p = f32_fma(evaluate(&coth_polynomial, square), square, r + 1);
  // Negating the difference keeps the sign of a zero.
  return (struct fraction){f32_fma(-(0.5f - half_power), p, r), f32_fma(half_power + 0.5f, p, -r)};
}

static const struct lutra_accuracy tanh_accuracy = {.ulps = 3.47f, .worst = {0.0622351766f}};

SIMD_INLINE vf32 tanh_numerator(vf32 x) { return tanh_fraction(x).numerator; }
SIMD_INLINE vf32 tanh_denominator(vf32 x) { return tanh_fraction(x).denominator; }
SIMD_INLINE vf32 math_tanh(vf32 x) {
  const vf32 bounded = clamp_magnitude(x, tanh_common_limit);
  return tanh_numerator(bounded) / tanh_denominator(bounded);
}

static inline double real_elu(double x, const float* alpha) {
  return x < 0 ? *alpha * expm1(x) : x;
}

// With an alpha of 1.67326. The product's rounding differs with another.
static const struct lutra_accuracy elu_accuracy = {.ulps = 1.93f, .worst = {-0.347358316f}};

SIMD_INLINE vf32 math_elu(vf32 x, vf32 alpha) {
  // A positive x may give garbage here, but no slow subnormal, and is then not selected.
  const vf32 below_zero = expm1_bounded(f32_at_least(x, f32(-20))) * alpha;
  return f32_select(f32_less(x, f32(0)), below_zero, x);
}

static const struct lutra_accuracy erf_accuracy = {.ulps = 1.9f, .worst = {0.220908806f}};

// 1 - erfc(a), where the logarithm of erfc is a polynomial. expm1 keeps small results accurate.
SIMD_INLINE vf32 math_erf(vf32 x) {
  const vf32 a = f32_at_most(f32_abs(x), f32(4));
  const vf32 log_erfc = f32_fma(evaluate(&erf_polynomial, a), a, -a);
  return f32_copysign(expm1_bounded(log_erfc), x);
}

static inline double real_gelu(double x) { return x * erfc(-x * 0.70710678118654752) / 2; }

static const struct lutra_accuracy gelu_accuracy = {
    .ulps = 3.17f, .worst = {0.00774959102f}, .absolute = 1.85e-7f};

// gelu is max(x, 0) - a Phi(-a) for a = |x|. The eighth root of Phi(-a) is close to a polynomial,
// so three squarings take the place of an exponential. From 5.4 on, a Phi(-a) is taken to be 0.
SIMD_INLINE vf32 math_gelu(vf32 x) {
  const vf32 a = f32_select(f32_less(f32_abs(x), f32(5.4f)), f32_abs(x), f32(0));
  const vf32 eighth = evaluate(&gelu_polynomial, a) * a;
  const vf32 fourth = eighth * (eighth + gelu_offsets[0]);
  const vf32 root = f32_fma(fourth, fourth + gelu_offsets[1], f32(0x1.6a09e6p-1f));
  return f32_fma(-(a * root), root, f32_at_least(x, f32(-0.0f)));
}

static inline double real_approxgelu(double x) {
  const double sqrt_2_over_pi = 0.79788456080286536;
  return x * real_sigmoid(2 * sqrt_2_over_pi * (x + 0.044715 * x * x * x));
}

static const struct lutra_accuracy approxgelu_accuracy = {
    .ulps = 2.14f, .worst = {0.113737732f}, .absolute = 4.4e-8f};

// At this bound the denominator is infinite, which gives -0.
SIMD_INLINE vf32 approxgelu_numerator(vf32 x) { return f32_at_least(x, f32(-10.07f)); }

// 1 + 2^(-2 log2(e) sqrt(2 / pi) (x + 0.044715 x^3))
SIMD_INLINE vf32 approxgelu_denominator(vf32 x) {
  const vf32 bounded = f32_at_most(approxgelu_numerator(x), f32(6));
  const vf32 slope = f32_fma(bounded * bounded, f32(-0.102943240f), f32(-2.30220820f));
  const vf32 biased = f32_fma(bounded, slope, f32(round_to_whole + 127));
  const vf32 fraction = f32_fma(bounded, slope, (round_to_whole + 127) - biased);
  const vf32 power = f32_fma(evaluate(&exp2_polynomial, fraction), fraction, f32(1));
  return f32_fma(power, power_of_two(biased), f32(1));
}

SIMD_INLINE vf32 math_approxgelu(vf32 x) {
  return approxgelu_numerator(x) / approxgelu_denominator(x);
}

static inline double real_hardswish(double x) { return x * fmin(fmax(x + 3, 0), 6) / 6; }

static const struct lutra_accuracy hardswish_accuracy = {.ulps = 2.49f, .worst = {0.00194513809f}};

SIMD_INLINE vf32 math_hardswish(vf32 x) {
  const vf32 bounded = f32_at_least(x, f32(-3));
  return bounded * (f32_at_most(bounded + 3, f32(6)) * (1.0f / 6));
}

static inline double real_softplus(double x) { return fmax(x, 0) + log1p(exp(-fabs(x))); }

static const struct lutra_accuracy softplus_accuracy = {.ulps = 2.99f, .worst = {-1.09788883f}};

// log(1 + exp(x)), in a form that neither overflows nor cancels.
SIMD_INLINE vf32 math_softplus(vf32 x) {
  return f32_at_least(x, f32(0)) + math_log1p_common(math_exp(-f32_abs(x)));
}
