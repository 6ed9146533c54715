// The fallback for 64-bit integers: a v64 is two vectors, as they lie in memory.
#pragma once

typedef struct {
  vu64 first, second;
} v64;

SIMD_INLINE v64 u64(uint64_t x) { return (v64){(vu64){0} + x, (vu64){0} + x}; }

SIMD_INLINE v64 u64_load(const void* address) {
  return (v64){(vu64)u32_load(address), (vu64)u32_load((const char*)address + SIMD_BYTES)};
}

SIMD_INLINE void u64_store(void* address, v64 x) {
  u32_store(address, (vu32)x.first);
  u32_store((char*)address + SIMD_BYTES, (vu32)x.second);
}

SIMD_INLINE vu32 u64_low_words(v64 x) {
  vu32 low, high;
  u32_unzip((vu32)x.first, (vu32)x.second, &low, &high);
  return low;
}

SIMD_INLINE vu32 u64_high_words(v64 x) {
  vu32 low, high;
  u32_unzip((vu32)x.first, (vu32)x.second, &low, &high);
  return high;
}

SIMD_INLINE v64 u64_from_u32(vu32 x) {
  vu32 halves[2];
  u32_widen(x, halves);
  return (v64){(vu64)halves[0], (vu64)halves[1]};
}

SIMD_INLINE v64 u64_from_words(vu32 low, vu32 high) {
  const v64 a = u64_from_u32(low), b = u64_from_u32(high);
  return (v64){a.first | b.first << 32, a.second | b.second << 32};
}

SIMD_INLINE v64 u64_add(v64 a, v64 b) { return (v64){a.first + b.first, a.second + b.second}; }
SIMD_INLINE v64 u64_subtract(v64 a, v64 b) { return (v64){a.first - b.first, a.second - b.second}; }
SIMD_INLINE v64 u64_multiply(v64 a, v64 b) { return (v64){a.first * b.first, a.second * b.second}; }
SIMD_INLINE v64 u64_and(v64 a, v64 b) { return (v64){a.first & b.first, a.second & b.second}; }
SIMD_INLINE v64 u64_or(v64 a, v64 b) { return (v64){a.first | b.first, a.second | b.second}; }
SIMD_INLINE v64 u64_xor(v64 a, v64 b) { return (v64){a.first ^ b.first, a.second ^ b.second}; }

SIMD_INLINE v64 u64_shift_left(v64 x, v64 count) {
  return (v64){x.first << count.first, x.second << count.second};
}

SIMD_INLINE v64 u64_shift_right(v64 x, v64 count) {
  return (v64){x.first >> count.first, x.second >> count.second};
}

SIMD_INLINE v64 i64_less(v64 a, v64 b) {
  return (v64){(vu64)((vi64)a.first < (vi64)b.first), (vu64)((vi64)a.second < (vi64)b.second)};
}

SIMD_INLINE v64 i64_equal(v64 a, v64 b) {
  return (v64){(vu64)(a.first == b.first), (vu64)(a.second == b.second)};
}

SIMD_INLINE v64 u64_select(v64 truth, v64 yes, v64 no) {
  return u64_xor(no, u64_and(truth, u64_xor(yes, no)));
}
