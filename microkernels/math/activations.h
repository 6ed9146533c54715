// The activation functions. Each real_ function is the same in double, for the 8-bit tables.
#pragma once

#include "microkernels/math/log.h"

SIMD_INLINE vf32 one_plus_exp_of_negative(vf32 x, enum precision precision) {
  const vf32 biased = f32_fma(x, f32(-log2_e), f32(round_to_whole + 127));
  const vf32 power = exp_of_remainder(-x, biased - (round_to_whole + 127), precision);
  return f32_fma(power, power_of_two(biased), f32(1));
}

SIMD_INLINE vf32 within_logistic_limit(vf32 x) {
  return f32_at_most(f32_at_least(x, f32(-exp_normal_limit)), f32(exp_normal_limit));
}

static inline double real_sigmoid(double x) { return 1 / (1 + exp(-x)); }

static const struct lutra_accuracy sigmoid_accuracy = {.ulps = 3.45f, .worst = {-16.7658558f}};

SIMD_INLINE vf32 sigmoid_numerator(vf32 x, enum precision precision) { return f32(1); }

// Below the limit, it is exp(x).
SIMD_INLINE vf32 math_sigmoid(vf32 x, enum precision precision) {
  return f32_select(f32_less(x, f32(-exp_normal_limit)), math_exp(x, precision),
                    1 / one_plus_exp_of_negative(within_logistic_limit(x), precision));
}

static inline double real_silu(double x) { return x * real_sigmoid(x); }

static const struct lutra_accuracy silu_accuracy = {
    .ulps = 3.57f, .worst = {-16.7671185f}, .absolute = 2.5e-43f, .absolute_below = -87};

SIMD_INLINE vf32 silu_numerator(vf32 x, enum precision precision) { return x; }

SIMD_INLINE vf32 math_silu(vf32 x, enum precision precision) {
  // The bound keeps -inf from meeting exp(x) = 0.
  const vf32 tail = f32_at_least(x, f32(-150)) * math_exp(x, precision);
  return f32_select(f32_less(x, f32(-exp_normal_limit)), tail,
                    x / one_plus_exp_of_negative(within_logistic_limit(x), precision));
}

struct fraction {
  vf32 numerator, denominator;
};

SIMD_INLINE struct fraction tanh_fraction(vf32 x, enum precision precision) {
  if (precision == precision_half) {
    // Seven terms of Lambert's continued fraction, which is within 1e-4 until it reaches 1.
    static const struct polynomial numerator = {4, {135135, 17325, 378, 1}};
    static const struct polynomial denominator = {4, {135135, 62370, 3150, 28}};
    const vf32 bounded = f32_at_most(f32_at_least(x, f32(-4.97f)), f32(4.97f));
    const vf32 square = bounded * bounded;
    return (struct fraction){bounded * evaluate(&numerator, square),
                             evaluate(&denominator, square)};
  }
  // q / (q + 2) with q = exp(2 |x|) - 1, which does not cancel near zero.
  const vf32 half_q = expm1_stretched(f32_at_most(f32_abs(x), f32(10)), 2, precision);
  return (struct fraction){f32_xor(half_q, f32_sign_bit(x)), half_q + 1};
}

static const struct lutra_accuracy tanh_accuracy = {.ulps = 2.54f, .worst = {0.0624743775f}};

SIMD_INLINE vf32 tanh_numerator(vf32 x, enum precision precision) {
  return tanh_fraction(x, precision).numerator;
}

SIMD_INLINE vf32 tanh_denominator(vf32 x, enum precision precision) {
  return tanh_fraction(x, precision).denominator;
}

SIMD_INLINE vf32 math_tanh(vf32 x, enum precision precision) {
  return tanh_numerator(x, precision) / tanh_denominator(x, precision);
}

static inline double real_elu(double x, const float* alpha) {
  return x < 0 ? *alpha * expm1(x) : x;
}

// With an alpha of 1.67326. The product's rounding differs with another.
static const struct lutra_accuracy elu_accuracy = {.ulps = 1.93f, .worst = {-0.347358316f}};

