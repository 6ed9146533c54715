// For an ISA without SIMD_HAS_FLOAT: IEEE 754 arithmetic in integer instructions, on every input.
//
// A significand here has its leading one at bit 30, and so 7 bits more than fp32 keeps. The lowest
// is sticky: it is set if anything nonzero was cut off below it.
#pragma once

#include "microkernels/simd/portable/soft_float.h"

#define F32_QUIET 0x00400000u

SIMD_INLINE vu32 soft_sticky(vu32 rest) { return u32_min(rest, u32(1)); }

// For a count from 0 to 31.
SIMD_INLINE vi32 soft_shift_right(vi32 x, vi32 count) {
  const vi32 kept = x >> count;
  return kept | (vi32)soft_sticky(((vu32)kept << (vu32)count) ^ (vu32)x);
}

// The bits of a magnitude whose exponent field is `binade` + 1, from 1 to 255. In binade 0 the
// significand may lack its leading one, and is then a subnormal number's.
SIMD_INLINE vu32 soft_pack(vu32 significand, vi32 binade) {
  const vu32 rounded =
      soft_select((significand & 0xFFu) == 0x40u, significand, significand + 0x40u);
  return u32_min(((vu32)binade << 23) + (rounded >> 7), u32(F32_INFINITY));
}

// The same in any binade.
SIMD_INLINE vu32 soft_pack_any(vi32 significand, vi32 binade) {
  const vi32 bounded = i32_max(binade, i32(0));
  return soft_pack((vu32)soft_shift_right(significand, i32_min(bounded - binade, i32(31))),
                   i32_min(bounded, i32(254)));
}

// The bits of whole * 2^exponent, for a whole number that is not negative.
SIMD_INLINE vu32 soft_normalize(vi32 whole, vi32 exponent) {
  const vu32 shift = u32_leading_zeros((vu32)whole) - 1u;
  return soft_select(whole == 0, u32(0),
                     soft_pack_any((vi32)((vu32)whole << shift), exponent + 156 - (vi32)shift));
}

// Of a number that is neither 0 nor subnormal.
SIMD_INLINE vi32 soft_significand(vi32 bits) { return (vi32)(((vu32)bits << 8 | F32_SIGN) >> 1); }

SIMD_INLINE vf32 f32_negate(vf32 x) { return f32_from_bits(f32_bits(x) ^ F32_SIGN); }

SIMD_INLINE vf32 f32_add(vf32 a, vf32 b) {
  const vi32 large = i32_max(soft_magnitude(a), soft_magnitude(b)),
             small = i32_min(soft_magnitude(a), soft_magnitude(b));
  const vu32 differences = f32_bits(a) ^ f32_bits(b);
  const vu32 leader = soft_select(soft_magnitude(a) < soft_magnitude(b), f32_bits(b), f32_bits(a));
  // Each is the exponent field less 1, in its place.
  const vi32 large_base =
                 i32_max((large & (int32_t)F32_INFINITY) - (int32_t)F32_MIN_NORMAL, i32(0)),
             small_base =
                 i32_max((small & (int32_t)F32_INFINITY) - (int32_t)F32_MIN_NORMAL, i32(0));
  // These leave a bit free for the carry.
  const vi32 addend = soft_shift_right((small - small_base) << 6,
                                       i32_min((large_base - small_base) >> 23, i32(31)));
  const vi32 augend = (large - large_base) << 6;
  const vu32 sum =
      soft_select((vi32)differences < 0, (vu32)(augend - addend), (vu32)(augend + addend));
  const vi32 binade = (large_base >> 23) + 1;
  const vi32 shift = i32_min((vi32)u32_leading_zeros(sum) - 1, binade);
  const vu32 finite = soft_pack(sum << (vu32)shift, binade - shift) | (leader & F32_SIGN);
  // Opposite numbers give +0, and opposite infinities NaN.
  const vi32 cancel = differences == F32_SIGN;
  return f32_from_bits(soft_select(large < (int32_t)F32_INFINITY,
                                   soft_select(cancel, u32(0), finite),
                                   soft_select(cancel, u32(F32_INFINITY | F32_QUIET), leader)));
}

