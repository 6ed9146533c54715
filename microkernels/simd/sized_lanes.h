// The topic of integer lanes of 1, 2, 4 or 8 bytes, for kernels that are written once for every
// size. Each `size` must be known at compile time. C's bitwise operators work on the vectors.
// scalar/sized_lanes.h is the reference, and documents the primitives.
#pragma once

#include "microkernels/simd/elements.h"
#include "microkernels/simd/simd.h"

#if __has_include(SIMD_ISA_FILE(sized_lanes.h))
#include SIMD_ISA_FILE(sized_lanes.h)
#endif

#if SIMD_LANES > 1

typedef vi32 vsized;

SIMD_INLINE size_t sized_lanes(size_t size) { return SIMD_BYTES / size; }

#ifndef SIMD_NATIVE_SIZE8
// The cases of 8 bytes.
SIMD_INLINE vsized size8_broadcast(uint64_t x) { return (vsized)((vu64){0} + x); }

SIMD_INLINE vsized size8_greater(vsized a, vsized b) { return (vsized)((vi64)a > (vi64)b); }

SIMD_INLINE vsized size8_equal(vsized a, vsized b) { return (vsized)((vi64)a == (vi64)b); }

SIMD_INLINE vsized size8_add(vsized a, vsized b) { return (vsized)((vu64)a + (vu64)b); }
SIMD_INLINE vsized size8_square(vsized x) { return (vsized)((vu64)x * (vu64)x); }
#endif

SIMD_INLINE vsized sized(size_t size, uint64_t x) {
  if (size == 1) return (vsized)u8((uint8_t)x);
  if (size == 2) return (vsized)u16((uint16_t)x);
  return size == 4 ? (vsized)u32((uint32_t)x) : size8_broadcast(x);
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
  return size == 4 ? a > b : size8_greater(a, b);
}

SIMD_INLINE vsized sized_equal(size_t size, vsized a, vsized b) {
  if (size == 1) return (vsized)((vi8)a == (vi8)b);
  if (size == 2) return (vsized)((vi16)a == (vi16)b);
  return size == 4 ? a == b : size8_equal(a, b);
}

SIMD_INLINE vsized sized_max(size_t size, vsized a, vsized b) {
  if (size == 1) return (vsized)i8_max((vi8)a, (vi8)b);
  if (size == 2) return (vsized)i16_max((vi16)a, (vi16)b);
  return size == 4 ? i32_max(a, b) : b ^ ((a ^ b) & size8_greater(a, b));
}

SIMD_INLINE vsized sized_min(size_t size, vsized a, vsized b) {
  if (size == 1) return (vsized)i8_min((vi8)a, (vi8)b);
  if (size == 2) return (vsized)i16_min((vi16)a, (vi16)b);
  return size == 4 ? i32_min(a, b) : a ^ ((a ^ b) & size8_greater(a, b));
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
  return size == 4 ? (vsized)((vu32)a + (vu32)b) : size8_add(a, b);
}

SIMD_INLINE vsized bytes_subtract(vsized a, vsized b) { return (vsized)((vu8)a - (vu8)b); }

// For a size of 4 or 8.
SIMD_INLINE vsized sized_square(size_t size, vsized x) {
  return size == 4 ? (vsized)((vu32)x * (vu32)x) : size8_square(x);
}

#ifndef SIMD_NATIVE_FIRST_TRUE
SIMD_INLINE size_t sized_first_true(size_t size, vsized truths) {
  size_t byte = 0;
  while (byte < SIMD_BYTES && ((vu8)truths)[byte] == 0) byte += size;
  return byte / size;
}
#endif

#ifndef SIMD_NATIVE_BYTE_SUMS
SIMD_INLINE vi32 portable_add_halves(vu16 x) {
  return (vi32)(((vu32)x & 0xFFFF) + ((vu32)x >> 16));
}

SIMD_INLINE vsized bytes_sum_to_words(vsized x) {
  return portable_add_halves(((vu16)x & 0xFF) + ((vu16)x >> 8));
}

SIMD_INLINE vsized bytes_square_to_words(vsized x) {
  const vu16 even = (vu16)x & 0xFF, odd = (vu16)x >> 8;
  return portable_add_halves(even * even) + portable_add_halves(odd * odd);
}

SIMD_INLINE void u16_interleave_to_words(vu16 even, vu16 odd, vu32 words[]) {
  SIMD_UNROLLED
  for (size_t v = 0; v < SIMD_BLOCK_VECTORS; v++)
    words[v] = BY_LANE(vu32, (i % 2 == 0 ? even : odd)[(v * SIMD_LANES + i) / 2]);
}
#endif

#ifndef SIMD_NATIVE_LOAD_LAST_BYTES
// u8_load_partial for the end of a tensor. Inline, it would crowd the registers of a loop.
SIMD_COLD vsized load_last_bytes(const char* address, size_t size) {
  return (vsized)u8_load_partial(address, size);
}
#endif

// All ones in the first `count` bytes, up to a whole vector.
SIMD_INLINE vsized first_bytes(size_t count) {
  return sized_greater(1, sized(1, count - 1), sized_add(1, sized_lane_index(1), i32(-1)));
}

SIMD_INLINE vsized sized_load(size_t size, const void* address) { return i32_load(address); }

SIMD_INLINE vsized sized_load_before(size_t size, const char* address, const char* end) {
  const size_t readable = (size_t)(end - address);
  if (rarely(readable < SIMD_BYTES)) return load_last_bytes(address, readable);
  return sized_load(size, address);
}

SIMD_INLINE void sized_store(size_t size, void* address, vsized x, size_t count) {
  if (count < sized_lanes(size)) {
    u8_store_partial(address, (vu8)x, count * size);
  } else {
    i32_store(address, x);
  }
}

#endif

SIMD_INLINE size_t sized_bytes(size_t size) { return sized_lanes(size) * size; }

SIMD_INLINE vsized sized_select(vsized truths, vsized yes, vsized no) {
  return (yes & truths) | (no & ~truths);
}

SIMD_INLINE vsized sized_sign_bit(size_t size) {
  return sized(size, (uint64_t)1 << (8 * size - 1));
}

SIMD_INLINE vsized sized_is_negative(size_t size, vsized x) {
  return sized_greater(size, sized(size, 0), x);
}
