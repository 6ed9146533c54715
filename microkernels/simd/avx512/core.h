#pragma once

#include <immintrin.h>

#define X86(name) _mm512_##name
typedef __m512i vint;

#define SIMD_NATIVE_PARTIAL
SIMD_INLINE vu8 u8_load_partial(const void* address, size_t size) {
  return (vu8)_mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)size), address);
}

SIMD_INLINE void u8_store_partial(void* address, vu8 x, size_t size) {
  _mm512_mask_storeu_epi8(address, _bzhi_u64(UINT64_MAX, (unsigned)size), (vint)x);
}

#define SIMD_NATIVE_MASKS
#define SIMD_NATIVE_MASK_COUNT
#define SIMD_NATIVE_IS_NAN
typedef __mmask16 vmask;

SIMD_INLINE vmask mask_and(vmask a, vmask b) { return _kand_mask16(a, b); }
SIMD_INLINE vmask mask_or(vmask a, vmask b) { return _kor_mask16(a, b); }
SIMD_INLINE vmask mask_not(vmask mask) { return _knot_mask16(mask); }
SIMD_INLINE bool mask_any(vmask mask) { return !_kortestz_mask16_u8(mask, mask); }
SIMD_INLINE size_t mask_count(vmask mask) { return _mm_popcnt_u64(_cvtmask16_u32(mask)); }

SIMD_INLINE vf32 f32_select(vmask mask, vf32 yes, vf32 no) {
  return _mm512_mask_mov_ps(no, mask, yes);
}

SIMD_INLINE vu32 u32_select(vmask mask, vu32 yes, vu32 no) {
  return (vu32)_mm512_mask_mov_epi32((vint)no, mask, (vint)yes);
}

SIMD_INLINE vu32 u32_add_one(vu32 x, vmask mask) {
  return (vu32)_mm512_mask_add_epi32((vint)x, mask, (vint)x, (vint)u32(1));
}

SIMD_INLINE vu16 u16_select_less(vi16 a, vi16 b, vu16 yes, vu16 no) {
  const __mmask32 less = _mm512_cmplt_epi16_mask((vint)a, (vint)b);
  return (vu16)_mm512_mask_mov_epi16((vint)no, less, (vint)yes);
}

SIMD_INLINE vmask i32_less(vi32 a, vi32 b) { return _mm512_cmplt_epi32_mask((vint)a, (vint)b); }
SIMD_INLINE vmask i32_equal(vi32 a, vi32 b) { return _mm512_cmpeq_epi32_mask((vint)a, (vint)b); }
SIMD_INLINE vmask f32_less(vf32 a, vf32 b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
SIMD_INLINE vmask f32_less_equal(vf32 a, vf32 b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }
SIMD_INLINE vmask f32_equal(vf32 a, vf32 b) { return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ); }
SIMD_INLINE vmask f32_is_nan(vf32 x) { return _mm512_cmp_ps_mask(x, x, _CMP_UNORD_Q); }

#define SIMD_NATIVE_ROUNDING
SIMD_INLINE vf32 f32_round(vf32 x) { return _mm512_roundscale_ps(x, _MM_FROUND_NINT); }
SIMD_INLINE vf32 f32_floor(vf32 x) { return _mm512_roundscale_ps(x, _MM_FROUND_FLOOR); }
SIMD_INLINE vf32 f32_ceil(vf32 x) { return _mm512_roundscale_ps(x, _MM_FROUND_CEIL); }

#define SIMD_NATIVE_SCALE
SIMD_INLINE vf32 f32_scale(vf32 x, vf32 exponent) { return _mm512_scalef_ps(x, exponent); }
SIMD_INLINE vf32 f32_scale_normal(vf32 x, vf32 biased) { return f32_scale(x, biased - 0x1.8p23f); }

#define SIMD_NATIVE_FLOAT_MIN_MAX
// The range instruction orders the zeros, but would drop a NaN.
SIMD_INLINE vf32 f32_minimum(vf32 a, vf32 b) {
  return _mm512_mask_range_ps(f32(NAN), _mm512_cmp_ps_mask(a, b, _CMP_ORD_Q), a, b, 4);
}

SIMD_INLINE vf32 f32_maximum(vf32 a, vf32 b) {
  return _mm512_mask_range_ps(f32(NAN), _mm512_cmp_ps_mask(a, b, _CMP_ORD_Q), a, b, 5);
}

