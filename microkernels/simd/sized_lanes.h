// Integer lanes of 1, 2, 4 or 8 bytes, for kernels that are written once for every size. Each
// `size` must be known at compile time. C's bitwise operators work on the vectors.
#pragma once

#include "microkernels/simd/elements.h"
#include "microkernels/simd/simd.h"

#if SIMD_LANES == 1

// One element, extended with its sign, which keeps its unsigned order too.
typedef int64_t vsized;

SIMD_INLINE size_t sized_lanes(size_t size) { return 1; }

SIMD_INLINE vsized sized(size_t size, uint64_t x) {
  return (int64_t)(x << (64 - 8 * size)) >> (64 - 8 * size);
}

SIMD_INLINE vsized sized_lane_index(size_t size) { return 0; }

// A comparison gives lanes of all ones or all zeros.
SIMD_INLINE vsized sized_greater(size_t size, vsized a, vsized b) { return -(vsized)(a > b); }
SIMD_INLINE vsized sized_equal(size_t size, vsized a, vsized b) { return -(vsized)(a == b); }
SIMD_INLINE vsized sized_max(size_t size, vsized a, vsized b) { return a > b ? a : b; }
SIMD_INLINE vsized sized_min(size_t size, vsized a, vsized b) { return a < b ? a : b; }

// In lanes of 8 bytes, these two are only for numbers below 2^32 and for all ones.
SIMD_INLINE vsized sized_max_unsigned(size_t size, vsized a, vsized b) {
  return (uint64_t)a > (uint64_t)b ? a : b;
}

SIMD_INLINE vsized sized_min_unsigned(size_t size, vsized a, vsized b) {
  return (uint64_t)a < (uint64_t)b ? a : b;
}

// These three wrap.
SIMD_INLINE vsized bytes_subtract(vsized a, vsized b) { return sized(1, (uint64_t)(a - b)); }

SIMD_INLINE vsized sized_add(size_t size, vsized a, vsized b) {
  return sized(size, (uint64_t)a + (uint64_t)b);
}

SIMD_INLINE vsized sized_square(size_t size, vsized x) {
  return sized(size, (uint64_t)x * (uint64_t)x);
}

// The number of a comparison's first true lane, or sized_lanes(size) if it has none.
SIMD_INLINE size_t sized_first_true(size_t size, vsized truths) { return truths == 0; }

// Lanes of 4 bytes whose total is that of the unsigned bytes, or of their squares.
SIMD_INLINE vsized bytes_sum_to_words(vsized x) { return x & 0xFF; }
SIMD_INLINE vsized bytes_square_to_words(vsized x) { return (x & 0xFF) * (x & 0xFF); }

// A block of 32-bit lanes, from its even and its odd elements.
SIMD_INLINE void u16_interleave_to_words(vu16 even, vu16 odd, vu32 words[]) { words[0] = even; }

#else

typedef vi32 vsized;

SIMD_INLINE size_t sized_lanes(size_t size) { return SIMD_BYTES / size; }

#if SIMD_HAS_FLOAT

typedef int64_t vsized_i64 __attribute__((vector_size(SIMD_BYTES)));
typedef uint64_t vsized_u64 __attribute__((vector_size(SIMD_BYTES)));

SIMD_INLINE vsized longs(uint64_t x) { return (vsized)((vsized_u64){0} + x); }
SIMD_INLINE vsized longs_greater(vsized a, vsized b) {
  return (vsized)((vsized_i64)a > (vsized_i64)b);
}
SIMD_INLINE vsized longs_equal(vsized a, vsized b) {
  return (vsized)((vsized_i64)a == (vsized_i64)b);
}
SIMD_INLINE vsized longs_add(vsized a, vsized b) { return (vsized)((vsized_u64)a + (vsized_u64)b); }
SIMD_INLINE vsized longs_square(vsized x) { return (vsized)((vsized_u64)x * (vsized_u64)x); }

