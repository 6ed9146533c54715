// The 8-bit binary operators that compute in fp32.
#pragma once

#include "microkernels/binary/fixed_point.h"
#include "microkernels/loops/codes.h"
#include "microkernels/math/arithmetic.h"
#include "microkernels/math/pow.h"

SIMD_INLINE vi32 requantize(vf32 y, const struct lutra_kernel_params* params) {
  const float scale = params->y.scale;
  return f32_to_i32(params->rounding == lutra_rounding_quotient ? y / scale : y * (1 / scale));
}

// a * a_scale + b * b_scale for whole a and b, accurate even where the two products cancel.
SIMD_INLINE vf32 sum_of_products(vf32 a, float a_scale, vf32 b, float b_scale) {
  const vf32 product = a * a_scale;
  return f32_fma(b, f32(b_scale), product) + f32_fma(a, f32(a_scale), -product);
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

// The remainder jumps at each multiple of b, so its sign there must be exact. The quotient is below
// 2^22, which makes its product with b's steps exact too.
SIMD_INLINE vf32 real_modulus(vu32 a, vu32 b, const struct lutra_kernel_params* params) {
  const vf32 signed_a = f32_from_i32(steps_a(a, params));
  const vf32 a_steps = f32_abs(signed_a), b_steps = f32_abs(f32_from_i32(steps_b(b, params)));
  const vf32 divisor = b_steps * params->b.scale;
  const vf32 quotient = f32_round(a_steps * params->a.scale / divisor);
  const vf32 rest = sum_of_products(a_steps, params->a.scale, quotient * b_steps, -params->b.scale);
  return f32_copysign(f32_select(f32_less(rest, f32(0)), rest + divisor, rest), signed_a);
}

// A negative base has a power only if the exponent is whole before fp32 rounds it.
SIMD_INLINE vf32 real_pow(vu32 a, vu32 b, const struct lutra_kernel_params* params) {
  const vf32 base = dequantize(a, &params->a), exponent = dequantize(b, &params->b);
  const vf32 lost = f32_fma(f32_from_i32(steps_b(b, params)), f32(params->b.scale), -exponent);
  const vmask is_undefined = mask_and(f32_less(base, f32(0)), f32_less(f32(0), f32_abs(lost)));
  return f32_select(is_undefined, f32(NAN), math_pow(base, exponent, precision_full));
}
