// The unary operators that give bool.
#pragma once

#include "microkernels/loops/block.h"

SIMD_INLINE vu8 logical_not(vu8 x) { return truth_of(x) ^ 1; }

SIMD_INLINE vu32 lanes_are_nan(vf32 x) { return bool_lanes(f32_is_nan(x)); }

SIMD_INLINE vu32 lanes_are_finite(vf32 x) {
  return bool_lanes(i32_less((vi32)f32_bits(f32_abs(x)), i32(F32_INFINITY)));
}
