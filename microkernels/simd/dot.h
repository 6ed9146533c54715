// The topic of dot products, as the tiles of a matrix product take them.
#pragma once

#include "microkernels/simd/simd.h"

#if __has_include(SIMD_ISA_FILE(dot.h))
#include SIMD_ISA_FILE(dot.h)
#endif

// Whether dot_add keeps two sums of 16 bits in each lane, one for each pair of bytes. They wrap,
// but the two products of a pair must add up to an int16.
#ifndef SIMD_DOT_IN_HALVES
#define SIMD_DOT_IN_HALVES 0
#endif

// 0x80 if dot_add takes the weights as signed, and 0 if as unsigned.
#ifndef SIMD_DOT_SIGN_BIT
#define SIMD_DOT_SIGN_BIT 0
#endif

#ifndef SIMD_NATIVE_DOT
// Adds the products of each lane's four bytes of weights and its four signed bytes of `codes`.
SIMD_INLINE vi32 dot_add_lanes(vi32 sums, vu32 weights, vu32 codes) {
  SIMD_UNROLLED
  for (int shift = 0; shift < 32; shift += 8)
    sums = (vi32)((vu32)sums +
                  (weights >> shift & 0xFFu) * (vu32)((vi32)(codes << (24 - shift)) >> 24));
  return sums;
}

// The same, with the same codes for every lane.
SIMD_INLINE vi32 dot_add(vi32 sums, vu32 weights, uint32_t codes) {
  SIMD_UNROLLED
  for (int shift = 0; shift < 32; shift += 8)
    sums = (vi32)((vu32)sums + (weights >> shift & 0xFFu) * (uint32_t)(int8_t)(codes >> shift));
  return sums;
}
#endif

#if !SIMD_DOT_IN_HALVES
// The whole sum of each lane, times a factor.
SIMD_INLINE vi32 dot_total(vi32 sums, int16_t factor) { return sums * factor; }
#endif

// A folder defines SIMD_HAS_PAIR_ACCUMULATE if dot_add_pairs(sums, a, b), which is sums +
// dot_pairs(a, b), is one instruction.

// sums + i32_multiply_short(a, b), which wraps.
SIMD_INLINE vu32 u32_accumulate_short(vu32 sums, vi32 a, vi32 b) {
#ifdef SIMD_HAS_PAIR_ACCUMULATE
  return (vu32)dot_add_pairs((vi32)sums, (vu32)a, (vu32)b & 0xFFFFu);
#else
  return sums + (vu32)i32_multiply_short(a, b);
#endif
}

#if SIMD_LANES == 1
// Only the ISAs that have the feature "pairs" need their own version of these three.

// Each lane is two int16. This multiplies the low ones and the high ones, and adds the two.
SIMD_INLINE vu32 dot_pairs(vu32 a, vu32 b) {
  return (vu32)((int16_t)a * (int16_t)b) + (vu32)((int16_t)(a >> 16) * (int16_t)(b >> 16));
}

// Adds dot_pairs(a + b, c + d), where each int16 is added by itself. All the sums wrap.
SIMD_INLINE vi32 dot_add_pair_sums(vi32 sums, vu32 a, vu32 b, vu32 c, vu32 d) {
  const int16_t high = (int16_t)((a >> 16) + (b >> 16)), other = (int16_t)((c >> 16) + (d >> 16));
  return (vi32)((vu32)sums + (vu32)((int16_t)(a + b) * (int16_t)(c + d)) + (vu32)(high * other));
}

// Two bytes for each lane, one in each half.
SIMD_INLINE vu32 u32_load_byte_pairs(const void* address) {
  return u32_load_u8(address) | u32_load_u8((const char*)address + 1) << 16;
}
#define SIMD_HAS_PAIRS
#endif

#if SIMD_HAS_FLOAT && !defined(SIMD_NATIVE_ACCUMULATE)
// f32_fma(a, b, sums), for sums that should stay in their register.
SIMD_INLINE vf32 f32_accumulate(vf32 sums, vf32 a, vf32 b) { return f32_fma(a, b, sums); }
#endif

// u8_shuffle16 on all the bytes of the lanes, which on the scalar ISA are more than a vu8.
SIMD_INLINE vu32 u32_shuffle16(const uint8_t* table, vu32 indices) {
#if SIMD_LANES == 1
  uint32_t bytes = 0;
  for (int shift = 0; shift < 32; shift += 8)
    bytes |= (uint32_t)table[indices >> shift & 0xFF] << shift;
  return bytes;
#else
  return (vu32)u8_shuffle16(table, (vu8)indices);
#endif
}
