// The unary operators on int64, which wrap. Each takes a block, for map_block.h.
#pragma once

#include "microkernels/loops/map_kernel.h"
#include "microkernels/simd/lanes64.h"

SIMD_INLINE void on_int64_block(v64 (*function)(v64), const char* a, vu32 y[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) u64_store_at(y, i, function(u64_load_at(a, i)));
}

SIMD_INLINE v64 i64_negate(v64 x) { return u64_subtract(u64(0), x); }
SIMD_INLINE v64 i64_sign(v64 x) { return u64_subtract(i64_is_negative(x), i64_less(u64(0), x)); }
SIMD_INLINE v64 u64_square(v64 x) { return u64_multiply(x, x); }
SIMD_INLINE v64 u64_not(v64 x) { return u64_xor(x, u64(UINT64_MAX)); }

SIMD_INLINE v64 u64_leading_zeros(v64 x) {
  const vu32 upper = u32_leading_zeros(u64_high_words(x));
  const vu32 lower = u32_leading_zeros(u64_low_words(x));
  return u64_from_u32(upper + u32_select(i32_equal((vi32)upper, i32(32)), lower, u32(0)));
}

SIMD_INLINE v64 u64_popcount(v64 x) {
  return u64_from_u32(u32_popcount(u64_low_words(x)) + u32_popcount(u64_high_words(x)));
}

SIMD_INLINE void int64_abs(const char* a, vu32 y[]) { on_int64_block(i64_abs, a, y); }
SIMD_INLINE void int64_negate(const char* a, vu32 y[]) { on_int64_block(i64_negate, a, y); }
SIMD_INLINE void int64_sign(const char* a, vu32 y[]) { on_int64_block(i64_sign, a, y); }
SIMD_INLINE void int64_square(const char* a, vu32 y[]) { on_int64_block(u64_square, a, y); }
SIMD_INLINE void int64_bitwise_not(const char* a, vu32 y[]) { on_int64_block(u64_not, a, y); }
SIMD_INLINE void int64_popcount(const char* a, vu32 y[]) { on_int64_block(u64_popcount, a, y); }

SIMD_INLINE void int64_count_leading_zeros(const char* a, vu32 y[]) {
  on_int64_block(u64_leading_zeros, a, y);
}

SIMD_INLINE void int64_clamp(const char* a, vu32 y[], const struct lutra_kernel_params* params) {
  const v64 min = u64(params->clamp.bits64[0]), max = u64(params->clamp.bits64[1]);
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    u64_store_at(y, i, i64_min(i64_max(u64_load_at(a, i), min), max));
}
