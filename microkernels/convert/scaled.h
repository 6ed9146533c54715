// Quantize and dequantize, where each element has a scale and a zero point of its own.
#pragma once

#include "microkernels/convert/convert.h"

// The scale is normal or zero. A subnormal product may be flushed, which changes no caller's
// result.
SIMD_INLINE vf32 times_scale(vf32 x, vf32 scale) {
#if SIMD_HAS_FLOAT
  return x * scale;
#else
  return f32_xor(f32_times_positive(x, f32_abs(scale)), f32_sign_bit(scale));
#endif
}

SIMD_INLINE vf32 scaled_code(vi32 code, vf32 scale, vi32 zero_point) {
  return times_scale(f32_from_i32(code - zero_point), scale);
}

// The difference takes 33 bits. A large one is halved, and keeps its lowest bit for the rounding.
SIMD_INLINE vf32 scaled_qint32(vi32 code, vf32 scale, vi32 zero_point) {
  const vu32 distance = (vu32)i32_max(code, zero_point) - (vu32)i32_min(code, zero_point);
  const vu32 halvings = distance >> 31;
  const vf32 halved = f32_from_i32((vi32)(distance >> halvings | (distance & halvings)));
  const vu32 sign = u32_select(i32_less(code, zero_point), u32(F32_SIGN), u32(0));
  return times_scale(f32_from_bits((f32_bits(halved) + (halvings << 23)) | sign), scale);
}

// For steps that are bounded, or NaN.
SIMD_INLINE vi32 code_of_steps(vf32 steps, vi32 zero_point) {
  return f32_to_i32_unchecked(f32_select(f32_is_nan(steps), f32(0), steps)) + zero_point;
}

SIMD_INLINE vi32 code_by_inverse(vf32 x, vf32 inverse_scale, vi32 zero_point) {
  return code_of_steps(bounded_steps(times_scale(x, inverse_scale)), zero_point);
}

// For lutra_rounding_quotient and lutra_rounding_quotient_away. for_ties_away explains the nudge.
SIMD_INLINE vi32 code_by_quotient(vf32 x, vf32 scale, vi32 zero_point,
                                  const struct lutra_kernel_params* params) {
  const uint32_t nudge = params->rounding == lutra_rounding_quotient_away;
  return code_of_steps(f32_from_bits(f32_bits(bounded_steps(f32_divide(x, scale))) | nudge),
                       zero_point);
}

#if SIMD_LANES == 1
// Takes any lutra_rounding. It is scalar, since qint32 is for biases, which have few elements.
SIMD_INLINE vi32 quantize_qint32(vf32 x, vf32 scale, vi32 zero_point,
                                 const struct lutra_kernel_params* params) {
  const enum lutra_rounding rounding = params->rounding;
  const bool divides =
      rounding == lutra_rounding_quotient || rounding == lutra_rounding_quotient_away;
  const float steps = divides ? x / scale : x * (1 / scale);
  float whole = f32_is_nan(steps) ? 0 : f32_round(steps);
  if (rounding != lutra_rounding_reciprocal && rounding != lutra_rounding_quotient &&
      f32_abs(steps - whole) == 0.5f)
    whole = steps + f32_copysign(0.5f, steps);
  const int64_t code = (int64_t)f32_at_most(f32_at_least(whole, -0x1p33f), 0x1p33f) + zero_point;
  if (code < params->y.quant_min) return params->y.quant_min;
  return code > params->y.quant_max ? params->y.quant_max : (int32_t)code;
}
#endif
