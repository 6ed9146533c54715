#pragma once

// One element, extended with its sign, which keeps its unsigned order too.
typedef int64_t vsized;

SIMD_INLINE size_t sized_lanes(size_t size) { return 1; }

SIMD_INLINE vsized sized(size_t size, uint64_t x) {
  return (int64_t)(x << (64 - 8 * size)) >> (64 - 8 * size);
}

SIMD_INLINE vsized sized_lane_index(size_t size) { return 0; }

// A comparison gives lanes of all ones or all zeros.
SIMD_INLINE vsized sized_greater(size_t size, vsized a, vsized b) { return -(vsized)(a > b); }
SIMD_INLINE vsized sized_equal(size_t size, vsized a, vsized b) { return -(vsized)(a == b); }
SIMD_INLINE vsized sized_max(size_t size, vsized a, vsized b) { return a > b ? a : b; }
SIMD_INLINE vsized sized_min(size_t size, vsized a, vsized b) { return a < b ? a : b; }

// In lanes of 8 bytes, these two are only for numbers below 2^32 and for all ones.
SIMD_INLINE vsized sized_max_unsigned(size_t size, vsized a, vsized b) {
  return (uint64_t)a > (uint64_t)b ? a : b;
}

SIMD_INLINE vsized sized_min_unsigned(size_t size, vsized a, vsized b) {
  return (uint64_t)a < (uint64_t)b ? a : b;
}

// These three wrap.
SIMD_INLINE vsized bytes_subtract(vsized a, vsized b) { return sized(1, (uint64_t)(a - b)); }

SIMD_INLINE vsized sized_add(size_t size, vsized a, vsized b) {
  return sized(size, (uint64_t)a + (uint64_t)b);
}

SIMD_INLINE vsized sized_square(size_t size, vsized x) {
  return sized(size, (uint64_t)x * (uint64_t)x);
}

// The number of a comparison's first true lane, or sized_lanes(size) if it has none.
SIMD_INLINE size_t sized_first_true(size_t size, vsized truths) { return truths == 0; }

// Lanes of 4 bytes whose total is that of the unsigned bytes, or of their squares.
SIMD_INLINE vsized bytes_sum_to_words(vsized x) { return x & 0xFF; }
SIMD_INLINE vsized bytes_square_to_words(vsized x) { return (x & 0xFF) * (x & 0xFF); }

// A block of 32-bit lanes, from its even and its odd elements.
SIMD_INLINE void u16_interleave_to_words(vu16 even, vu16 odd, vu32 words[]) { words[0] = even; }

SIMD_INLINE vsized sized_load(size_t size, const void* address) {
  return sized(size, element_load(size, address));
}

// A vector that may run past `end`, where the readable bytes stop. Zeros stand in for the others.
SIMD_INLINE vsized sized_load_before(size_t size, const char* address, const char* end) {
  return sized_load(size, address);
}

// The first `count` lanes, from one to all.
SIMD_INLINE void sized_store(size_t size, void* address, vsized x, size_t count) {
  element_store(size, address, (uint64_t)x);
}
