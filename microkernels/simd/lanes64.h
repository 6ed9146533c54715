// The topic of 64-bit integers. A v64 has as many lanes as a vu32, in whatever form suits the ISA,
// so C's operators do not work on it. scalar/lanes64.h is the reference, and documents each
// primitive.
#pragma once

#include "microkernels/simd/simd.h"

#if __has_include(SIMD_ISA_FILE(lanes64.h))
#include SIMD_ISA_FILE(lanes64.h)
#else
#include "microkernels/simd/portable/lanes64.h"
#endif

// The v64 of that number in an array of elements.
SIMD_INLINE v64 u64_load_at(const void* array, size_t number) {
  return u64_load((const char*)array + number * sizeof(v64));
}

SIMD_INLINE void u64_store_at(void* array, size_t number, v64 x) {
  u64_store((char*)array + number * sizeof(v64), x);
}

SIMD_INLINE v64 i64_is_negative(v64 x) { return i64_less(x, u64(0)); }
SIMD_INLINE v64 i64_negate_if(v64 x, v64 truth) { return u64_subtract(u64_xor(x, truth), truth); }
SIMD_INLINE v64 i64_abs(v64 x) { return i64_negate_if(x, i64_is_negative(x)); }
SIMD_INLINE v64 i64_min(v64 a, v64 b) { return u64_select(i64_less(a, b), a, b); }
SIMD_INLINE v64 i64_max(v64 a, v64 b) { return u64_select(i64_less(a, b), b, a); }