SIMD_INLINE vf32 f32_subtract(vf32 a, vf32 b) { return f32_add(a, f32_negate(b)); }

// The product of two magnitudes, of which the larger is infinite or NaN.
SIMD_INLINE vu32 soft_special_product(vi32 large, vi32 small) {
  return soft_select(small == 0, u32(F32_INFINITY | F32_QUIET), (vu32)large);
}

SIMD_INLINE vf32 f32_multiply(vf32 a, vf32 b) {
  const vi32 large = i32_max(soft_magnitude(a), soft_magnitude(b)),
             small = i32_min(soft_magnitude(a), soft_magnitude(b));
  // If the larger is subnormal too, the product is 0 whatever its significand.
  vi32 exponent;
  vu32 low;
  const vi32 high = i32_multiply_wide(soft_significand(large),
                                      soft_decompose(f32_from_bits((vu32)small), &exponent), &low);
  const vu32 finite =
      soft_normalize((vi32)((vu32)high | soft_sticky(low)), exponent + (large >> 23) - 125);
  return f32_from_bits(
      soft_select(large < (int32_t)F32_INFINITY, finite, soft_special_product(large, small)) |
      ((f32_bits(a) ^ f32_bits(b)) & F32_SIGN));
}

// 2^60 / significand, from 2 below to 4 above. A line is within 1/17 of it, and each step of
// Newton's method squares the error.
SIMD_INLINE vi32 soft_reciprocal(vi32 significand) {
  vi32 estimate = (int32_t)(24 * 0x1p30 / 17) -
                  2 * i32_multiply_high(significand, i32((int32_t)(8 * 0x1p31 / 17)));
  SIMD_UNROLLED
  for (int step = 0; step < 3; step++) {
    const vi32 error = (1 << 28) - i32_multiply_high(significand, estimate);
    estimate += i32_multiply_high(estimate, error * 16);
  }
  return estimate;
}

// This and the fma are calls. Several of them inlined would spill more than a DSP's stack holds.
SIMD_SHARED vf32 f32_divide(vf32 a, vf32 b) {
  vi32 a_exponent, b_exponent;
  const vi32 dividend = soft_decompose(a, &a_exponent),
             divisor = soft_decompose(b, &b_exponent) | 1 << 30;
  // In units of 2^-26, this is the floor of the quotient or one more. The remainder tells which.
  const vi32 estimate = (i32_multiply_high(dividend, soft_reciprocal(divisor)) + 2) >> 2;
  const vi32 remainder = (vi32)(((vu32)dividend << 19) - (vu32)estimate * (vu32)(divisor >> 7));
  const vi32 quotient = (2 * (estimate + (remainder >> 31))) | (vi32)soft_sticky((vu32)remainder);
  const vi32 above = soft_magnitude(a), below = soft_magnitude(b);
  const vi32 infinity = i32((int32_t)F32_INFINITY);
  vu32 bits = soft_normalize(quotient, a_exponent - b_exponent - 27);
  bits = soft_select(below == infinity, u32(0), bits);
  bits = soft_select((below == 0) | (above == infinity), (vu32)infinity, bits);
  const vi32 is_nan = (i32_max(above, below) > infinity) |
                      ((above == below) & ((above == 0) | (above == infinity)));
  return f32_from_bits(soft_select(is_nan, u32(F32_INFINITY | F32_QUIET), bits) |
                       ((f32_bits(a) ^ f32_bits(b)) & F32_SIGN));
}

// A signed number of 64 bits.
struct soft_wide {
  vi32 high;
  vu32 low;
};

