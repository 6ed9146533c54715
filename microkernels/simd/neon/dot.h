// Dot products on NEON, whose instructions take two operands of the same signedness.
#pragma once

#define SIMD_DOT_SIGN_BIT 0x80

#define SIMD_NATIVE_DOT
SIMD_INLINE vi32 dot_add(vi32 sums, vu32 weights, uint32_t codes) {
#ifdef SIMD_FEATURE_DOT
  return vdotq_s32(sums, (int8x16_t)weights, (int8x16_t)u32(codes));
#else
  const int8x16_t a = (int8x16_t)weights, b = (int8x16_t)u32(codes);
  const int32x4_t low = vpaddlq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)));
  return vaddq_s32(sums, vpaddq_s32(low, vpaddlq_s16(vmull_high_s8(a, b))));
#endif
}
