// The SIMD layer: the types and primitives that math and kernels are written in.
//
// Vectors are the compiler's vector types, so C's operators work on them lane by lane. On the
// scalar ISA they are plain numbers. Every primitive gives the same bits on every ISA, except for
// the sign and payload of a NaN. scalar/core.h is the reference, and documents the primitives.
//
// An ISA is a folder, which the build names in SIMD_FOLDER. Only its traits.h has to exist. Its
// core.h implements groups of primitives, and defines SIMD_NATIVE_<GROUP> for each. portable/
// has a fallback for every other group. A topic, such as interleave.h, is a header of primitives
// that few families use. It looks for its own name in the folder, and falls back in the same way.
//
// A folder tests SIMD_FEATURE_<NAME> for an extension. A macro of the compiler, such as
// __AVX512VBMI__, would not do: a user's -march defines it for the lower ISAs too.
#pragma once

#include "microkernels/simd/base.h"
#include "microkernels/simd/traits.h"

#if SIMD_LANES > 1
#include "microkernels/simd/portable/vector.h"
#endif

#if __has_include(SIMD_ISA_FILE(core.h))
#include SIMD_ISA_FILE(core.h)
#endif

#if SIMD_LANES > 1
#include "microkernels/simd/portable/float.h"
#endif
#include "microkernels/simd/portable/composed.h"

// Gives x. A folder defines it where the compiler would load a value again for each use.
#ifndef KEPT_IN_REGISTER
#define KEPT_IN_REGISTER(x) (x)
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

// The lanes of the vector that starts at element `first` which lie before element `count`.
SIMD_INLINE vmask mask_within(size_t first, size_t count) {
  return i32_less(i32_lane_index() + (int32_t)first, i32((int32_t)count));
}

SIMD_INLINE vmask mask_first(size_t lanes) { return mask_within(0, lanes); }

// i32_swap_lanes on the pairs of vectors that are `distance` apart.
SIMD_INLINE void swap_lanes_of_all(vi32 x[], size_t vectors, size_t distance, int lane_bit) {
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++) {
    if ((i & distance) == 0) i32_swap_lanes(&x[i], &x[i + distance], lane_bit);
  }
}

SIMD_INLINE uint32_t u32_sum(vu32 x) {
  SIMD_UNROLLED
  for (int lane_bit = 0; lane_bit < __builtin_ctz(SIMD_LANES); lane_bit++) {
    vi32 low = (vi32)x, high = low;
    i32_swap_lanes(&low, &high, lane_bit);
    x = (vu32)low + (vu32)high;
  }
  return (uint32_t)i32_first((vi32)x);
}

SIMD_INLINE int32_t i32_least(vi32 x) {
  SIMD_UNROLLED
  for (int lane_bit = 0; lane_bit < __builtin_ctz(SIMD_LANES); lane_bit++) {
    vi32 other = x;
    i32_swap_lanes(&x, &other, lane_bit);
    x = i32_min(x, other);
  }
  return i32_first(x);
}
