// Tests for the inputs that a function's fast path does not take, which are called rare. A lane is
// rare if its rarity, as a signed number, is below the matching limit.
#pragma once

#include "microkernels/simd/simd.h"

// Rare where |x| is above a bound, or NaN. The limit is magnitude_rarity_limit of the bound.
SIMD_INLINE vu32 magnitude_rarity(vf32 x) { return ~f32_bits(x) & ~F32_SIGN; }

SIMD_INLINE int32_t magnitude_rarity_limit(float bound) {
  return (int32_t)(~float_bits(bound) & ~F32_SIGN);
}

// Rare unless x is positive and normal.
SIMD_INLINE vu32 not_normal_rarity(vf32 x) { return f32_bits(x) + F32_MIN_NORMAL; }

SIMD_INLINE int32_t not_normal_rarity_limit(void) { return 2 * F32_MIN_NORMAL; }
