// What AVX2 and AVX-512 share. X86(name) is the intrinsic of that name at the ISA's width. A
// primitive with no SIMD_NATIVE_* above it completes a group that each of the two begins.
#pragma once

#ifndef __clang__
#define KEPT_IN_REGISTER(x)          \
  __extension__({                    \
    __auto_type in_register = (x);   \
    __asm__("" : "+v"(in_register)); \
    in_register;                     \
  })
#endif

// The hardware prefetchers stop at each page, and fetch no line into L1 for a store. gcc would move
// its own builtin out from under a condition.
#define SIMD_NATIVE_PREFETCH
SIMD_INLINE void prefetch(const void* address) {
  __asm__ volatile("prefetcht0 %0" : : "m"(*(const char*)address));
}

// The volatile keeps the stores in order: going back and forth between two lines halves the speed
// of Intel's cache.
#define SIMD_HAS_STREAMING_STORES
SIMD_INLINE void u32_put(void* address, vu32 x, bool streams) {
  if (streams) X86(stream_ps)(address, (vf32)x);
  if (!streams) *(volatile unaligned_vu8*)address = (vu8)x;
}

#define SIMD_NATIVE_MIN_MAX
SIMD_INLINE vi32 i32_min(vi32 a, vi32 b) { return (vi32)X86(min_epi32)((vint)a, (vint)b); }
SIMD_INLINE vi32 i32_max(vi32 a, vi32 b) { return (vi32)X86(max_epi32)((vint)a, (vint)b); }
SIMD_INLINE vu32 u32_min(vu32 a, vu32 b) { return (vu32)X86(min_epu32)((vint)a, (vint)b); }
SIMD_INLINE vu32 u32_max(vu32 a, vu32 b) { return (vu32)X86(max_epu32)((vint)a, (vint)b); }
SIMD_INLINE vi16 i16_min(vi16 a, vi16 b) { return (vi16)X86(min_epi16)((vint)a, (vint)b); }
SIMD_INLINE vi16 i16_max(vi16 a, vi16 b) { return (vi16)X86(max_epi16)((vint)a, (vint)b); }
SIMD_INLINE vu16 u16_min(vu16 a, vu16 b) { return (vu16)X86(min_epu16)((vint)a, (vint)b); }
SIMD_INLINE vu16 u16_max(vu16 a, vu16 b) { return (vu16)X86(max_epu16)((vint)a, (vint)b); }
SIMD_INLINE vu8 u8_min(vu8 a, vu8 b) { return (vu8)X86(min_epu8)((vint)a, (vint)b); }
SIMD_INLINE vu8 u8_max(vu8 a, vu8 b) { return (vu8)X86(max_epu8)((vint)a, (vint)b); }
SIMD_INLINE vi8 i8_min(vi8 a, vi8 b) { return (vi8)X86(min_epi8)((vint)a, (vint)b); }
SIMD_INLINE vi8 i8_max(vi8 a, vi8 b) { return (vi8)X86(max_epi8)((vint)a, (vint)b); }

#define SIMD_NATIVE_ABS
SIMD_INLINE vu32 i32_abs(vi32 x) { return (vu32)X86(abs_epi32)((vint)x); }

#define SIMD_NATIVE_MULTIPLY
SIMD_INLINE vi32 i32_multiply_high(vi32 a, vi32 b) {
  const vint even = X86(mul_epi32)((vint)a, (vint)b);
  const vint odd = X86(mul_epi32)(X86(srli_epi64)((vint)a, 32), X86(srli_epi64)((vint)b, 32));
  return (vi32)x86_upper_halves(even, odd);
}

// With b's upper half cleared, the second of the two products is 0.
SIMD_INLINE vi32 i32_multiply_short(vi32 a, vi32 b) {
  return (vi32)X86(madd_epi16)((vint)a, (vint)(b & 0xFFFF));
}

