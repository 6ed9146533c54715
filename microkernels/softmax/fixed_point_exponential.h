// exponential.h for an ISA without SIMD_HAS_FLOAT. It gives the same bits, in a quarter of the
// instructions that f32_fma would take. Every value has a known range, so it can be a fixed-point
// number that is rounded as fp32 would round it.
#pragma once

#include "microkernels/math/coefficients.h"
#include "microkernels/math/constants.h"
#include "microkernels/softmax/kernels.h"

enum { exp_unroll = 2 };

struct window_lanes {
  vf32 offset, lowest;
  vi32 highest, exponent;
};

SIMD_INLINE struct window_lanes spread_window(const struct lutra_softmax_window* window) {
  return (struct window_lanes){f32(window->offset), f32(window->lowest),
                               (vi32)f32_bits(f32(window->highest)),
                               i32((int32_t)window->exponent)};
}

// With 30 bits of fraction. The constants here have no lower ones.
SIMD_INLINE vi32 fixed_point(float x) { return i32((int32_t)(x * 0x1p30f)); }

// To 24 significant bits. The number is at least 2^25, and its lowest bit is sticky.
SIMD_INLINE vi32 round_as_float(vu32 x) {
  const vu32 half = u32(0x80) >> u32_leading_zeros(x), unit = half + half;
  const vu32 raised =
      u32_select(i32_equal((vi32)(x & (unit + unit - 1u)), (vi32)half), x, x + half);
  return (vi32)(raised & (0u - unit));
}

// For a finite logit below 512 in magnitude.
SIMD_INLINE vu32 weight_of(vi32 bits, vi32 exponent) {
  const vi32 field = bits >> 23 & 0xFF, sign = bits >> 31;
  const vi32 significand = (soft_significand(bits) ^ sign) - sign;
  // x * log2(e) is never halfway between two whole numbers.
  const vi32 halves =
      i32_multiply_high(significand, fixed_point(log2_e)) >> i32_min(154 - field, i32(31));
  const vi32 whole = (halves + 1) >> 1;
  // The remainder is exact, and is this times 2^(-32 - shift). Below 1/4 it is the logit itself.
  const vi32 excess = i32_max(field - 125, i32(0)), shift = i32_min(excess + 125 - field, i32(31));
  const vi32 remainder =
      (vi32)(((vu32)significand << (vu32)excess) - (vu32)whole * (uint32_t)(ln2_high * 0x1p32f));
  const vu32 shifted_out = ~(u32(UINT32_MAX) << (vu32)shift);
  vi32 sum = fixed_point(exp_polynomial.coefficients[exp_polynomial.terms - 1]);
  SIMD_UNROLLED
  for (int power = exp_polynomial.terms - 1; power >= 0; power--) {
    vu32 low;
    const vi32 high = i32_multiply_wide(sum, remainder, &low);
    const vi32 coefficient = fixed_point(power == 0 ? 1 : exp_polynomial.coefficients[power - 1]);
    sum = round_as_float((vu32)((high >> shift) + coefficient) |
                         soft_sticky(low | ((vu32)high & shifted_out)));
  }
  const vi32 power_field = whole + exponent;
  // Below 1 the sum gets its leading one back, unless the weight is subnormal.
  const vi32 doublings = i32_min(1 - (sum >> 30), i32_max(power_field - 1, i32(0)));
  const vu32 weight = soft_pack((vu32)sum << (vu32)doublings, power_field - 1 - doublings);
  return u32_select(i32_less(i32(254), power_field), u32(F32_INFINITY),
                    u32_select(i32_less(power_field, i32(1)), u32(0), weight));
}

SIMD_INLINE void weigh(const struct window_lanes* window, size_t vectors, vf32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++) {
    const vi32 bits = i32_min((vi32)f32_bits(f32_at_least(x[i], window->lowest)), window->highest);
    const vmask is_small = i32_less(bits & INT32_MAX, i32((int32_t)float_bits(512)));
    x[i] = f32_select(is_small, f32_from_bits(weight_of(bits, window->exponent)), f32(NAN));
  }
}