SIMD_INLINE vmask x86_is_number(vf32 x) { return _mm512_cmp_ps_mask(x, x, _CMP_ORD_Q); }

SIMD_INLINE bool x86_any_equal(vi16 a, vi16 b) {
  const __mmask32 equal = _mm512_cmpeq_epi16_mask((vint)a, (vint)b);
  return !_kortestz_mask32_u8(equal, equal);
}

SIMD_INLINE vu32 x86_keep(vmask mask, vu32 x) {
  return (vu32)_mm512_maskz_mov_epi32(mask, (vint)x);
}

SIMD_INLINE __m128i x86_load_quarter(const void* address) { return _mm_loadu_si128(address); }

SIMD_INLINE vint x86_broadcast16(const void* address) {
  return _mm512_broadcast_i32x4(_mm_loadu_si128(address));
}

SIMD_INLINE vint x86_order_packed_bytes(vint x) {
  const vint order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  return _mm512_permutexvar_epi32(order, x);
}

// The upper halves of the 64-bit lanes, alternately.
SIMD_INLINE vint x86_upper_halves(vint even, vint odd) {
  return _mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB);
}

#define SIMD_NATIVE_PERMUTES
SIMD_INLINE void u32_unzip(vu32 first, vu32 second, vu32* even, vu32* odd) {
  *even = (vu32)_mm512_permutex2var_epi32((vint)first, (vint)(i32_lane_index() * 2), (vint)second);
  *odd =
      (vu32)_mm512_permutex2var_epi32((vint)first, (vint)(i32_lane_index() * 2 + 1), (vint)second);
}

SIMD_INLINE void u32_widen(vu32 x, vu32 halves[2]) {
  halves[0] = (vu32)_mm512_cvtepu32_epi64(_mm512_castsi512_si256((vint)x));
  halves[1] = (vu32)_mm512_cvtepu32_epi64(_mm512_extracti64x4_epi64((vint)x, 1));
}

SIMD_INLINE void i32_swap_lanes(vi32* a, vi32* b, int lane_bit) {
  const vint x = (vint)*a, y = (vint)*b;
  if (lane_bit == 0) {
    *a = (vi32)_mm512_mask_shuffle_epi32(x, 0xAAAA, y, _MM_PERM_CCAA);
    *b = (vi32)x86_upper_halves(x, y);
  } else if (lane_bit == 1) {
    *a = (vi32)_mm512_unpacklo_epi64(x, y);
    *b = (vi32)_mm512_unpackhi_epi64(x, y);
  } else if (lane_bit == 2) {
    *a = (vi32)_mm512_mask_permutex_epi64(x, 0xCC, y, 0x44);
    *b = (vi32)_mm512_mask_permutex_epi64(y, 0x33, x, 0xEE);
  } else {
    *a = (vi32)_mm512_shuffle_i32x4(x, y, 0x44);
    *b = (vi32)_mm512_shuffle_i32x4(x, y, 0xEE);
  }
}

#define SIMD_NATIVE_COMPRESS
// Merging into x avoids a false dependency on the destination that some CPUs have.
SIMD_INLINE vi32 i32_compress(vi32 x, vmask mask) {
  return (vi32)_mm512_mask_compress_epi32((vint)x, mask, (vint)x);
}

#define SIMD_HAS_MASKED_MEMORY
SIMD_INLINE vi32 i32_load_masked(const void* address, vmask mask) {
  return (vi32)_mm512_maskz_loadu_epi32(mask, address);
}

SIMD_INLINE void i32_store_masked(void* address, vi32 x, vmask mask) {
  _mm512_mask_storeu_epi32(address, mask, (vint)x);
}

#include "microkernels/simd/x86/core.h"

// The greater is the XOR of all three. Intel's cores have two ports for that, and one for a max.
#define SIMD_NATIVE_ORDER
SIMD_INLINE void i32_order(vi32* low, vi32* high) {
  const vi32 least = i32_min(*low, *high);
  *high = (vi32)_mm512_ternarylogic_epi32((vint)*high, (vint)*low, (vint)least, 0x96);
  *low = least;
}

// For a positive normal x, 1 / sqrt(x) within a relative 2^-14. The bits may differ between CPUs.
#define SIMD_HAS_RSQRT_ESTIMATE
SIMD_INLINE vf32 f32_estimate_rsqrt(vf32 x) { return _mm512_rsqrt14_ps(x); }

