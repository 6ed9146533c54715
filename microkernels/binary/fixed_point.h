// The 8-bit binary operators that need no float arithmetic. Each returns steps from the output's
// zero point, or if it works on bytes, the codes.
#pragma once

#include "microkernels/loops/cursor.h"

SIMD_INLINE vi32 steps_a(vu32 a, const struct lutra_kernel_params* params) {
  return (vi32)a - params->a.zero_point;
}
SIMD_INLINE vi32 steps_b(vu32 b, const struct lutra_kernel_params* params) {
  return (vi32)b - params->b.zero_point;
}

SIMD_INLINE vi32 product_of_steps(vu32 a, vu32 b, const struct lutra_kernel_params* params) {
  return i32_multiply_short(steps_a(a, params), steps_b(b, params));
}

// Add, or subtract by complementing b.
SIMD_INLINE vu8 weighted_sum(vu8 a, vu8 b, enum lutra_binary_operator operation,
                             enum lutra_datatype type, const struct lutra_kernel_params* params) {
  const bool subtracts = operation == lutra_binary_subtract;
  const uint8_t flip = type == lutra_datatype_quint8 ? 0x80 : 0;
  const vi8 signed_a = (vi8)(a ^ flip), signed_b = (vi8)(b ^ (uint8_t)(subtracts ? ~flip : flip));
  const vu8 y = i8_weighted_sum(signed_a, signed_b, params->linear.weights, params->linear.bias,
                                params->linear.shift, (int16_t)params->y.zero_point, flip != 0);
  return clamp_codes_if_limited(y, &params->y, type);
}

// Rounding keeps order, so the extreme can be taken before it.
SIMD_INLINE vi32 weighted_extreme(vu32 a, vu32 b, enum lutra_binary_operator operation,
                                  const struct lutra_kernel_params* params) {
  const vi32 wide_a = steps_a(a, params) * params->linear.weights[0];
  const vi32 wide_b = steps_b(b, params) * params->linear.weights[1];
  const vi32 extreme =
      operation == lutra_binary_maximum ? i32_max(wide_a, wide_b) : i32_min(wide_a, wide_b);
  return (extreme + (1 << params->linear.shift >> 1)) >> params->linear.shift;
}

// For operands that are quantized as the output is.
SIMD_INLINE vu8 extreme_code(vu8 a, vu8 b, enum lutra_binary_operator operation,
                             enum lutra_datatype type, const struct lutra_kernel_params* params) {
  const bool is_maximum = operation == lutra_binary_maximum;
  const vu8 y = type == lutra_datatype_quint8 ? (is_maximum ? u8_max(a, b) : u8_min(a, b))
                : is_maximum                  ? (vu8)i8_max((vi8)a, (vi8)b)
                                              : (vu8)i8_min((vi8)a, (vi8)b);
  return clamp_codes(y, &params->y, type);
}

// The product of the steps is exact in fp32, and the factor keeps the result within int32.
SIMD_INLINE vi32 scaled_product(vu32 a, vu32 b, const struct lutra_kernel_params* params) {
  const vf32 product = f32_from_i32(product_of_steps(a, b, params));
  return f32_to_i32_unchecked(f32_times_positive(product, f32(params->product_factor[0])));
}

SIMD_INLINE vi32 scaled_prelu(vu32 a, vu32 b, const struct lutra_kernel_params* params) {
  const vmask is_negative = i32_less(steps_a(a, params), i32(0));
  const vi32 slope = (vi32)u32_select(is_negative, (vu32)steps_b(b, params), u32(1));
  const vf32 factor =
      f32_select(is_negative, f32(params->product_factor[0]), f32(params->product_factor[1]));
  const vf32 product = f32_from_i32(i32_multiply_short(steps_a(a, params), slope));
  return f32_to_i32_unchecked(f32_times_positive(product, factor));
}

SIMD_INLINE vi32 multiply_high(vi32 x, const struct lutra_rescale* rescale) {
  return i32_multiply_high((vi32)((vu32)x << rescale->left_shift), i32(rescale->multiplier));
}

// One rounding, with ties upward.
SIMD_INLINE vi32 tvm_rescale(vi32 x, const struct lutra_rescale* rescale) {
  return (multiply_high(x, rescale) + (int32_t)(1u << rescale->right_shift >> 1)) >>
         rescale->right_shift;
}

// Two roundings: with ties upward, and then with ties away from zero.
SIMD_INLINE vi32 tflite_rescale(vi32 x, const struct lutra_rescale* rescale) {
  const vi32 once = (multiply_high(x, rescale) + 1) >> 1;
  const vi32 inward = (once >> 31) & -(rescale->right_shift != 0);
  return (once + inward + (int32_t)(1u << rescale->right_shift >> 1)) >> rescale->right_shift;
}

SIMD_INLINE vi32 tvm_sum(vu32 a, vu32 b, enum lutra_binary_operator operation,
                         const struct lutra_kernel_params* params) {
  const vi32 left = tvm_rescale(steps_a(a, params), &params->rescale.a);
  const vi32 right = tvm_rescale(steps_b(b, params), &params->rescale.b);
  return operation == lutra_binary_subtract ? left - right : left + right;
}

SIMD_INLINE vi32 tflite_sum(vu32 a, vu32 b, enum lutra_binary_operator operation,
                            const struct lutra_kernel_params* params) {
  const vi32 left = tflite_rescale(steps_a(a, params), &params->rescale.a);
  const vi32 right = tflite_rescale(steps_b(b, params), &params->rescale.b);
  return tflite_rescale(operation == lutra_binary_subtract ? left - right : left + right,
                        &params->rescale.y);
}

SIMD_INLINE vi32 tvm_product(vu32 a, vu32 b, const struct lutra_kernel_params* params) {
  return tvm_rescale(product_of_steps(a, b, params), &params->rescale.y);
}

SIMD_INLINE vi32 tflite_product(vu32 a, vu32 b, const struct lutra_kernel_params* params) {
  return tflite_rescale(product_of_steps(a, b, params), &params->rescale.y);
}