SIMD_INLINE vu8 u8_shuffle16(const void* address, vu8 index) {
  return (vu8)X86(shuffle_epi8)(x86_broadcast16(address), (vint)index);
}

// These return their second operand for a NaN and for equal operands.
SIMD_INLINE vf32 f32_at_least(vf32 x, vf32 bound) { return X86(max_ps)(bound, x); }

SIMD_INLINE vf32 f32_at_most(vf32 x, vf32 bound) { return X86(min_ps)(bound, x); }

#define SIMD_NATIVE_FMA
#define SIMD_NATIVE_SQRT
SIMD_INLINE vf32 f32_fma(vf32 a, vf32 b, vf32 c) { return X86(fmadd_ps)(a, b, c); }
SIMD_INLINE vf32 f32_sqrt(vf32 x) { return X86(sqrt_ps)(x); }

// The conversion gives INT32_MIN for NaN and for anything out of range.
#define SIMD_UNCHECKED_BELOW (INT32_MIN + 1)
SIMD_INLINE vi32 f32_to_i32_unchecked(vf32 x) { return (vi32)X86(cvtps_epi32)(x); }

#define SIMD_NATIVE_TO_I32
SIMD_INLINE vi32 f32_to_i32(vf32 x) {
  const vu32 rounded = x86_keep(x86_is_number(x), (vu32)X86(cvtps_epi32)(x));
  return (vi32)u32_select(f32_less(f32(0x1.fffffep30f), x), u32(INT32_MAX), rounded);
}

#define SIMD_NATIVE_BIT_COUNTS
SIMD_INLINE vu32 u32_leading_zeros(vu32 x) {
  // Clearing the bit 8 places below the leading one keeps the conversion from rounding up to the
  // next power of two. A negative lane has the sign above its exponent, and so saturates to 0.
  const vu32 exponent = f32_bits(f32_from_i32((vi32)(x & ~(x >> 8)))) >> 23;
  return u32_min((vu32)X86(subs_epu16)((vint)u32(158), (vint)exponent), u32(32));
}

SIMD_INLINE vu32 u32_popcount(vu32 x) {
  static const uint8_t nibble_counts[] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
  const vint counts = x86_broadcast16(nibble_counts);
  const vint bytes = X86(add_epi8)(X86(shuffle_epi8)(counts, (vint)(x & 0x0F0F0F0Fu)),
                                   X86(shuffle_epi8)(counts, (vint)((x >> 4) & 0x0F0F0F0Fu)));
  return (vu32)X86(madd_epi16)(X86(maddubs_epi16)(bytes, (vint)u8(1)), (vint)u16(1));
}

SIMD_INLINE vu32 u32_load_u8(const void* address) {
  return (vu32)X86(cvtepu8_epi32)(x86_load_quarter(address));
}

SIMD_INLINE vu32 u32_load_i8(const void* address) {
  return (vu32)X86(cvtepi8_epi32)(x86_load_quarter(address));
}

// Two vectors of 32-bit lanes in 16-bit lanes, which interleave in groups of four.
SIMD_INLINE vint x86_pack_and_offset(const vu32 x[], int16_t offset) {
  return X86(adds_epi16)(X86(packs_epi32)((vint)x[0], (vint)x[1]), (vint)i16(offset));
}

// If clang sees where these came from, it compares them as fp16, one element at a time.
SIMD_INLINE vu32 x86_from_f16(vf32 converted) {
#ifdef __clang__
  __asm__("" : "+v"(converted));
#endif
  return (vu32)converted;
}

// Reading a vector back from two half stores would stall. f32_to_f16 fills its lower half instead.
#define SIMD_HAS_F16_IN_HALF_VECTORS

