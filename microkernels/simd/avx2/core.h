#pragma once

#include <immintrin.h>

#include "microkernels/simd/compress_tables.h"

#define X86(name) _mm256_##name
typedef __m256i vint;

#define SIMD_NATIVE_SELECT
#include "microkernels/simd/portable/masks.h"

SIMD_INLINE bool x86_is_known_zero(vf32 x) {
  const uint64_t bits = ((vu64)x)[0] | ((vu64)x)[1] | ((vu64)x)[2] | ((vu64)x)[3];
  return __builtin_constant_p(bits) && bits == 0;
}

// A blend takes two or three times as long as an AND on Intel's cores.
SIMD_INLINE vf32 f32_select(vmask mask, vf32 yes, vf32 no) {
  if (x86_is_known_zero(yes)) return _mm256_andnot_ps((vf32)mask, no);
  if (x86_is_known_zero(no)) return _mm256_and_ps((vf32)mask, yes);
  return _mm256_blendv_ps(no, yes, (vf32)mask);
}

SIMD_INLINE vu32 u32_select(vmask mask, vu32 yes, vu32 no) {
  return (vu32)f32_select(mask, (vf32)yes, (vf32)no);
}

SIMD_INLINE vu16 u16_select_less(vi16 a, vi16 b, vu16 yes, vu16 no) {
  return (vu16)_mm256_blendv_epi8((vint)no, (vint)yes, (vint)(a < b));
}

#define SIMD_NATIVE_PARTIAL
SIMD_INLINE vu8 u8_load_partial(const void* address, size_t size) {
  // A masked load takes the whole 32-bit lanes, and the last bytes fill the lane after them.
  const uint32_t last = load_low_bytes((const uint8_t*)address + (size & ~(size_t)3), size);
  const vi32 whole = i32((int32_t)(size / 4));
  const vu32 lanes = (vu32)_mm256_maskload_epi32(address, (vint)(i32_lane_index() < whole));
  return (vu8)(lanes | ((vu32)(i32_lane_index() == whole) & last));
}

SIMD_INLINE void u8_store_partial(void* address, vu8 x, size_t size) {
  char* next = address;
  __m128i rest = _mm256_castsi256_si128((vint)x);
  if (size & 16) {
    _mm_storeu_si128(address, rest);
    rest = _mm256_extracti128_si256((vint)x, 1);
    next += 16;
  }
  if (size & 8) {
    _mm_storel_epi64((void*)next, rest);
    rest = _mm_unpackhi_epi64(rest, rest);
    next += 8;
  }
  store_low_bytes(next, (uint64_t)_mm_cvtsi128_si64(rest), size);
}

#define SIMD_NATIVE_MASK_COUNT
SIMD_INLINE unsigned x86_mask_bits(vmask mask) { return (unsigned)_mm256_movemask_ps((vf32)mask); }
SIMD_INLINE bool mask_any(vmask mask) { return x86_mask_bits(mask) != 0; }
SIMD_INLINE size_t mask_count(vmask mask) { return _mm_popcnt_u64(x86_mask_bits(mask)); }

#define SIMD_NATIVE_IS_NAN
SIMD_INLINE vmask f32_is_nan(vf32 x) { return (vmask)_mm256_cmp_ps(x, x, _CMP_UNORD_Q); }

#define SIMD_NATIVE_ROUNDING
SIMD_INLINE vf32 f32_round(vf32 x) { return _mm256_round_ps(x, _MM_FROUND_NINT); }
SIMD_INLINE vf32 f32_floor(vf32 x) { return _mm256_round_ps(x, _MM_FROUND_FLOOR); }
SIMD_INLINE vf32 f32_ceil(vf32 x) { return _mm256_round_ps(x, _MM_FROUND_CEIL); }

#define SIMD_NATIVE_FLOAT_MIN_MAX
// The two orders differ only for a NaN or opposite zeros, and their OR is then a NaN or -0.
SIMD_INLINE vf32 f32_minimum(vf32 a, vf32 b) {
  return _mm256_or_ps(_mm256_min_ps(a, b), _mm256_min_ps(b, a));
}

