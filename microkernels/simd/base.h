// What the SIMD layer starts from.
#pragma once

#include <math.h>

#include "microkernels/common.h"

// The path of a file in the folder of the ISA that is being compiled.
// clang-format off
#define SIMD_ISA_FILE(name) SIMD_QUOTE_EXPANDED(SIMD_FOLDER/name)  // NOLINT(bugprone-macro-parentheses)
// clang-format on
#define SIMD_QUOTE_EXPANDED(path) SIMD_QUOTE(path)
#define SIMD_QUOTE(path) #path

#define SIMD_INLINE ALWAYS_INLINE
#define SIMD_COLD static __attribute__((noinline, cold, unused))
// A function of its own, which its callers share.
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

// Stores the low size % 8 bytes. If it knows the element size, the compiler drops shorter pieces.
SIMD_INLINE void store_low_bytes(char* address, uint64_t bytes, size_t size) {
  SIMD_UNROLLED
  for (int shift = 2; shift >= 0; shift--) {
    const size_t piece = (size_t)1 << shift;
    if ((size & piece) == 0) continue;
    memcpy(address, &bytes, piece);
    address += piece;
    bytes >>= 8 * piece;
  }
}

// Loads size % 4 bytes.
SIMD_INLINE uint32_t load_low_bytes(const uint8_t* address, size_t size) {
  const uint32_t last = (size & 1) ? address[size & 2] : 0;
  return (size & 2) ? last << 16 | (uint32_t)address[1] << 8 | address[0] : last;
}

// Gives the address. gcc would keep a register for each address that it can derive from this one,
// and run out of them.
SIMD_INLINE const char* opaque_address(const char* address) {
  __asm__("" : "+r"(address));
  return address;
}
