// The float primitives that integer instructions compute exactly, for an ISA with no float unit.
#pragma once

SIMD_INLINE vi32 soft_magnitude(vf32 x) { return (vi32)(f32_bits(x) & ~F32_SIGN); }
SIMD_INLINE vu32 soft_negative_mask(vf32 x) { return (vu32)((vi32)f32_bits(x) >> 31); }
SIMD_INLINE vmask f32_is_nan(vf32 x) { return soft_magnitude(x) > (int32_t)F32_INFINITY; }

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
      u32_select(is_maximum ? (vi32)larger >= 0 : (vi32)larger < 0, larger, smaller);
  const vf32 widest = f32_from_bits((vu32)i32_max(soft_magnitude(a), soft_magnitude(b)));
  return f32_select(f32_is_nan(widest), widest, f32_from_bits(extreme));
}

SIMD_INLINE vf32 f32_maximum(vf32 a, vf32 b) { return soft_extreme(a, b, true); }
SIMD_INLINE vf32 f32_minimum(vf32 a, vf32 b) { return soft_extreme(a, b, false); }

// The bits that hold the fraction of a number that is at least 1.
SIMD_INLINE vu32 soft_fraction_mask(vf32 x) {
  return u32(0x7FFFFF) >> (vu32)i32_min(i32_max((soft_magnitude(x) >> 23) - 127, i32(0)), i32(23));
}

// Adds the carry and drops the fraction. A number below 1 becomes 1 or 0.
SIMD_INLINE vf32 soft_to_whole(vf32 x, vu32 carry, vmask small_becomes_one) {
  const vu32 small =
      (f32_bits(x) & F32_SIGN) | u32_select(small_becomes_one, u32(0x3F800000), u32(0));
  const vu32 large = (f32_bits(x) + (carry & soft_fraction_mask(x))) & ~soft_fraction_mask(x);
  return f32_from_bits(u32_select(soft_magnitude(x) < 0x3F800000, small, large));
}

SIMD_INLINE vf32 f32_round(vf32 x) {
  const vu32 mask = soft_fraction_mask(x);
  const vmask is_odd = (f32_bits(x) & (mask + 1u)) != 0u;
  return soft_to_whole(x, (mask >> 1) - (vu32)is_odd, soft_magnitude(x) > 0x3F000000);
}

SIMD_INLINE vf32 f32_floor(vf32 x) {
  return soft_to_whole(x, soft_negative_mask(x), f32_bits(x) > F32_SIGN);
}
SIMD_INLINE vf32 f32_ceil(vf32 x) {
  return soft_to_whole(x, ~soft_negative_mask(x), (vi32)f32_bits(x) > 0);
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

SIMD_INLINE vi32 f32_to_i32(vf32 x) {
  const vu32 significand = f32_bits(x) << 8 | F32_SIGN;
  // From 0 for a number in [1/2, 1) to 31 for one in [2^30, 2^31).
  const vi32 whole_bits = (soft_magnitude(x) >> 23) - 126;
  const vu32 shift = (vu32)whole_bits & 31u;
  const vu32 whole = significand >> 1 >> (31u - shift);
  vu32 rounded = whole - (vu32)(((significand << shift) | (whole & 1u)) > F32_SIGN);
  rounded = u32_select(whole_bits > 31, INT32_MAX - soft_negative_mask(x), rounded);
  rounded = u32_select((whole_bits < 0) | f32_is_nan(x), u32(0), rounded);
  return (vi32)((rounded ^ soft_negative_mask(x)) - soft_negative_mask(x));
}

#define SIMD_UNCHECKED_BELOW INT32_MIN
SIMD_INLINE vi32 f32_to_i32_unchecked(vf32 x) { return f32_to_i32(x); }