SIMD_INLINE vf32 f32_maximum(vf32 a, vf32 b) {
  const vu32 one = (vu32)_mm256_max_ps(a, b), other = (vu32)_mm256_max_ps(b, a);
  return (vf32)((one | other) & ((one & other) | ~F32_SIGN));
}

SIMD_INLINE vmask x86_is_number(vf32 x) { return (vmask)_mm256_cmp_ps(x, x, _CMP_ORD_Q); }
SIMD_INLINE bool x86_any_equal(vi16 a, vi16 b) { return _mm256_movemask_epi8((vint)(a == b)) != 0; }
SIMD_INLINE vu32 x86_keep(vmask mask, vu32 x) { return x & (vu32)mask; }
SIMD_INLINE __m128i x86_load_quarter(const void* address) { return _mm_loadl_epi64(address); }

SIMD_INLINE vint x86_broadcast16(const void* address) {
  return _mm256_broadcastsi128_si256(_mm_loadu_si128(address));
}

SIMD_INLINE vint x86_order_packed_bytes(vint x) {
  return _mm256_permutevar8x32_epi32(x, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

// The upper halves of the 64-bit lanes, alternately.
SIMD_INLINE vint x86_upper_halves(vint even, vint odd) {
  return _mm256_blend_epi32(_mm256_shuffle_epi32(even, 0xF5), odd, 0xAA);
}

#define SIMD_NATIVE_PERMUTES
SIMD_INLINE void u32_unzip(vu32 first, vu32 second, vu32* even, vu32* odd) {
  *even = __builtin_shufflevector(first, second, 0, 2, 4, 6, 8, 10, 12, 14);
  *odd = __builtin_shufflevector(first, second, 1, 3, 5, 7, 9, 11, 13, 15);
}

SIMD_INLINE void u32_widen(vu32 x, vu32 halves[2]) {
  halves[0] = (vu32)_mm256_cvtepu32_epi64(_mm256_castsi256_si128((vint)x));
  halves[1] = (vu32)_mm256_cvtepu32_epi64(_mm256_extracti128_si256((vint)x, 1));
}

SIMD_INLINE void i32_swap_lanes(vi32* a, vi32* b, int lane_bit) {
  const vint x = (vint)*a, y = (vint)*b;
  if (lane_bit == 0) {
    *a = (vi32)_mm256_blend_epi32(x, _mm256_shuffle_epi32(y, 0xA0), 0xAA);
    *b = (vi32)x86_upper_halves(x, y);
  } else if (lane_bit == 1) {
    *a = (vi32)_mm256_unpacklo_epi64(x, y);
    *b = (vi32)_mm256_unpackhi_epi64(x, y);
  } else {
    *a = (vi32)_mm256_permute2x128_si256(x, y, 0x20);
    *b = (vi32)_mm256_permute2x128_si256(x, y, 0x31);
  }
}

#define SIMD_NATIVE_COMPRESS
SIMD_INLINE vi32 i32_compress(vi32 x, vmask mask) {
  const vu32 order = u32(compress_nibbles[x86_mask_bits(mask)]) >> (vu32)(i32_lane_index() * 4);
  return (vi32)_mm256_permutevar8x32_epi32((vint)x, (vint)order);
}

#define SIMD_HAS_MASKED_MEMORY
SIMD_INLINE vi32 i32_load_masked(const void* address, vmask mask) {
  return (vi32)_mm256_maskload_epi32(address, (vint)mask);
}

// The masked store is very slow on AMD's cores, so it is kept for the one vector that needs it.
SIMD_INLINE void i32_store_masked(void* address, vi32 x, vmask mask) {
  if (x86_mask_bits(mask) == 0xFF) {
    u32_store(address, (vu32)x);
  } else if (mask_any(mask)) {
    _mm256_maskstore_epi32(address, (vint)mask, (vint)x);
  }
}

#include "microkernels/simd/x86/core.h"

#define SIMD_NATIVE_WIDENING
SIMD_INLINE vu32 u32_load_upper16(const void* address) {
  const vu32 spread = 0x01008080u + (vu32)i32_lane_index() * 0x02020000u;
  return (vu32)_mm256_shuffle_epi8(x86_broadcast16(address), (vint)spread);
}

SIMD_INLINE void u32_store_upper16(void* address, vu32 x) {
  const vint halves = (vint)(x >> 16);
  _mm_storeu_si128(address, _mm_packus_epi32(_mm256_castsi256_si128(halves),
                                             _mm256_extracti128_si256(halves, 1)));
}

#define SIMD_NATIVE_BLOCK_STORE_UPPER16
SIMD_INLINE void block_store_upper16(void* address, const vu32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    const vint packed = _mm256_packus_epi32((vint)(x[2 * i] >> 16), (vint)(x[2 * i + 1] >> 16));
    _mm256_storeu_si256((vint*)address + i, _mm256_permute4x64_epi64(packed, 0xD8));
  }
}

#define SIMD_NATIVE_F16
SIMD_INLINE vu32 u32_load_f16(const void* address) {
  __m128i halves = _mm_loadu_si128(address);
  // Zen 1 takes 3 cycles to convert from memory, and 2 from a register.
  __asm__("" : "+x"(halves));
  return x86_from_f16(_mm256_cvtph_ps(halves));
}

SIMD_INLINE void u32_store_f16(void* address, vu32 x) {
  _mm_storeu_si128(address, _mm256_cvtps_ph((vf32)x, _MM_FROUND_NINT));
}

SIMD_INLINE vu32 f32_to_f16(vf32 x) {
  return (vu32)_mm256_castsi128_si256(_mm256_cvtps_ph(x, _MM_FROUND_NINT));
}

SIMD_INLINE void f32_stream_f16(void* address, vf32 x) {
  _mm_stream_si128(address, _mm256_cvtps_ph(x, _MM_FROUND_NINT));
}

#define SIMD_NATIVE_BLOCK_F16
SIMD_INLINE void block_load_f16(const void* address, vu32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < 4; i++) {
    x[i] = x86_from_f16(_mm256_cvtph_ps(_mm_loadu_si128((const __m128i*)address + i)));
  }
}

