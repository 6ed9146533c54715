// The unary operators that need no arithmetic. On fp16 and bf16 they work on the stored bits.
#pragma once

#include "microkernels/loops/halves.h"
#include "microkernels/math/extremes.h"

SIMD_INLINE vf32 f32_sign(vf32 x) {
  return f32_select(f32_less(f32(0), f32_abs(x)), f32_copysign(f32(1), x), x);
}

SIMD_INLINE vf32 f32_truncate(vf32 x) { return f32_copysign(f32_floor(f32_abs(x)), x); }

SIMD_INLINE vf32 f32_clamp(vf32 x, const struct lutra_kernel_params* params) {
  return f32_clamp_between(x, params->clamp.bits32);
}

SIMD_INLINE vu16 half_abs(vu16 x) { return x & 0x7FFF; }
SIMD_INLINE vu16 half_negate(vu16 x) { return x ^ 0x8000; }

SIMD_INLINE vu16 half_sign(vu16 x, enum lutra_datatype type) {
  const vu16 one = u16(type == lutra_datatype_fp16 ? 0x3C00 : 0x3F80);
  const vu16 magnitude = (vu16)(u16_min((vu16)(x & 0x7FFF), u16(1)) * one);
  return half_keep_nan(x, (vu16)(magnitude | (x & 0x8000)), type);
}

// As signed integers, the positive floats are in order and above all negative ones. As unsigned
// integers, the negative floats are in reverse order and above all positive ones.
SIMD_INLINE vu16 half_clamp(vu16 x, enum lutra_datatype type,
                            const struct lutra_kernel_params* params) {
  const uint16_t min = params->clamp.bits16[0], max = params->clamp.bits16[1];
  vi16 above = i16_max((vi16)x, i16((int16_t)(min < 0x8000 ? min : INT16_MIN)));
  above = i16_min(above, i16((int16_t)(max < 0x8000 ? max : INT16_MAX)));
  vu16 below = u16_max((vu16)above, u16(max < 0x8000 ? 0 : max));
  below = u16_min(below, u16(min < 0x8000 ? UINT16_MAX : min));
  return half_keep_nan(x, below, type);
}

SIMD_INLINE vu8 code_clamp(vu8 x, enum lutra_datatype type,
                           const struct lutra_kernel_params* params) {
  return clamp_codes(x, &params->y, type);
}

SIMD_INLINE vu32 int32_negate(vu32 x) { return -x; }
SIMD_INLINE vu32 int32_square(vu32 x) { return x * x; }
SIMD_INLINE vu32 int32_not(vu32 x) { return ~x; }
SIMD_INLINE vi32 int32_sign(vi32 x) { return i32_clamp(x, i32(-1), i32(1)); }

SIMD_INLINE vi32 int32_clamp(vi32 x, const struct lutra_kernel_params* params) {
  return i32_clamp(x, (vi32)u32(params->clamp.bits32[0]), (vi32)u32(params->clamp.bits32[1]));
}

static inline double real_same(double x) { return x; }
static inline double real_negate(double x) { return -x; }
static inline double real_sign(double x) { return (x > 0) - (x < 0); }

static inline double real_clamp(double x, const float* bounds) {
  return fmin(fmax(x, bounds[0]), bounds[1]);
}
