// The functions that are one or two correctly rounded operations.
#pragma once

#include "microkernels/simd/simd.h"

SIMD_INLINE vf32 math_add(vf32 a, vf32 b) { return a + b; }
SIMD_INLINE vf32 math_subtract(vf32 a, vf32 b) { return a - b; }
SIMD_INLINE vf32 math_multiply(vf32 a, vf32 b) { return a * b; }
SIMD_INLINE vf32 math_divide(vf32 a, vf32 b) { return a / b; }
SIMD_INLINE vf32 math_square(vf32 x) { return x * x; }
SIMD_INLINE vf32 math_squared_difference(vf32 a, vf32 b) { return math_square(a - b); }
SIMD_INLINE vf32 math_reciprocal(vf32 x) { return 1 / x; }

static inline double real_add(double a, double b) { return a + b; }
static inline double real_subtract(double a, double b) { return a - b; }
static inline double real_multiply(double a, double b) { return a * b; }
static inline double real_divide(double a, double b) { return a / b; }
static inline double real_square(double x) { return x * x; }
static inline double real_squared_difference(double a, double b) { return real_square(a - b); }
static inline double real_reciprocal(double x) { return 1 / x; }
