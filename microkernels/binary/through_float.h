// The 8-bit binary operators that compute in fp32.
#pragma once

#include "microkernels/binary/fixed_point.h"
#include "microkernels/loops/codes.h"
#include "microkernels/math/arithmetic.h"

// Without float instructions it is long, and inlined it would spill too much to the stack.
#if SIMD_HAS_FLOAT
#define REQUANTIZE_FUNCTION SIMD_INLINE
#else
#define REQUANTIZE_FUNCTION SIMD_SHARED
#endif

REQUANTIZE_FUNCTION vi32 requantize(vf32 y, const struct lutra_kernel_params* params) {
  const float scale = params->y.scale;
  return f32_to_i32(params->rounding == lutra_rounding_quotient ? f32_divide(y, f32(scale))
                                                                : f32_multiply(y, f32(1 / scale)));
}

// a * a_scale + b * b_scale for whole a and b, accurate even where the two products cancel.
SIMD_INLINE vf32 sum_of_products(vf32 a, float a_scale, vf32 b, float b_scale) {
  const vf32 product = f32_multiply(a, f32(a_scale));
  return f32_add(f32_fma(b, f32(b_scale), product), f32_fma(a, f32(a_scale), f32_negate(product)));
}

SIMD_INLINE vf32 accurate_sum(vu32 a, vu32 b, enum lutra_binary_operator operation,
                              const struct lutra_kernel_params* params) {
  const float b_sign = operation == lutra_binary_subtract ? -1 : 1;
  return sum_of_products(f32_from_i32(steps_a(a, params)), params->a.scale,
                         f32_from_i32(steps_b(b, params)), params->b.scale * b_sign);
}

SIMD_INLINE vf32 accurate_squared_difference(vu32 a, vu32 b,
                                             const struct lutra_kernel_params* params) {
  return math_square(accurate_sum(a, b, lutra_binary_subtract, params));
}
