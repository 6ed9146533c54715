// The functions that are one or two correctly rounded operations.
#pragma once

#include "microkernels/simd/simd.h"

SIMD_INLINE vf32 math_square(vf32 x) { return f32_multiply(x, x); }
SIMD_INLINE vf32 math_squared_difference(vf32 a, vf32 b) { return math_square(f32_subtract(a, b)); }
SIMD_INLINE vf32 math_reciprocal(vf32 x) { return f32_divide(f32(1), x); }

SIMD_INLINE vf32 math_leaky_relu(vf32 x, vf32 slope) {
  return f32_select(f32_less(x, f32(0)), f32_multiply(x, slope), x);
}

static inline double real_add(double a, double b) { return a + b; }
static inline double real_subtract(double a, double b) { return a - b; }
static inline double real_multiply(double a, double b) { return a * b; }
static inline double real_divide(double a, double b) { return a / b; }
static inline double real_square(double x) { return x * x; }
static inline double real_squared_difference(double a, double b) { return real_square(a - b); }
static inline double real_reciprocal(double x) { return 1 / x; }
static inline double real_prelu(double x, double slope) { return x < 0 ? x * slope : x; }
static inline double real_leaky_relu(double x, const float* slope) { return real_prelu(x, *slope); }
