// The exponents that take only a few steps. Each has a kernel for when it is a scalar, and pow
// gives the same bits when it is not. None is over 2 ULP off.
#pragma once

#include "microkernels/math/pow.h"

SIMD_INLINE vf32 third_power(vf32 x) { return x * x * x; }
SIMD_INLINE vf32 fourth_power(vf32 x) { return (x * x) * (x * x); }
SIMD_INLINE vf32 minus_half_power(vf32 x) { return 1 / math_pow_half(x); }

// The square could overflow where the result is subnormal.
SIMD_INLINE vf32 minus_second_power(vf32 x) { return (1 / x) * (1 / x); }

SIMD_INLINE vf32 any_power(vf32 x, vf32 y) {
  vf32 power = math_pow(x, y);
  if (!rarely(mask_any(i32_equal((vi32)(f32_bits(y) << 10), i32(0))))) return power;
  power = f32_select(f32_equal(y, f32(3)), third_power(x), power);
  power = f32_select(f32_equal(y, f32(4)), fourth_power(x), power);
  if (!mask_any(f32_less(y, f32(0)))) return power;
  power = f32_select(f32_equal(y, f32(-0.5f)), minus_half_power(x), power);
  return f32_select(f32_equal(y, f32(-2)), minus_second_power(x), power);
}
