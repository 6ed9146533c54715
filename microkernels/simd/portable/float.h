// The fallbacks for a vector ISA's float primitives. Those that integer instructions can compute
// exactly are written in them, so that they also serve an ISA without SIMD_HAS_FLOAT.
#pragma once

#include "microkernels/simd/portable/integer.h"

SIMD_INLINE vi32 soft_magnitude(vf32 x) { return (vi32)(f32_bits(x) & ~F32_SIGN); }
SIMD_INLINE vu32 soft_negative_mask(vf32 x) { return (vu32)((vi32)f32_bits(x) >> 31); }
SIMD_INLINE vi32 soft_is_nan(vf32 x) { return soft_magnitude(x) > (int32_t)F32_INFINITY; }
SIMD_INLINE vu32 soft_select(vi32 holds, vu32 yes, vu32 no) { return BLEND(vu32, holds, yes, no); }

#if SIMD_HAS_FLOAT
#ifndef SIMD_NATIVE_IS_NAN
SIMD_INLINE vmask f32_is_nan(vf32 x) { return mask_not(f32_equal(x, x)); }
#endif

#ifndef SIMD_NATIVE_FMA
SIMD_INLINE vf32 f32_fma(vf32 a, vf32 b, vf32 c) { return BY_LANE(vf32, fmaf(a[i], b[i], c[i])); }
#endif

#ifndef SIMD_NATIVE_SQRT
SIMD_INLINE vf32 f32_sqrt(vf32 x) { return BY_LANE(vf32, sqrtf(x[i])); }
#endif
#else
#include "microkernels/simd/portable/soft_arithmetic.h"
#endif

#ifndef SIMD_NATIVE_FLOAT_MIN_MAX
SIMD_INLINE vf32 f32_at_least(vf32 x, vf32 bound) {
  return f32_select(f32_less(x, bound), bound, x);
}

SIMD_INLINE vf32 f32_at_most(vf32 x, vf32 bound) {
  return f32_select(f32_less(bound, x), bound, x);
}

// As signed integers the floats are in order, except that two negative ones are reversed.
SIMD_INLINE vf32 soft_extreme(vf32 a, vf32 b, bool is_maximum) {
  const vu32 larger = (vu32)i32_max((vi32)f32_bits(a), (vi32)f32_bits(b));
  const vu32 smaller = (vu32)i32_min((vi32)f32_bits(a), (vi32)f32_bits(b));
  const vu32 extreme =
      soft_select(is_maximum ? (vi32)larger >= 0 : (vi32)larger < 0, larger, smaller);
  const vf32 widest = f32_from_bits((vu32)i32_max(soft_magnitude(a), soft_magnitude(b)));
  return f32_select(f32_is_nan(widest), widest, f32_from_bits(extreme));
}

SIMD_INLINE vf32 f32_maximum(vf32 a, vf32 b) { return soft_extreme(a, b, true); }
SIMD_INLINE vf32 f32_minimum(vf32 a, vf32 b) { return soft_extreme(a, b, false); }
#endif

#ifndef SIMD_NATIVE_ROUNDING
// The bits that hold the fraction of a number that is at least 1.
SIMD_INLINE vu32 soft_fraction_mask(vf32 x) {
  return u32(0x7FFFFF) >> (vu32)i32_min(i32_max((soft_magnitude(x) >> 23) - 127, i32(0)), i32(23));
}

// Adds the carry and drops the fraction. A number below 1 becomes 1 or 0.
SIMD_INLINE vf32 soft_to_whole(vf32 x, vu32 carry, vi32 small_becomes_one) {
  const vu32 small =
      (f32_bits(x) & F32_SIGN) | soft_select(small_becomes_one, u32(0x3F800000), u32(0));
  const vu32 large = (f32_bits(x) + (carry & soft_fraction_mask(x))) & ~soft_fraction_mask(x);
  return f32_from_bits(soft_select(soft_magnitude(x) < 0x3F800000, small, large));
}

SIMD_INLINE vf32 f32_round(vf32 x) {
  const vu32 mask = soft_fraction_mask(x);
  const vi32 is_odd = (f32_bits(x) & (mask + 1u)) != 0u;
  return soft_to_whole(x, (mask >> 1) - (vu32)is_odd, soft_magnitude(x) > 0x3F000000);
}

SIMD_INLINE vf32 f32_floor(vf32 x) {
  return soft_to_whole(x, soft_negative_mask(x), f32_bits(x) > F32_SIGN);
}

SIMD_INLINE vf32 f32_ceil(vf32 x) {
  return soft_to_whole(x, ~soft_negative_mask(x), (vi32)f32_bits(x) > 0);
}
#endif

#ifndef SIMD_NATIVE_TO_I32
SIMD_INLINE vi32 f32_to_i32(vf32 x) {
  const vu32 significand = f32_bits(x) << 8 | F32_SIGN;
  // From 0 for a number in [1/2, 1) to 31 for one in [2^30, 2^31).
  const vi32 whole_bits = (soft_magnitude(x) >> 23) - 126;
  const vu32 shift = (vu32)whole_bits & 31u;
  const vu32 whole = significand >> 1 >> (31u - shift);
  vu32 rounded = whole - (vu32)(((significand << shift) | (whole & 1u)) > F32_SIGN);
  rounded = soft_select(whole_bits > 31, INT32_MAX - soft_negative_mask(x), rounded);
  rounded = soft_select((whole_bits < 0) | soft_is_nan(x), u32(0), rounded);
  return (vi32)((rounded ^ soft_negative_mask(x)) - soft_negative_mask(x));
}
#endif
