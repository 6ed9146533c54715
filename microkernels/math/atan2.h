// atan2(y, x): the arctangent of the smaller magnitude over the larger, reflected into its octant.
#pragma once

#include "microkernels/math/coefficients.h"

// The worst of 100 million pairs is 1.99 ULP off.
static const struct lutra_accuracy atan2_accuracy = {.ulps = 2.2f,
                                                     .worst = {-1.62914407f, 1.40936661f}};

SIMD_INLINE vf32 math_atan2(vf32 y, vf32 x) {
  const vmask is_steep = f32_less(f32_abs(x), f32_abs(y));
  const vf32 smaller = f32_select(is_steep, f32_abs(x), f32_abs(y));
  const vf32 larger = f32_select(is_steep, f32_abs(y), f32_abs(x));
  const vf32 ratio = smaller / larger, square = ratio * ratio;
  vf32 angle = f32_fma(evaluate(&atan_polynomial, square) * square, ratio, ratio);
  // Two zeros lie on the axis, and two infinities on the diagonal.
  const vf32 of_equals = f32_select(f32_equal(larger, f32(0)), larger, f32(0x1.921fb6p-1f));
  angle = f32_select(f32_equal(smaller, larger), of_equals, angle);
  angle = f32_select(is_steep, 0x1.921fb6p0f - angle, angle);
  angle = f32_select(i32_less((vi32)f32_bits(x), i32(0)), 0x1.921fb6p1f - angle, angle);
  return f32_copysign(angle, y);
}