SIMD_INLINE void block_store_f16(void* address, const vu32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < 4; i++) {
    _mm_storeu_si128((__m128i*)address + i, _mm256_cvtps_ph((vf32)x[i], _MM_FROUND_NINT));
  }
}

#define SIMD_NATIVE_LOOKUP
// Each half of the table is eight rows of 16 entries, a row stored as its XOR with the one before.
// A shuffle gives 0 for a negative index, so stepping the index down 16 at a time accumulates
// exactly the rows up to its own.
struct byte_table {
  vint rows[16];
};

SIMD_INLINE void byte_table_load(struct byte_table* table, const uint8_t entries[256]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < 16; i++) {
    table->rows[i] = x86_broadcast16(entries + 16 * i);
    if (i % 8 != 0) table->rows[i] ^= x86_broadcast16(entries + 16 * (i - 1));
  }
}

SIMD_INLINE vu8 u8_lookup(vu8 index, const struct byte_table* table) {
  vu8 column = index & 0x7F;
  vint low = _mm256_setzero_si256(), high = low;
  SIMD_UNROLLED
  for (size_t i = 0; i < 8; i++) {
    low ^= _mm256_shuffle_epi8(table->rows[i], (vint)column);
    high ^= _mm256_shuffle_epi8(table->rows[i + 8], (vint)column);
    // Saturating, which the compiler does not turn into eight constants.
    column = (vu8)_mm256_subs_epi8((vint)column, (vint)u8(16));
  }
  return (vu8)_mm256_blendv_epi8(low, high, (vint)index);
}
