// Tests for the inputs that a function's quick form does not take. A lane is rare if a function
// here gives it a number below that function's limit.
#pragma once

#include "microkernels/simd/simd.h"

// Rare where |x| is above a bound, or NaN. The limit is magnitude_rarity_limit of the bound.
SIMD_INLINE vu32 magnitude_rarity(vf32 x) { return ~f32_bits(x) & ~F32_SIGN; }

SIMD_INLINE int32_t magnitude_rarity_limit(float bound) {
  return (int32_t)(~float_bits(bound) & ~F32_SIGN);
}

// Rare unless x is positive and normal.
SIMD_INLINE vu32 abnormality(vf32 x) { return f32_bits(x) + F32_MIN_NORMAL; }

SIMD_INLINE int32_t abnormality_limit(void) { return 2 * F32_MIN_NORMAL; }
