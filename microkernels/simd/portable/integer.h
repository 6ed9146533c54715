// The fallbacks for a vector ISA's integer primitives.
#pragma once

#include "microkernels/simd/portable/masks.h"

#ifndef SIMD_NATIVE_PARTIAL
SIMD_INLINE vu8 u8_load_partial(const void* address, size_t size) {
  vu8 x = u8(0);
  memcpy(&x, address, size);
  return x;
}

SIMD_INLINE void u8_store_partial(void* address, vu8 x, size_t size) { memcpy(address, &x, size); }
#endif

#ifndef SIMD_NATIVE_MASK_COUNT
SIMD_INLINE size_t mask_count(vmask mask) {
  size_t count = 0;
  for (size_t i = 0; i < SIMD_LANES; i++) count += u32_add_one(u32(0), mask)[i];
  return count;
}

SIMD_INLINE bool mask_any(vmask mask) { return mask_count(mask) != 0; }
#endif

#ifndef SIMD_NATIVE_MIN_MAX
#ifdef __clang__
#define LESSER(type, a, b) __builtin_elementwise_min(a, b)
#define GREATER(type, a, b) __builtin_elementwise_max(a, b)
#else
#define LESSER(type, a, b) BLEND(type, (a) < (b), a, b)
#define GREATER(type, a, b) BLEND(type, (a) > (b), a, b)
#endif
SIMD_INLINE vi32 i32_min(vi32 a, vi32 b) { return LESSER(vi32, a, b); }
SIMD_INLINE vi32 i32_max(vi32 a, vi32 b) { return GREATER(vi32, a, b); }
SIMD_INLINE vu32 u32_min(vu32 a, vu32 b) { return LESSER(vu32, a, b); }
SIMD_INLINE vu32 u32_max(vu32 a, vu32 b) { return GREATER(vu32, a, b); }
SIMD_INLINE vi16 i16_min(vi16 a, vi16 b) { return LESSER(vi16, a, b); }
SIMD_INLINE vi16 i16_max(vi16 a, vi16 b) { return GREATER(vi16, a, b); }
SIMD_INLINE vu16 u16_min(vu16 a, vu16 b) { return LESSER(vu16, a, b); }
SIMD_INLINE vu16 u16_max(vu16 a, vu16 b) { return GREATER(vu16, a, b); }
SIMD_INLINE vu8 u8_min(vu8 a, vu8 b) { return LESSER(vu8, a, b); }
SIMD_INLINE vu8 u8_max(vu8 a, vu8 b) { return GREATER(vu8, a, b); }
SIMD_INLINE vi8 i8_min(vi8 a, vi8 b) { return LESSER(vi8, a, b); }
SIMD_INLINE vi8 i8_max(vi8 a, vi8 b) { return GREATER(vi8, a, b); }
#endif

#ifndef SIMD_NATIVE_ABS
SIMD_INLINE vu32 i32_abs(vi32 x) { return (vu32)(x ^ x >> 31) - (vu32)(x >> 31); }
#endif

#ifndef SIMD_NATIVE_BIT_COUNTS
SIMD_INLINE vu32 u32_leading_zeros(vu32 x) { return BY_LANE(vu32, 32 - bit_width(x[i])); }
SIMD_INLINE vu32 u32_popcount(vu32 x) { return BY_LANE(vu32, __builtin_popcount(x[i])); }
#endif

#ifndef SIMD_NATIVE_MULTIPLY
SIMD_INLINE vi32 i32_multiply_high(vi32 a, vi32 b) {
  return BY_LANE(vi32, (int64_t)a[i] * b[i] >> 32);
}
SIMD_INLINE vi32 i32_multiply_short(vi32 a, vi32 b) { return a * b; }
#endif

#ifndef SIMD_NATIVE_DIVIDE
// A quotient of 32-bit numbers is never close enough to a whole number for double to round to it.
SIMD_INLINE vi32 i32_divide(vi32 a, vi32 b) {
  return SIMD_CONVERT(SIMD_CONVERT(a, vf64) / SIMD_CONVERT(b, vf64), vi32);
}
#endif

#ifndef SIMD_NATIVE_PERMUTES
SIMD_INLINE void u32_unzip(vu32 first, vu32 second, vu32* even, vu32* odd) {
  const vu32 both[] = {first, second};
  *even = BY_LANE(vu32, both[2 * i / SIMD_LANES][2 * i % SIMD_LANES]);
  *odd = BY_LANE(vu32, both[2 * i / SIMD_LANES][2 * i % SIMD_LANES + 1]);
}

SIMD_INLINE void u32_widen(vu32 x, vu32 halves[2]) {
  halves[0] = (vu32)BY_LANE(vu64, x[i]);
  halves[1] = (vu32)BY_LANE(vu64, x[SIMD_LANES / 2 + i]);
}

SIMD_INLINE void i32_swap_lanes(vi32* a, vi32* b, int lane_bit) {
  const vi32 x = *a, y = *b;
  const size_t bit = (size_t)1 << lane_bit;
  *a = BY_LANE(vi32, i & bit ? y[i ^ bit] : x[i]);
  *b = BY_LANE(vi32, i & bit ? y[i] : x[i ^ bit]);
}
#endif

#ifndef SIMD_NATIVE_COMPRESS
SIMD_INLINE vi32 i32_compress(vi32 x, vmask mask) {
  for (size_t i = 0, kept = 0; i < SIMD_LANES; kept += u32_add_one(u32(0), mask)[i++])
    x[kept] = x[i];
  return x;
}
#endif

#ifndef SIMD_NATIVE_WIDENING
SIMD_INLINE vu32 u32_load_u8(const void* address) {
  return BY_LANE(vu32, ((const uint8_t*)address)[i]);
}
SIMD_INLINE vu32 u32_load_i8(const void* address) {
  return BY_LANE(vu32, ((const int8_t*)address)[i]);
}

SIMD_INLINE vu32 u32_load_upper16(const void* address) {
  return BY_LANE(vu32, ((const any16*)address)[i]) << 16;
}

SIMD_INLINE void u32_store_upper16(void* address, vu32 x) {
  for (size_t i = 0; i < SIMD_LANES; i++) ((any16*)address)[i] = x[i] >> 16;
}
#endif

#ifndef SIMD_NATIVE_NARROWING
SIMD_INLINE vu8 portable_narrow(const vu32 x[], int16_t offset, int32_t lowest) {
  vi32 clamped[SIMD_BLOCK_VECTORS];
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    clamped[i] = i32_min(i32_max((vi32)x[i], i32(lowest - offset)), i32(lowest + 255 - offset));
  return BY_LANE(vu8, clamped[i / SIMD_LANES][i % SIMD_LANES]) + (uint8_t)offset;
}

SIMD_INLINE vu8 block_narrow_u8(const vu32 x[], int16_t offset) {
  return portable_narrow(x, offset, 0);
}
SIMD_INLINE vi8 block_narrow_i8(const vu32 x[], int16_t offset) {
  return (vi8)portable_narrow(x, offset, -128);
}
#endif

#ifndef SIMD_NATIVE_LOOKUP
SIMD_INLINE vu8 u8_shuffle16(const void* address, vu8 index) {
  return BY_LANE(vu8, ((const uint8_t*)address)[index[i]]);
}

struct byte_table {
  const uint8_t* entries;
};

SIMD_INLINE void byte_table_load(struct byte_table* table, const uint8_t entries[256]) {
  table->entries = entries;
}

SIMD_INLINE vu8 u8_lookup(vu8 index, const struct byte_table* table) {
  return BY_LANE(vu8, table->entries[index[i]]);
}
#endif