#else

// HVX has no lanes of 8 bytes. These put one of their words in the place of both.
SIMD_INLINE vi32 hvx_long_word(vsized x, bool is_upper) {
  vi32 upper = x;
  i32_trade(&x, &upper, 0);
  return is_upper ? upper : x;
}

SIMD_INLINE vsized hvx_join_words(vi32 lower, vi32 upper) {
  return lower ^ ((lower ^ upper) & -(i32_lane_index() & 1));
}

SIMD_INLINE vsized longs(uint64_t x) {
  return hvx_join_words(i32((int32_t)x), i32((int32_t)(x >> 32)));
}

SIMD_INLINE vsized longs_greater(vsized a, vsized b) {
  return hvx_long_word((a > b) | ((a == b) & hvx_long_word((vu32)a > (vu32)b, false)), true);
}

SIMD_INLINE vsized longs_equal(vsized a, vsized b) {
  return hvx_long_word(a == b, false) & hvx_long_word(a == b, true);
}

SIMD_INLINE vsized longs_add(vsized a, vsized b) {
  const vu32 sum = (vu32)a + (vu32)b;
  return (vsized)(sum - (vu32)hvx_join_words(i32(0), hvx_long_word(sum < (vu32)a, false)));
}

// The product takes the lower word as signed, so a negative one lends 1 to the upper word.
SIMD_INLINE vsized longs_square(vsized x) {
  const vi32 lower = hvx_long_word(x, false);
  vu32 low;
  const vu32 high = (vu32)i32_multiply_wide(lower, lower, &low);
  return hvx_join_words((vi32)low,
                        (vi32)(high + 2 * (vu32)lower * ((vu32)x + ((vu32)lower >> 31))));
}

#endif

SIMD_INLINE vsized sized(size_t size, uint64_t x) {
  if (size == 1) return (vsized)u8((uint8_t)x);
  if (size == 2) return (vsized)u16((uint16_t)x);
  return size == 4 ? (vsized)u32((uint32_t)x) : longs(x);
}

SIMD_INLINE vsized sized_lane_index(size_t size) {
  const vi32 word = i32_lane_index();
  if (size == 1) return word * 0x04040404 + 0x03020100;
  if (size == 2) return word * 0x00020002 + 0x00010000;
  return size == 4 ? word : word >> 1 & ((word & 1) - 1);
}

SIMD_INLINE vsized sized_greater(size_t size, vsized a, vsized b) {
  if (size == 1) return (vsized)((vi8)a > (vi8)b);
  if (size == 2) return (vsized)((vi16)a > (vi16)b);
  return size == 4 ? a > b : longs_greater(a, b);
}

SIMD_INLINE vsized sized_equal(size_t size, vsized a, vsized b) {
  if (size == 1) return (vsized)((vi8)a == (vi8)b);
  if (size == 2) return (vsized)((vi16)a == (vi16)b);
  return size == 4 ? a == b : longs_equal(a, b);
}

SIMD_INLINE vsized sized_max(size_t size, vsized a, vsized b) {
  if (size == 1) return (vsized)i8_max((vi8)a, (vi8)b);
  if (size == 2) return (vsized)i16_max((vi16)a, (vi16)b);
  return size == 4 ? i32_max(a, b) : b ^ ((a ^ b) & longs_greater(a, b));
}

SIMD_INLINE vsized sized_min(size_t size, vsized a, vsized b) {
  if (size == 1) return (vsized)i8_min((vi8)a, (vi8)b);
  if (size == 2) return (vsized)i16_min((vi16)a, (vi16)b);
  return size == 4 ? i32_min(a, b) : a ^ ((a ^ b) & longs_greater(a, b));
}

SIMD_INLINE vsized sized_max_unsigned(size_t size, vsized a, vsized b) {
  if (size == 1) return (vsized)u8_max((vu8)a, (vu8)b);
  return size == 2 ? (vsized)u16_max((vu16)a, (vu16)b) : (vsized)u32_max((vu32)a, (vu32)b);
}

