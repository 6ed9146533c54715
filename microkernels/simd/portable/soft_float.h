// For an ISA without SIMD_HAS_FLOAT: comparisons, and products that are quicker than
// soft_arithmetic.h's, in integer instructions.
#pragma once

SIMD_INLINE vmask f32_is_nan(vf32 x) { return soft_is_nan(x); }

// An integer in the order of the floats, the same for both zeros.
SIMD_INLINE vi32 soft_order(vf32 x) {
  return (vi32)(((vu32)soft_magnitude(x) ^ soft_negative_mask(x)) - soft_negative_mask(x));
}

SIMD_INLINE vmask f32_less(vf32 a, vf32 b) {
  return (soft_order(a) < soft_order(b)) & ~f32_is_nan(a) & ~f32_is_nan(b);
}

SIMD_INLINE vmask f32_less_equal(vf32 a, vf32 b) {
  return (soft_order(a) <= soft_order(b)) & ~f32_is_nan(a) & ~f32_is_nan(b);
}

SIMD_INLINE vmask f32_equal(vf32 a, vf32 b) {
  return (soft_order(a) == soft_order(b)) & ~f32_is_nan(a);
}

// The bits of whole * 2^exponent, rounded. A result below the normal range becomes 0.
SIMD_INLINE vu32 soft_compose(vu32 whole, vi32 exponent) {
  const vu32 zeros = u32_leading_zeros(whole | 1u), normalized = whole << zeros;
  const vu32 kept = normalized >> 8;
  const vu32 significand = kept + (((normalized & 0xFFu) + 0x7Fu + (kept & 1u)) >> 8);
  // The significand's leading one adds the last 1 to the exponent field.
  const vi32 field = exponent + 157 - (vi32)zeros;
  const vu32 bits =
      u32_min(((vu32)i32_min(field, i32(254)) << 23) + significand, u32(F32_INFINITY));
  return u32_select((whole == 0u) | (field < 0), u32(0), bits);
}

SIMD_INLINE vf32 f32_from_i32(vi32 x) {
  return f32_from_bits(soft_compose(i32_abs(x), i32(0)) | ((vu32)x & F32_SIGN));
}

// The product of the steps and the significand is exact in 32 bits.
SIMD_INLINE vf32 f32_from_steps(vi32 steps, vf32 scale) {
  const vu32 product = i32_abs(steps) * ((f32_bits(scale) & 0x7FFFFFu) | 0x800000u);
  return f32_from_bits(soft_compose(product, (vi32)(f32_bits(scale) >> 23) - 150) |
                       ((vu32)steps & F32_SIGN));
}

// |x| = significand * 2^exponent with the significand in [2^30, 2^31), or 0 for a zero.
SIMD_INLINE vi32 soft_decompose(vf32 x, vi32* exponent) {
  const vi32 field = i32_max(soft_magnitude(x) >> 23, i32(1));
  const vu32 significand = (vu32)(soft_magnitude(x) - ((field - 1) << 23));
  const vu32 shift = u32_leading_zeros(significand) - 1u;
  *exponent = field - 150 - (vi32)shift;
  return (vi32)(significand << shift);
}

#ifndef SIMD_NATIVE_MULTIPLY_WIDE
// Returns the upper half of the 64-bit product.
SIMD_INLINE vi32 i32_multiply_wide(vi32 a, vi32 b, vu32* low) {
  *low = (vu32)a * (vu32)b;
  return i32_multiply_high(a, b);
}
#endif

SIMD_INLINE vf32 f32_times_positive(vf32 x, vf32 factor) {
  vi32 x_exponent, factor_exponent;
  vu32 low;
  const vi32 high = i32_multiply_wide(soft_decompose(x, &x_exponent),
                                      soft_decompose(factor, &factor_exponent), &low);
  const vu32 bits =
      soft_compose((vu32)high | u32_min(low, u32(1)), x_exponent + factor_exponent + 32);
  return f32_select(soft_magnitude(x) < (int32_t)F32_INFINITY,
                    f32_from_bits(bits | (f32_bits(x) & F32_SIGN)), x);
}
