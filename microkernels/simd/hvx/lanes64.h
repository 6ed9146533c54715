// HVX has no 64-bit lanes, so a v64 is a vector of the low words and a vector of the high ones.
#pragma once

typedef struct {
  vu32 low, high;
} v64;

SIMD_INLINE v64 u64(uint64_t x) { return (v64){u32((uint32_t)x), u32((uint32_t)(x >> 32))}; }

SIMD_INLINE v64 u64_load(const void* address) {
  v64 x;
  u32_unzip(u32_load(address), u32_load((const char*)address + SIMD_BYTES), &x.low, &x.high);
  return x;
}

SIMD_INLINE void u64_store(void* address, v64 x) {
  const HVX_VectorPair zipped = Q6_W_vshuff_VVR((vint)x.high, (vint)x.low, -4);
  u32_store(address, (vu32)Q6_V_lo_W(zipped));
  u32_store((char*)address + SIMD_BYTES, (vu32)Q6_V_hi_W(zipped));
}

SIMD_INLINE vu32 u64_low_words(v64 x) { return x.low; }
SIMD_INLINE vu32 u64_high_words(v64 x) { return x.high; }
SIMD_INLINE v64 u64_from_u32(vu32 x) { return (v64){x, u32(0)}; }
SIMD_INLINE v64 u64_from_words(vu32 low, vu32 high) { return (v64){low, high}; }

// A comparison that holds is -1, and so serves as the carry.
SIMD_INLINE v64 u64_add(v64 a, v64 b) {
  const vu32 low = a.low + b.low;
  return (v64){low, a.high + b.high - (vu32)(low < a.low)};
}

SIMD_INLINE v64 u64_subtract(v64 a, v64 b) {
  return (v64){a.low - b.low, a.high - b.high + (vu32)(a.low < b.low)};
}

// The wide product takes the low words as signed, which is 2^32 too little where the top bit is
// set.
SIMD_INLINE v64 u64_multiply(v64 a, v64 b) {
  vu32 low;
  const vu32 high = (vu32)i32_multiply_wide((vi32)a.low, (vi32)b.low, &low);
  return (v64){low, high + (a.high + (a.low >> 31)) * b.low + (b.high + (b.low >> 31)) * a.low};
}

SIMD_INLINE v64 u64_and(v64 a, v64 b) { return (v64){a.low & b.low, a.high & b.high}; }
SIMD_INLINE v64 u64_or(v64 a, v64 b) { return (v64){a.low | b.low, a.high | b.high}; }
SIMD_INLINE v64 u64_xor(v64 a, v64 b) { return (v64){a.low ^ b.low, a.high ^ b.high}; }

SIMD_INLINE v64 u64_shift_left(v64 x, v64 count) {
  const vu32 bits = count.low & 31u, low = x.low << bits;
  const vu32 high = x.high << bits | x.low >> 1 >> (31u - bits);
  const vmask is_far = count.low > 31u;
  return (v64){u32_select(is_far, u32(0), low), u32_select(is_far, low, high)};
}

SIMD_INLINE v64 u64_shift_right(v64 x, v64 count) {
  const vu32 bits = count.low & 31u, high = x.high >> bits;
  const vu32 low = x.low >> bits | x.high << 1 << (31u - bits);
  const vmask is_far = count.low > 31u;
  return (v64){u32_select(is_far, high, low), u32_select(is_far, u32(0), high)};
}

SIMD_INLINE v64 i64_less(v64 a, v64 b) {
  const vmask holds = ((vi32)a.high < (vi32)b.high) | ((a.high == b.high) & (a.low < b.low));
  return (v64){(vu32)holds, (vu32)holds};
}

SIMD_INLINE v64 i64_equal(v64 a, v64 b) {
  const vmask holds = (a.high == b.high) & (a.low == b.low);
  return (v64){(vu32)holds, (vu32)holds};
}

SIMD_INLINE v64 u64_select(v64 truth, v64 yes, v64 no) {
  return (v64){u32_select((vmask)truth.low, yes.low, no.low),
               u32_select((vmask)truth.low, yes.high, no.high)};
}