SIMD_INLINE vsized sized_min_unsigned(size_t size, vsized a, vsized b) {
  if (size == 1) return (vsized)u8_min((vu8)a, (vu8)b);
  return size == 2 ? (vsized)u16_min((vu16)a, (vu16)b) : (vsized)u32_min((vu32)a, (vu32)b);
}

SIMD_INLINE vsized sized_add(size_t size, vsized a, vsized b) {
  if (size == 1) return (vsized)((vu8)a + (vu8)b);
  if (size == 2) return (vsized)((vu16)a + (vu16)b);
  return size == 4 ? (vsized)((vu32)a + (vu32)b) : longs_add(a, b);
}

SIMD_INLINE vsized bytes_subtract(vsized a, vsized b) { return (vsized)((vu8)a - (vu8)b); }

// For a size of 4 or 8.
SIMD_INLINE vsized sized_square(size_t size, vsized x) {
  return size == 4 ? (vsized)((vu32)x * (vu32)x) : longs_square(x);
}

#if defined(__x86_64__)

SIMD_INLINE size_t sized_first_true(size_t size, vsized truths) {
#if SIMD_BYTES == 64
  const uint64_t bytes = _mm512_movepi8_mask((vint)truths);
#else
  const uint64_t bytes = (uint32_t)_mm256_movemask_epi8((vint)truths);
#endif
  return bytes == 0 ? sized_lanes(size) : (size_t)__builtin_ctzll(bytes) / size;
}

SIMD_INLINE vsized bytes_sum_to_words(vsized x) {
  return (vsized)X86(sad_epu8)((vint)x, (vint)u8(0));
}

SIMD_INLINE vsized bytes_square_to_words(vsized x) {
  const vint even = (vint)((vu16)x & 0xFF), odd = (vint)((vu16)x >> 8);
  return (vsized)X86(madd_epi16)(even, even) + (vsized)X86(madd_epi16)(odd, odd);
}

SIMD_INLINE void u16_interleave_to_words(vu16 even, vu16 odd, vu32 words[]) {
  const vint low = X86(unpacklo_epi16)((vint)even, (vint)odd);
  const vint high = X86(unpackhi_epi16)((vint)even, (vint)odd);
#if SIMD_BYTES == 64
  const vint first =
      _mm512_permutex2var_epi64(low, _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11), high);
  const vint second =
      _mm512_permutex2var_epi64(low, _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15), high);
  const __m256i parts[] = {_mm512_castsi512_si256(first), _mm512_extracti64x4_epi64(first, 1),
                           _mm512_castsi512_si256(second), _mm512_extracti64x4_epi64(second, 1)};
#else
  const __m128i parts[] = {_mm256_castsi256_si128(low), _mm256_castsi256_si128(high),
                           _mm256_extracti128_si256(low, 1), _mm256_extracti128_si256(high, 1)};
#endif
  SIMD_UNROLLED
  for (size_t i = 0; i < 4; i++) words[i] = (vu32)X86(cvtepu16_epi32)(parts[i]);
}

#elif defined(__aarch64__)

SIMD_INLINE size_t sized_first_true(size_t size, vsized truths) {
  const uint64_t nibbles = vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16((vu16)truths, 4)), 0);
  return nibbles == 0 ? sized_lanes(size) : (size_t)__builtin_ctzll(nibbles) / (4 * size);
}

SIMD_INLINE vsized bytes_sum_to_words(vsized x) { return (vsized)vpaddlq_u16(vpaddlq_u8((vu8)x)); }

SIMD_INLINE vsized bytes_square_to_words(vsized x) {
  const uint8x8_t low = vget_low_u8((vu8)x);
  return (vsized)vpadalq_u16(vpaddlq_u16(vmull_u8(low, low)), vmull_high_u8((vu8)x, (vu8)x));
}

