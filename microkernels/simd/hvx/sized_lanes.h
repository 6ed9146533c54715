#pragma once

// HVX has no lanes of 8 bytes. This puts one word of each in the place of both.
SIMD_INLINE vi32 hvx_spread_word(vi32 x, bool is_upper) {
  vi32 upper = x;
  i32_swap_lanes(&x, &upper, 0);
  return is_upper ? upper : x;
}

SIMD_INLINE vi32 hvx_join_words(vi32 lower, vi32 upper) {
  return lower ^ ((lower ^ upper) & -(i32_lane_index() & 1));
}

#define SIMD_NATIVE_SIZE8
SIMD_INLINE vi32 size8_broadcast(uint64_t x) {
  return hvx_join_words(i32((int32_t)x), i32((int32_t)(x >> 32)));
}

SIMD_INLINE vi32 size8_greater(vi32 a, vi32 b) {
  return hvx_spread_word((a > b) | ((a == b) & hvx_spread_word((vu32)a > (vu32)b, false)), true);
}

SIMD_INLINE vi32 size8_equal(vi32 a, vi32 b) {
  return hvx_spread_word(a == b, false) & hvx_spread_word(a == b, true);
}

SIMD_INLINE vi32 size8_add(vi32 a, vi32 b) {
  const vu32 sum = (vu32)a + (vu32)b;
  return (vi32)(sum - (vu32)hvx_join_words(i32(0), hvx_spread_word(sum < (vu32)a, false)));
}

// The product takes the lower word as signed, so a negative one lends 1 to the upper word.
SIMD_INLINE vi32 size8_square(vi32 x) {
  const vi32 lower = hvx_spread_word(x, false);
  vu32 low;
  const vu32 high = (vu32)i32_multiply_wide(lower, lower, &low);
  return hvx_join_words((vi32)low,
                        (vi32)(high + 2 * (vu32)lower * ((vu32)x + ((vu32)lower >> 31))));
}

#define SIMD_NATIVE_FIRST_TRUE
SIMD_INLINE size_t sized_first_true(size_t size, vi32 truths) {
  const vi32 byte_numbers = i32_lane_index() * 0x04040404 + 0x03020100;
  vu8 first = u8_min((vu8)(byte_numbers | ~truths), u8(SIMD_BYTES));
  SIMD_UNROLLED
  for (int bit = 6; bit >= 0; bit--)
    first = u8_min(first, (vu8)Q6_V_vror_VR((vint)first, 1 << bit));
  return (((vu32)first)[0] & 0xFF) / size;
}

#define SIMD_NATIVE_BYTE_SUMS
SIMD_INLINE vi32 bytes_sum_to_words(vi32 x) {
  return (vi32)Q6_Vuw_vrmpy_VubRub((vint)x, 0x01010101);
}

SIMD_INLINE vi32 bytes_square_to_words(vi32 x) {
  return (vi32)Q6_Vuw_vrmpy_VubVub((vint)x, (vint)x);
}

SIMD_INLINE void u16_interleave_to_words(vu16 even, vu16 odd, vu32 words[]) {
  const HVX_VectorPair halves = Q6_W_vshuff_VVR((vint)odd, (vint)even, -2);
  hvx_split(Q6_Wuw_vunpack_Vuh(Q6_V_lo_W(halves)), words);
  hvx_split(Q6_Wuw_vunpack_Vuh(Q6_V_hi_W(halves)), words + 2);
}
