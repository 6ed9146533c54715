// The SIMD layer: the types and primitives that math and kernels are written in.
//
// The build names one ISA's header in SIMD_HEADER. Vectors are the compiler's vector types, so C's
// operators work on them lane by lane, and in scalar.h they are plain numbers. Every primitive
// gives the same bits on every ISA, except for the sign and payload of a NaN. scalar.h is the
// reference, and documents each one.
//
// Other headers tell the x86 ISAs apart by SIMD_LANES and SIMD_HAS_*. A macro of the compiler, such
// as __AVX512F__, would not do: a user's -march defines it for the lower ISAs too.
#pragma once

#include "microkernels/simd/base.h"

#include SIMD_HEADER

#if SIMD_HAS_FLOAT
// x * factor for a positive, finite factor. Without SIMD_HAS_FLOAT, a subnormal product may be 0.
SIMD_INLINE vf32 f32_times_positive(vf32 x, vf32 factor) { return x * factor; }

// For steps within +-255 and a positive, normal scale.
SIMD_INLINE vf32 f32_from_steps(vi32 steps, vf32 scale) { return f32_from_i32(steps) * scale; }
#endif

SIMD_INLINE vf32 f32_abs(vf32 x) { return f32_from_bits(f32_bits(x) & ~F32_SIGN); }
SIMD_INLINE vu32 f32_sign_bit(vf32 x) { return f32_bits(x) & F32_SIGN; }
SIMD_INLINE vf32 f32_xor(vf32 x, vu32 bits) { return f32_from_bits(f32_bits(x) ^ bits); }

SIMD_INLINE vf32 f32_copysign(vf32 magnitude, vf32 sign) {
  return f32_from_bits((f32_bits(magnitude) & ~F32_SIGN) | f32_sign_bit(sign));
}

SIMD_INLINE vi32 i32_clamp(vi32 x, vi32 min, vi32 max) { return i32_min(i32_max(x, min), max); }

SIMD_INLINE vi32 i32_load(const void* address) { return (vi32)u32_load(address); }
SIMD_INLINE void i32_store(void* address, vi32 x) { u32_store(address, (vu32)x); }

// For the vectors of an output, from the first to the last. A streaming store bypasses the caches,
// and needs a vector's alignment.
SIMD_INLINE void u32_put(void* address, vu32 x, bool streams) {
#ifdef SIMD_HAS_STREAMING_STORES
  if (streams) u32_stream(address, x);
  if (!streams) u32_store_next(address, x);
#else
  u32_store(address, x);
#endif
}

#ifndef SIMD_HAS_PREFETCH
// It cannot fault.
SIMD_INLINE void prefetch(const void* address) {}
#endif

// Of the vector that starts at `first`.
SIMD_INLINE vmask mask_within(size_t first, size_t count) {
  return i32_less(i32_lane_index() + (int32_t)first, i32((int32_t)count));
}

SIMD_INLINE vmask mask_first(size_t lanes) { return mask_within(0, lanes); }

// i32_trade on the pairs of vectors that are `distance` apart.
SIMD_INLINE void trade_all(vi32 x[], size_t vectors, size_t distance, int lane_bit) {
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++) {
    if ((i & distance) == 0) i32_trade(&x[i], &x[i + distance], lane_bit);
  }
}

// Leaves the lesser of each pair of lanes in *low, and the greater in *high.
SIMD_INLINE void i32_order(vi32* low, vi32* high) {
  const vi32 least = i32_min(*low, *high);
#ifdef SIMD_HAS_XOR3
  *high = i32_xor3(*high, *low, least);
#else
  *high = i32_max(*low, *high);
#endif
  *low = least;
}

#if SIMD_LANES > 1
SIMD_INLINE uint32_t u32_sum(vu32 x) {
  SIMD_UNROLLED
  for (int lane_bit = 0; lane_bit < __builtin_ctz(SIMD_LANES); lane_bit++) {
    vi32 low = (vi32)x, high = low;
    i32_trade(&low, &high, lane_bit);
    x = (vu32)low + (vu32)high;
  }
  return x[0];
}

SIMD_INLINE int32_t i32_least(vi32 x) {
  SIMD_UNROLLED
  for (int lane_bit = 0; lane_bit < __builtin_ctz(SIMD_LANES); lane_bit++) {
    vi32 other = x;
    i32_trade(&x, &other, lane_bit);
    x = i32_min(x, other);
  }
  return x[0];
}
#endif
