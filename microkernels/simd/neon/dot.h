// Dot products on NEON, whose instructions take two operands of the same signedness.
#pragma once

#define SIMD_DOT_SIGN_BIT 0x80

// The products are volatile assembly, or else gcc would hoist so many loads that it spills the
// sums.
#define SIMD_NATIVE_ACCUMULATE
SIMD_INLINE vf32 f32_accumulate(vf32 sums, vf32 a, vf32 b) {
  __asm__ volatile("fmla %0.4s, %1.4s, %2.4s" : "+w"(sums) : "w"(b), "w"(a));
  return sums;
}

#define SIMD_NATIVE_DOT
SIMD_INLINE vi32 dot_add_lanes(vi32 sums, vu32 weights, vu32 codes) {
#ifdef SIMD_FEATURE_DOT
  __asm__ volatile("sdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(weights), "w"(codes));
#else
  const int8x16_t a = (int8x16_t)weights, b = (int8x16_t)codes;
  const int32x4_t low = vpaddlq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)));
  sums = vaddq_s32(sums, vpaddq_s32(low, vpaddlq_s16(vmull_high_s8(a, b))));
  __asm__ volatile("" : "+w"(sums));
#endif
  return sums;
}

SIMD_INLINE vi32 dot_add(vi32 sums, vu32 weights, uint32_t codes) {
#ifdef SIMD_FEATURE_DOT
  __asm__ volatile("sdot %0.4s, %1.16b, %2.4b[0]"
                   : "+w"(sums)
                   : "w"(weights), "w"(float_from_bits(codes)));
  return sums;
#else
  return dot_add_lanes(sums, weights, u32(codes));
#endif
}
