// Sine and cosine: |x| less the nearest zero of the function, then one odd polynomial.
#pragma once

#include "microkernels/math/exp.h"
#include "microkernels/math/rarity.h"

enum trig { trig_sine, trig_cosine };

// Up to here three parts of pi suffice, and the rounded quotient stays in the polynomial's range.
static const float trig_common_limit = 0x1p17f;

SIMD_INLINE vu32 trig_rarity(vf32 x) { return magnitude_rarity(x); }
SIMD_INLINE int32_t trig_rarity_limit(void) { return magnitude_rarity_limit(trig_common_limit); }

SIMD_INLINE vf32 sine_near_zero(vf32 r) {
  const vf32 square = r * r;
  return f32_fma(evaluate(&sine_polynomial, square) * square, r, r);
}

SIMD_INLINE vf32 math_trig_common(vf32 x, enum trig function) {
  const vf32 a = f32_abs(x);
  const vf32 inverse_pi = f32(0x1.45f306p-2f);
  const vf32 rounded = function == trig_sine ? f32_fma(a, inverse_pi, f32(round_to_whole))
                                             : f32_fma(a, inverse_pi, f32(0.5f)) + round_to_whole;
  const vf32 n = function == trig_sine ? rounded - round_to_whole : rounded - round_to_whole - 0.5f;
  vf32 r = f32_fma(n, f32(-0x1.921fb6p1f), a);
  r = f32_fma(n, f32(0x1.777a5cp-24f), r);
  r = f32_fma(n, f32(0x1.ee59dap-49f), r);
  const vu32 sign = (f32_bits(rounded) << 31) ^ (function == trig_sine ? f32_sign_bit(x) : u32(0));
  return f32_xor(sine_near_zero(r), sign);
}

// The r in [-pi/2, pi/2] whose sine is the function's value at x, for a large x (Payne and Hanek's
// reduction).
SIMD_COLD float reduce_large_angle(float x, enum trig function) {
  if (!isfinite(x)) return NAN;
  // |x| = significand 2^exponent. Bits of 1 / pi above 2^-exponent add only whole turns, so the
  // next 96 give |x| / pi modulo 2, here with 63 bits of fraction.
  const uint64_t significand = (float_bits(x) & 0x7FFFFF) | 0x800000;
  const uint32_t first_bit = (float_bits(x) >> 23 & 0xFF) - 150 + 63;
  uint64_t window[3];
  for (uint32_t i = 0; i < 3; i++) {
    const uint32_t* words = &inverse_pi_bits[first_bit / 32 + i];
    window[i] = (((uint64_t)words[0] << 32 | words[1]) << first_bit % 32) >> 32;
  }
  uint64_t half_turns =
      (significand * window[0] << 32) + significand * window[1] + (significand * window[2] >> 32);
  if (function == trig_cosine) half_turns += UINT64_C(1) << 62;
  const bool is_odd = (half_turns + (UINT64_C(1) << 62)) >> 63;
  const float r = (float)((double)(int64_t)(half_turns << 1) * 0x1.921fb54442d18p-63);
  return is_odd != (function == trig_sine && x < 0) ? -r : r;
}

SIMD_INLINE vf32 math_trig(vf32 x, enum trig function) {
  float lanes[SIMD_LANES];
  u32_store(lanes, f32_bits(x));
  for (int i = 0; i < SIMD_LANES; i++) {
    lanes[i] = fabsf(lanes[i]) > trig_common_limit ? reduce_large_angle(lanes[i], function) : 0;
  }
  return f32_select(f32_less(f32(trig_common_limit), f32_abs(x)),
                    sine_near_zero(f32_from_bits(u32_load(lanes))), math_trig_common(x, function));
}

static const struct lutra_accuracy sine_accuracy = {.ulps = 2.2f, .worst = {5734.97754f}};

SIMD_INLINE vf32 math_sine(vf32 x) { return math_trig(x, trig_sine); }

SIMD_INLINE vf32 math_sine_common(vf32 x) { return math_trig_common(x, trig_sine); }

static const struct lutra_accuracy cosine_accuracy = {.ulps = 2.2f, .worst = {33112.3867f}};

SIMD_INLINE vf32 math_cosine(vf32 x) { return math_trig(x, trig_cosine); }

SIMD_INLINE vf32 math_cosine_common(vf32 x) { return math_trig_common(x, trig_cosine); }