SIMD_INLINE struct soft_wide soft_choose_wide(vi32 holds, struct soft_wide yes,
                                              struct soft_wide no) {
  return (struct soft_wide){(vi32)soft_select(holds, (vu32)yes.high, (vu32)no.high),
                            soft_select(holds, yes.low, no.low)};
}

SIMD_INLINE struct soft_wide soft_negate_wide(struct soft_wide x) {
  return (struct soft_wide){~x.high - (x.low == 0u), 0u - x.low};
}

// For a count from 0 to 63.
SIMD_INLINE struct soft_wide soft_shift_wide(struct soft_wide x, vi32 count) {
  x = soft_choose_wide(count > 31,
                       (struct soft_wide){x.high >> 31, (vu32)x.high | soft_sticky(x.low)}, x);
  const vu32 right = (vu32)count & 31u, left = 31u - right;
  return (struct soft_wide){x.high >> (vi32)right, x.low >> right | (vu32)x.high << 1 << left |
                                                       soft_sticky(x.low << 1 << left)};
}

SIMD_SHARED vf32 f32_fma(vf32 a, vf32 b, vf32 c) {
  // A zero must never be the larger term.
  enum { zero_exponent = -1000 };
  vi32 a_exponent, b_exponent, c_exponent;
  struct soft_wide product;
  product.high = i32_multiply_wide(soft_decompose(a, &a_exponent) >> 1,
                                   soft_decompose(b, &b_exponent), &product.low);
  const struct soft_wide addend = {soft_decompose(c, &c_exponent) >> 2, u32(0)};
  const vi32 product_exponent = (vi32)soft_select(product.high == 0, (vu32)i32(zero_exponent),
                                                  (vu32)(a_exponent + b_exponent + 1));
  c_exponent = (vi32)soft_select(addend.high == 0, (vu32)i32(zero_exponent), (vu32)c_exponent - 30);
  const vu32 product_sign = (f32_bits(a) ^ f32_bits(b)) & F32_SIGN;
  const vi32 product_leads = product_exponent > c_exponent;
  const vi32 exponent = i32_max(product_exponent, c_exponent);
  const struct soft_wide leader = soft_choose_wide(product_leads, product, addend);
  struct soft_wide sum =
      soft_shift_wide(soft_choose_wide(product_leads, addend, product),
                      i32_min(exponent - i32_min(product_exponent, c_exponent), i32(63)));
  sum = soft_choose_wide((vi32)(product_sign ^ f32_bits(c)) < 0, soft_negate_wide(sum), sum);
  sum.low += leader.low;
  sum.high += leader.high - (sum.low < leader.low);
  const vu32 sign =
      (soft_select(product_leads, product_sign, f32_bits(c)) ^ (vu32)sum.high) & F32_SIGN;
  sum = soft_choose_wide(sum.high < 0, soft_negate_wide(sum), sum);
  // If the upper half is 0, the terms have cancelled, and the lowest bits are zeros.
  const vu32 shift = u32_leading_zeros((vu32)sum.high) - 1u;
  const vu32 whole =
      (vu32)sum.high << shift | sum.low >> 1 >> (31u - shift) | soft_sticky(sum.low << shift);
  vu32 bits = soft_normalize((vi32)whole, exponent + 32 - (vi32)shift) |
              soft_select(whole == 0u, product_sign & f32_bits(c), sign);
  const vi32 large = i32_max(soft_magnitude(a), soft_magnitude(b)),
             small = i32_min(soft_magnitude(a), soft_magnitude(b));
  const vu32 special = soft_special_product(large, small) | product_sign;
  const vi32 is_nan = soft_is_nan(c) | ((special ^ f32_bits(c)) == F32_SIGN);
  bits = soft_select(soft_magnitude(c) < (int32_t)F32_INFINITY, bits, f32_bits(c));
  return f32_from_bits(soft_select(large < (int32_t)F32_INFINITY, bits,
                                   soft_select(is_nan, u32(F32_INFINITY | F32_QUIET), special)));
}