// sqrt(x) for an x from 2^-100 to below infinity, correctly rounded from any such estimate. One
// Newton step improves the root and half its inverse, and the root's residual does the rest.
SIMD_INLINE vf32 f32_sqrt_from_estimate(vf32 x, vf32 estimate) {
  vf32 root = x * estimate, half = f32_from_bits(f32_bits(estimate) - F32_MIN_NORMAL);
  const vf32 error = f32_fma(-root, half, f32(0.5f));
  root = f32_fma(root, error, root);
  half = f32_fma(half, error, half);
  return f32_fma(f32_fma(-root, root, x), half, root);
}

#define SIMD_NATIVE_WIDENING
SIMD_INLINE vu32 u32_load_upper16(const void* address) {
  return (vu32)_mm512_cvtepu16_epi32(_mm256_loadu_si256(address)) << 16;
}

SIMD_INLINE void u32_store_upper16(void* address, vu32 x) {
  _mm256_storeu_si256(address, _mm512_cvtepi32_epi16((vint)(x >> 16)));
}

#define SIMD_NATIVE_BLOCK_STORE_UPPER16
SIMD_INLINE void block_store_upper16(void* address, const vu32 x[]) {
  const vint odd_halves = (vint)(0x00030001u + (vu32)i32_lane_index() * 0x00040004u);
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    const vint packed = _mm512_permutex2var_epi16((vint)x[2 * i], odd_halves, (vint)x[2 * i + 1]);
    _mm512_storeu_si512((vint*)address + i, packed);
  }
}

#define SIMD_NATIVE_F16
SIMD_INLINE vu32 u32_load_f16(const void* address) {
  return x86_from_f16(_mm512_cvtph_ps(_mm256_loadu_si256(address)));
}

SIMD_INLINE void u32_store_f16(void* address, vu32 x) {
  _mm256_storeu_si256(address, _mm512_cvtps_ph((vf32)x, _MM_FROUND_NINT));
}

SIMD_INLINE vu32 f32_to_f16(vf32 x) {
  return (vu32)_mm512_castsi256_si512(_mm512_cvtps_ph(x, _MM_FROUND_NINT));
}

SIMD_INLINE void f32_stream_f16(void* address, vf32 x) {
  _mm256_stream_si256(address, _mm512_cvtps_ph(x, _MM_FROUND_NINT));
}

#define SIMD_NATIVE_LOOKUP
struct byte_table {
  vint quarters[4];
};

SIMD_INLINE void byte_table_load(struct byte_table* table, const uint8_t entries[256]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < 4; i++) table->quarters[i] = _mm512_loadu_si512(entries + 64 * i);
}

#ifdef SIMD_FEATURE_VBMI
// Four lookups of bytes cost less than computing a word for each.
#define SIMD_HAS_CHEAP_LOOKUP

SIMD_INLINE vu8 u8_lookup(vu8 index, const struct byte_table* table) {
  const vint low = _mm512_permutex2var_epi8(table->quarters[0], (vint)index, table->quarters[1]);
  const vint high = _mm512_permutex2var_epi8(table->quarters[2], (vint)index, table->quarters[3]);
  return (vu8)_mm512_mask_blend_epi8(_mm512_movepi8_mask((vint)index), low, high);
}
#else
SIMD_INLINE vu8 u8_lookup(vu8 index, const struct byte_table* table) {
  // The table is 128 words of two entries each. Word permutes fetch the pair for the even and for
  // the odd bytes, and the index's lowest bit then picks one of the two.
  const vint* quarters = table->quarters;
  const vint word_indices[] = {(vint)((vu16)index >> 1), (vint)((vu16)index >> 9)};
  const __mmask32 in_upper_half[] = {_mm512_test_epi16_mask((vint)index, (vint)u16(0x80)),
                                     _mm512_movepi16_mask((vint)index)};
  vu16 pairs[2];
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    pairs[i] = (vu16)_mm512_mask_blend_epi16(
        in_upper_half[i], _mm512_permutex2var_epi16(quarters[0], word_indices[i], quarters[1]),
        _mm512_permutex2var_epi16(quarters[2], word_indices[i], quarters[3]));
  }
  const vint choice =
      (vint)((index & 1) | (vu8)((vu32)(i32_lane_index() & 3) * 0x04040404u + 0x02020000u));
  const vint even = _mm512_shuffle_epi8((vint)pairs[0], choice);
  return (vu8)_mm512_mask_shuffle_epi8(even, 0xAAAAAAAAAAAAAAAA, (vint)pairs[1], choice);
}
#endif
