#pragma once

#define SIMD_NATIVE_FIRST_TRUE
SIMD_INLINE size_t sized_first_true(size_t size, vi32 truths) {
  const uint64_t nibbles = vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16((vu16)truths, 4)), 0);
  return nibbles == 0 ? SIMD_BYTES / size : (size_t)__builtin_ctzll(nibbles) / (4 * size);
}

#define SIMD_NATIVE_BYTE_SUMS
SIMD_INLINE vi32 bytes_sum_to_words(vi32 x) { return (vi32)vpaddlq_u16(vpaddlq_u8((vu8)x)); }

SIMD_INLINE vi32 bytes_square_to_words(vi32 x) {
  const uint8x8_t low = vget_low_u8((vu8)x);
  return (vi32)vpadalq_u16(vpaddlq_u16(vmull_u8(low, low)), vmull_high_u8((vu8)x, (vu8)x));
}

SIMD_INLINE void u16_interleave_to_words(vu16 even, vu16 odd, vu32 words[]) {
  const uint16x8_t halves[] = {vzip1q_u16(even, odd), vzip2q_u16(even, odd)};
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    words[2 * i] = vmovl_u16(vget_low_u16(halves[i]));
    words[2 * i + 1] = vmovl_high_u16(halves[i]);
  }
}

#ifdef SIMD_FEATURE_DOT
#define SIMD_HAS_UNSIGNED_DOT
// Adds the products of each lane's four pairs of unsigned bytes.
SIMD_INLINE vi32 bytes_add_products(vi32 sums, vi32 a, vi32 b) {
  return (vi32)vdotq_u32((vu32)sums, (vu8)a, (vu8)b);
}
#endif
