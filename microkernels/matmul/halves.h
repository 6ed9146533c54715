// Sums of activations, and how a dot product that keeps two sums in each lane starts from them.
#pragma once

#include "microkernels/matmul/codes.h"

// Up to a vector of bytes, at any address, and then zeros.
SIMD_INLINE vu32 load_bytes(const void* address, size_t size) {
#if SIMD_LANES == 1
  uint32_t word = 0;
  memcpy(&word, address, size_min(size, sizeof word));
  return word;
#else
  return load_up_to(address, size);
#endif
}

// Each half of a lane gets the sum of its two unsigned bytes.
SIMD_INLINE vu32 add_byte_pairs(vu32 x) { return (x & 0x00FF00FFu) + (x >> 8 & 0x00FF00FFu); }

struct half_sums {
  int32_t low, high;
};

// Of the signed codes in the low and in the high halves of the lanes.
SIMD_INLINE struct half_sums sum_halves(vu32 codes) {
  const uint32_t both = u32_sum(add_byte_pairs(codes ^ EACH_BYTE(0x80)));
  return (struct half_sums){(int32_t)(both & 0xFFFF) - 256 * SIMD_LANES,
                            (int32_t)(both >> 16) - 256 * SIMD_LANES};
}

SIMD_INLINE int32_t start_in_halves(struct half_sums sums, int32_t center) {
  return (int32_t)((uint16_t)(-center * sums.low) | (uint32_t)(-center * sums.high) << 16);
}