// Whether any lane is at most INT16_MIN, as that of a failed f32_to_i32_unchecked is. It tests the
// packed vectors that narrowing makes anyway, which are half as many.
#define SIMD_HAS_NARROW_RARITY
SIMD_INLINE bool any_at_int16_min(const vu32 x[], size_t vectors) {
  vi16 least = (vi16)X86(packs_epi32)((vint)x[0], (vint)x[1]);
  SIMD_UNROLLED
  for (size_t i = 2; i < vectors; i += 2)
    least = i16_min(least, (vi16)X86(packs_epi32)((vint)x[i], (vint)x[i + 1]));
  return x86_any_equal(least, i16(INT16_MIN));
}

#define SIMD_NATIVE_NARROWING
SIMD_INLINE vu8 block_narrow_u8(const vu32 x[], int16_t offset) {
  return (vu8)x86_order_packed_bytes(
      X86(packus_epi16)(x86_pack_and_offset(x, offset), x86_pack_and_offset(x + 2, offset)));
}

SIMD_INLINE vi8 block_narrow_i8(const vu32 x[], int16_t offset) {
  return (vi8)x86_order_packed_bytes(
      X86(packs_epi16)(x86_pack_and_offset(x, offset), x86_pack_and_offset(x + 2, offset)));
}

#define SIMD_NATIVE_AFFINE
SIMD_INLINE vu8 u8_affine(vu8 x, int16_t origin, int16_t prescale, const int16_t multipliers[2],
                          bool bends, int16_t offset) {
  // One multiply-add of the pairs (x, origin) with (prescale, -prescale) gives the first product.
  const vint origins = (vint)u8((uint8_t)origin);
  const vint factors = (vint)u16((uint16_t)(prescale | (uint8_t)-prescale << 8));
  vint halves[] = {X86(unpacklo_epi8)((vint)x, origins), X86(unpackhi_epi8)((vint)x, origins)};
  SIMD_UNROLLED
  for (int i = 0; i < 2; i++) {
    const vint steps = X86(maddubs_epi16)(halves[i], factors);
    halves[i] = X86(mulhrs_epi16)(steps, (vint)i16(multipliers[1]));
    if (bends)
      halves[i] = X86(max_epi16)(halves[i], X86(mulhrs_epi16)(steps, (vint)i16(multipliers[0])));
    halves[i] = X86(adds_epi16)(halves[i], (vint)i16(offset));
  }
  return (vu8)X86(packus_epi16)(halves[0], halves[1]);
}

// In 16-bit lanes: the weights are three 7-bit digits each, and a carry runs up through the three
// partial sums.
#define SIMD_NATIVE_WEIGHTED_SUM
SIMD_INLINE vu8 i8_weighted_sum(vi8 a, vi8 b, const int32_t weights[2], int32_t bias, int32_t shift,
                                int16_t offset, bool is_unsigned) {
  vint halves[] = {X86(unpacklo_epi8)((vint)a, (vint)b), X86(unpackhi_epi8)((vint)a, (vint)b)};
  SIMD_UNROLLED
  for (int i = 0; i < 2; i++) {
    vi16 sums[3];
    SIMD_UNROLLED
    for (int digit = 0; digit < 3; digit++) {
      const int digits = (weights[0] >> 7 * digit & 127) | (weights[1] >> 7 * digit & 127) << 8;
      sums[digit] = (vi16)X86(maddubs_epi16)((vint)u16((uint16_t)digits), halves[i]);
    }
    const vi16 top = sums[2] + ((sums[1] + (sums[0] >> 7) + (int16_t)(bias >> 7 & 127)) >> 7);
    const vint total = X86(adds_epi16)((vint)top, (vint)i16((int16_t)(bias >> 14)));
    // The upper half of a product is a right shift by a count that is not a constant.
    halves[i] =
        (vint)((vi16)X86(mulhi_epi16)(total, (vint)i16((int16_t)(1 << (30 - shift)))) + offset);
  }
  return (vu8)(is_unsigned ? X86(packus_epi16)(halves[0], halves[1])
                           : X86(packs_epi16)(halves[0], halves[1]));
}