SIMD_INLINE vf32 math_elu(vf32 x, vf32 alpha, enum precision precision) {
  // A positive x may give garbage here, but no slow subnormal, and is then not selected.
  const vf32 below_zero = expm1_bounded(f32_at_least(x, f32(-20)), precision) * alpha;
  return f32_select(f32_less(x, f32(0)), below_zero, x);
}

static const struct lutra_accuracy erf_accuracy = {.ulps = 1.9f, .worst = {0.220908806f}};

// 1 - erfc(a), where the logarithm of erfc is a polynomial. expm1 keeps small results accurate.
SIMD_INLINE vf32 math_erf(vf32 x, enum precision precision) {
  const vf32 a = f32_at_most(f32_abs(x), f32(4));
  const vf32 log_erfc = f32_fma(evaluate(&erf_polynomial[precision], a), a, -a);
  return f32_copysign(expm1_bounded(log_erfc, precision), x);
}

// Both forms of gelu are x w(x) with w(x) + w(-x) = 1, which is max(x, 0) - a w(-a) for a = |x|.
// The logarithm of w(-a) is a polynomial, so there is no division. Past the limit, a w(-a) is 0.
SIMD_INLINE vf32 gelu_from_tail(vf32 x, const struct polynomial tail[], float limit,
                                enum precision precision) {
  const vf32 a = f32_select(f32_less(f32_abs(x), f32(limit)), f32_abs(x), f32(0));
  const vf32 slope = evaluate(&tail[precision], a);
  const vf32 biased = f32_fma(a, slope, f32(round_to_whole));
  const vf32 fraction = f32_fma(a, slope, -(biased - round_to_whole));
  const vf32 half_power = f32_fma(
      evaluate_stretched(&exp2_polynomial[precision], fraction, 1, 0.5f), fraction, f32(0.5f));
  return f32_fma(-a, f32_scale_normal(half_power, biased), f32_at_least(x, f32(-0.0f)));
}

static inline double real_gelu(double x) { return x * erfc(-x * 0.70710678118654752) / 2; }

static const struct lutra_accuracy gelu_accuracy = {
    .ulps = 2.35f, .worst = {0.331694037f}, .absolute = 1.45e-7f};

SIMD_INLINE vf32 math_gelu(vf32 x, enum precision precision) {
  return gelu_from_tail(x, gelu_polynomial, 5.5f, precision);
}

static inline double real_approxgelu(double x) {
  const double sqrt_2_over_pi = 0.79788456080286536;
  return x * real_sigmoid(2 * sqrt_2_over_pi * (x + 0.044715 * x * x * x));
}

static const struct lutra_accuracy approxgelu_accuracy = {
    .ulps = 3.03f, .worst = {0.213489413f}, .absolute = 1.25e-7f};

SIMD_INLINE vf32 math_approxgelu(vf32 x, enum precision precision) {
  return gelu_from_tail(x, approxgelu_polynomial, 5.25f, precision);
}

static inline double real_hardswish(double x) { return x * fmin(fmax(x + 3, 0), 6) / 6; }

static const struct lutra_accuracy hardswish_accuracy = {.ulps = 2.49f, .worst = {0.00194513809f}};

SIMD_INLINE vf32 math_hardswish(vf32 x) {
  const vf32 bounded = f32_at_least(x, f32(-3));
  return bounded * (f32_at_most(bounded + 3, f32(6)) * (1.0f / 6));
}

static inline double real_prelu(double x, double slope) { return x < 0 ? x * slope : x; }
static inline double real_leaky_relu(double x, const float* slope) { return real_prelu(x, *slope); }

SIMD_INLINE vf32 math_leaky_relu(vf32 x, vf32 slope) {
  return f32_select(f32_less(x, f32(0)), x * slope, x);
}

static inline double real_softplus(double x) { return fmax(x, 0) + log1p(exp(-fabs(x))); }

static const struct lutra_accuracy softplus_accuracy = {.ulps = 2.99f, .worst = {-1.09788883f}};

// log(1 + exp(x)), in a form that neither overflows nor cancels.
SIMD_INLINE vf32 math_softplus(vf32 x, enum precision precision) {
  return f32_at_least(x, f32(0)) + math_log1p_common(math_exp(-f32_abs(x), precision), precision);
}
