// One 64-bit lane, in ISO C. It defines what each primitive means.
#pragma once

typedef uint64_t v64;

SIMD_INLINE v64 u64(uint64_t x) { return x; }

SIMD_INLINE v64 u64_load(const void* address) {
  v64 x;
  memcpy(&x, address, sizeof x);
  return x;
}

SIMD_INLINE void u64_store(void* address, v64 x) { memcpy(address, &x, sizeof x); }

// ---- To and from 32-bit lanes, in order ----

SIMD_INLINE vu32 u64_low_words(v64 x) { return (vu32)x; }
SIMD_INLINE vu32 u64_high_words(v64 x) { return (vu32)(x >> 32); }
SIMD_INLINE v64 u64_from_u32(vu32 x) { return x; }
SIMD_INLINE v64 u64_from_words(vu32 low, vu32 high) { return (v64)high << 32 | low; }

// ---- Arithmetic, which wraps ----

SIMD_INLINE v64 u64_add(v64 a, v64 b) { return a + b; }
SIMD_INLINE v64 u64_subtract(v64 a, v64 b) { return a - b; }
SIMD_INLINE v64 u64_multiply(v64 a, v64 b) { return a * b; }
SIMD_INLINE v64 u64_and(v64 a, v64 b) { return a & b; }
SIMD_INLINE v64 u64_or(v64 a, v64 b) { return a | b; }
SIMD_INLINE v64 u64_xor(v64 a, v64 b) { return a ^ b; }

// A count is below 64.
SIMD_INLINE v64 u64_shift_left(v64 x, v64 count) { return x << count; }
SIMD_INLINE v64 u64_shift_right(v64 x, v64 count) { return x >> count; }

// ---- Truths: lanes of all ones or all zeros ----

SIMD_INLINE v64 i64_less(v64 a, v64 b) { return 0 - (v64)((int64_t)a < (int64_t)b); }
SIMD_INLINE v64 i64_equal(v64 a, v64 b) { return 0 - (v64)(a == b); }
SIMD_INLINE v64 u64_select(v64 truth, v64 yes, v64 no) { return truth ? yes : no; }
