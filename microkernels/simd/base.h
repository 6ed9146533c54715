// What every ISA's header starts from.
#pragma once

#include <math.h>

#include "microkernels/common.h"

#define SIMD_INLINE ALWAYS_INLINE
#define SIMD_COLD static __attribute__((noinline, cold, unused))
// Too long to have a copy in each caller.
#define SIMD_SHARED static __attribute__((noinline, unused))
#ifdef __clang__
// Given a count, clang unrolls before inlining has made the loop's length a constant.
#define SIMD_UNROLLED _Pragma("clang loop unroll(full)")
#else
#define SIMD_UNROLLED _Pragma("GCC unroll 16")
#endif

#define F32_SIGN 0x80000000u
#define F32_INFINITY 0x7F800000u
#define F32_MIN_NORMAL 0x00800000u

SIMD_INLINE bool rarely(bool condition) { return __builtin_expect(condition, false); }

// memcpy of fewer than `limit` bytes, 16 or 32, with no call and no loop.
SIMD_INLINE void copy_short(void* destination, const void* source, size_t size, size_t limit) {
  SIMD_UNROLLED
  for (int shift = 4; shift >= 0; shift--) {
    const size_t piece = (size_t)1 << shift;
    if (piece < limit && size >= piece) {
      memcpy(destination, source, piece);
      memcpy((char*)destination + size - piece, (const char*)source + size - piece, piece);
      return;
    }
  }
}