SIMD_INLINE void u16_interleave_to_words(vu16 even, vu16 odd, vu32 words[]) {
  const uint16x8_t halves[] = {vzip1q_u16(even, odd), vzip2q_u16(even, odd)};
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    words[2 * i] = vmovl_u16(vget_low_u16(halves[i]));
    words[2 * i + 1] = vmovl_high_u16(halves[i]);
  }
}

#else

SIMD_INLINE size_t sized_first_true(size_t size, vsized truths) {
  vu8 first = u8_min((vu8)(sized_lane_index(1) | ~truths), u8(SIMD_BYTES));
  SIMD_UNROLLED
  for (int bit = 6; bit >= 0; bit--)
    first = u8_min(first, (vu8)Q6_V_vror_VR((vint)first, 1 << bit));
  return (((vu32)first)[0] & 0xFF) / size;
}

SIMD_INLINE vsized bytes_sum_to_words(vsized x) {
  return (vsized)Q6_Vuw_vrmpy_VubRub((vint)x, 0x01010101);
}

SIMD_INLINE vsized bytes_square_to_words(vsized x) {
  return (vsized)Q6_Vuw_vrmpy_VubVub((vint)x, (vint)x);
}

SIMD_INLINE void u16_interleave_to_words(vu16 even, vu16 odd, vu32 words[]) {
  const HVX_VectorPair halves = Q6_W_vshuff_VVR((vint)odd, (vint)even, -2);
  hvx_split(Q6_Wuw_vunpack_Vuh(Q6_V_lo_W(halves)), words);
  hvx_split(Q6_Wuw_vunpack_Vuh(Q6_V_hi_W(halves)), words + 2);
}

#endif

// u8_load_partial for the end of a tensor. Only AVX-512's is short enough to have many copies.
#if SIMD_LANES == 16
#define load_last_bytes(address, size) ((vsized)u8_load_partial(address, size))
#else
SIMD_COLD vsized load_last_bytes(const char* address, size_t size) {
  return (vsized)u8_load_partial(address, size);
}
#endif

// All ones in the first `count` bytes, up to a whole vector.
SIMD_INLINE vsized first_bytes(size_t count) {
  return sized_greater(1, sized(1, count - 1), sized_add(1, sized_lane_index(1), i32(-1)));
}

#endif

SIMD_INLINE size_t sized_bytes(size_t size) { return sized_lanes(size) * size; }

SIMD_INLINE vsized sized_load(size_t size, const void* address) {
#if SIMD_LANES == 1
  return sized(size, element_load(size, address));
#else
  return i32_load(address);
#endif
}

// A vector that may run past `end`, where the readable bytes stop. Zeros stand in for the others.
SIMD_INLINE vsized sized_load_before(size_t size, const char* address, const char* end) {
#if SIMD_LANES > 1
  const size_t readable = (size_t)(end - address);
  if (rarely(readable < SIMD_BYTES)) return load_last_bytes(address, readable);
#endif
  return sized_load(size, address);
}

// The first `count` lanes, from one to all.
SIMD_INLINE void sized_store(size_t size, void* address, vsized x, size_t count) {
#if SIMD_LANES == 1
  element_store(size, address, (uint64_t)x);
#else
  if (count < sized_lanes(size)) {
    u8_store_partial(address, (vu8)x, count * size);
  } else {
    i32_store(address, x);
  }
#endif
}

SIMD_INLINE vsized sized_select(vsized truths, vsized yes, vsized no) {
  return (yes & truths) | (no & ~truths);
}

SIMD_INLINE vsized sized_sign_bit(size_t size) {
  return sized(size, (uint64_t)1 << (8 * size - 1));
}

SIMD_INLINE vsized sized_is_negative(size_t size, vsized x) {
  return sized_greater(size, sized(size, 0), x);
}
