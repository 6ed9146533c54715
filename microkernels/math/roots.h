// The square root, its reciprocal and the cube root. Scaling the bits of x gives a guess y of its
// inverse root within a few percent, the same on every ISA, and a polynomial in the residual
// corrects it.
#pragma once

#include "microkernels/math/coefficients.h"
#include "microkernels/math/rarity.h"

SIMD_INLINE vf32 rsqrt_guess(vf32 x) { return f32_from_bits(0x5F374800u - (f32_bits(x) >> 1)); }

// value / (guess * sqrt(x))
SIMD_INLINE vf32 corrected_by_rsqrt(vf32 value, vf32 x, vf32 guess) {
  const vf32 residual = f32_fma(-(x * guess), guess, f32(1));
  return f32_fma(evaluate(&rsqrt_polynomial, residual), residual * value, value);
}

// For a positive normal x.
SIMD_INLINE vf32 math_rsqrt_common(vf32 x) {
  return corrected_by_rsqrt(rsqrt_guess(x), x, rsqrt_guess(x));
}

static inline double real_rsqrt(double x) { return 1 / sqrt(x); }

static const struct lutra_accuracy rsqrt_accuracy = {.ulps = 1.37f, .worst = {3.26432197e-39f}};

SIMD_INLINE vf32 math_rsqrt(vf32 x) {
  const vmask is_tiny = f32_less(x, f32(0x1p-126f));
  vf32 y = math_rsqrt_common(f32_select(is_tiny, x * 0x1p24f, x));
  y = f32_select(is_tiny, y * 0x1p12f, y);
  y = f32_select(f32_equal(x, f32(INFINITY)), f32(0), y);
  y = f32_select(f32_equal(x, f32(0)), f32_copysign(f32(INFINITY), x), y);
  return f32_select(f32_less(x, f32(0)), f32(NAN), y);
}

// math_sqrt_common is correctly rounded for +0, and for finite numbers from 2^-100 up.
SIMD_INLINE vu32 sqrt_rarity(vf32 x) {
#ifdef SIMD_HAS_RSQRT_ESTIMATE
  return u32_select(i32_equal((vi32)f32_bits(x), i32(0)), u32(INT32_MAX), not_normal_rarity(x));
#else
  // Telling a zero apart would cost more than the polynomial gains on it.
  return not_normal_rarity(x);
#endif
}

// sqrt_for_halves takes those too, and any fp16 whose sign is clear.
SIMD_INLINE vu32 sqrt_fp16_rarity(vf32 x) { return f32_bits(x); }

#if SIMD_SQRT_SPLIT

SIMD_INLINE int32_t sqrt_rarity_limit(void) { return 28 * F32_MIN_NORMAL; }
SIMD_INLINE int32_t sqrt_fp16_rarity_limit(void) { return 0; }

// x / sqrt(x), which is close enough to round correctly to 16 bits.
SIMD_INLINE vf32 sqrt_for_halves(vf32 x) {
  const vf32 guess = rsqrt_guess(x);
  return corrected_by_rsqrt(x * guess, x, guess);
}

// An fp32 result also needs a correction by its residual. Tests try every significand.
SIMD_INLINE vf32 math_sqrt_common(vf32 x) {
#ifdef SIMD_HAS_RSQRT_ESTIMATE
  // A finite estimate gives a zero the root 0.
  return f32_sqrt_from_estimate(x, f32_at_most(f32_estimate_rsqrt(x), f32(0x1p60f)));
#else
  const vf32 inverse = math_rsqrt_common(x), root = x * inverse;
  return f32_fma(f32_fma(-root, root, x), inverse * 0.5f, root);
#endif
}

#else

SIMD_INLINE int32_t sqrt_rarity_limit(void) { return INT32_MIN; }
SIMD_INLINE int32_t sqrt_fp16_rarity_limit(void) { return INT32_MIN; }
SIMD_INLINE vf32 sqrt_for_halves(vf32 x) { return f32_sqrt(x); }
SIMD_INLINE vf32 math_sqrt_common(vf32 x) { return f32_sqrt(x); }

#endif

// For a normal x.
SIMD_INLINE vf32 math_cbrt_common(vf32 x) {
  const vf32 bits = f32_from_i32((vi32)f32_bits(f32_abs(x)));
  const vf32 guess = f32_fma(bits, f32(-1.0f / 3), f32((float)0x54A1F800));
  const vf32 y = f32_copysign(f32_from_bits((vu32)f32_to_i32_unchecked(guess)), x);
  const vf32 root = x * y * y;
  const vf32 residual = f32_fma(-root, y, f32(1));
  return f32_fma(evaluate(&cbrt_polynomial, residual), residual * root, root);
}

SIMD_INLINE vu32 cbrt_rarity(vf32 x) { return not_normal_rarity(f32_abs(x)); }

// Not every C library is exact on a perfect cube, whose root can be a tie between two codes.
static inline double real_cbrt(double x) {
  const double root = cbrt(x), rounded = (float)root;
  return rounded * rounded * rounded == x ? rounded : root;
}

static const struct lutra_accuracy cbrt_accuracy = {.ulps = 1.27f, .worst = {-8.32215519e-38f}};

SIMD_INLINE vf32 math_cbrt(vf32 x) {
  const vmask is_tiny = f32_less(f32_abs(x), f32(0x1p-126f));
  const vf32 y = math_cbrt_common(f32_select(is_tiny, x * 0x1p24f, x));
  const vmask is_ordinary =
      mask_and(f32_less(f32(0), f32_abs(x)), f32_less(f32_abs(x), f32(INFINITY)));
  return f32_select(is_ordinary, f32_select(is_tiny, y * 0x1p-8f, y), x);
}
