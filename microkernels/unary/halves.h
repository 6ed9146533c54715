// The functions that are correctly rounded in fp16 or bf16, though they compute in fp32.
//
// The fp32 version of each rounds the wrong way for a few of the 65,536 inputs, whose true results
// are very near a tie. The coefficients here avoid that with no more instructions. Each set comes
// from a minimax fit, to which small random changes were made until every input rounded correctly.
// So a change to the steps of one of these functions needs a new search.
// //test:correct_rounding_test is the judge.
#pragma once

#include "microkernels/math/coefficients.h"

// These replace the fp32 polynomials of the same names, in the unit that includes this file.
static const struct polynomial half_log_polynomial = {
    8,
    {-0x1.ffffbap-2f, 0x1.555538p-2f, -0x1.00159p-2f, 0x1.99dd94p-3f, -0x1.4fe3dp-3f, 0x1.1e862p-3f,
     -0x1.3c8a66p-3f, 0x1.15218cp-3f}};
static const struct polynomial half_erf_polynomial = {
    9,
    {-0x1.06eba2p-3f, -0x1.45f2dep-1f, -0x1.a504bp-4f, 0x1.3a16a8p-6f, 0x1.131fc4p-13f,
     -0x1.923ep-10f, 0x1.e941bp-12f, -0x1.aa1a5ap-15f, 0x1.0f808ap-19f}};
static const struct polynomial half_cbrt_polynomial = {
    5, {0x1.555558p-1f, 0x1.1c7036p-1f, 0x1.f9572ap-2f, 0x1.d7ebc6p-2f, 0x1.b918b4p-2f}};
static const struct polynomial half_coth_polynomial = {2, {0x1.555eeep-2f, -0x1.6aa37ap-6f}};
#define log_polynomial half_log_polynomial
#define erf_polynomial half_erf_polynomial
#define cbrt_polynomial half_cbrt_polynomial
#define coth_polynomial half_coth_polynomial

#include "microkernels/math/activations.h"
#include "microkernels/math/roots.h"

// exp_of_remainder, with a small bias in place of the low part of ln 2.
SIMD_INLINE vf32 half_exp_of_remainder(vf32 x, vf32 n) {
  static const struct polynomial polynomial = {
      5, {0x1.ffffe6p-1f, 0x1.ffff3ep-2f, 0x1.5562d4p-3f, 0x1.57068cp-5f, 0x1.0ea7dcp-7f}};
  const vf32 r = f32_fma(n, f32(-ln2_high), x) - 0x1.950d1ap-25f;
  return f32_fma(evaluate(&polynomial, r), r, f32(1));
}

SIMD_INLINE vf32 half_exp_common(vf32 x) {
  const vf32 biased = f32_fma(x, f32(log2_e), f32(round_to_whole));
  return f32_scale_normal(half_exp_of_remainder(x, biased - round_to_whole), biased);
}

// No input beyond the limit is near a tie.
SIMD_INLINE vf32 half_exp(vf32 x) {
  return f32_select(f32_less(f32_abs(x), f32(exp_normal_limit)),
                    half_exp_common(clamp_magnitude(x, exp_normal_limit)), math_exp(x));
}

// gelu is max(x, 0) - a Phi(-a) for a = |x|. Unlike math_gelu, these two are accurate relative to
// the result, however small it is. Phi(-a) is factor P(a)^8, or for bf16's wider range factor
// P(a)^64. At 0 it is just below 1/2, which settles the tie that x / 2 is for a tiny x.
SIMD_INLINE vf32 gelu_by_squaring(vf32 x, vf32 a, const struct polynomial* polynomial,
                                  int squarings, float factor) {
  vf32 root = evaluate(polynomial, a);
  SIMD_UNROLLED
  for (int i = 1; i < squarings; i++) root *= root;
  return f32_fma(-(a * root), root * factor, f32_at_least(x, f32(-0.0f)));
}

// From 5.75 on, a Phi(-a) rounds to 0.
SIMD_INLINE vf32 fp16_gelu(vf32 x) {
  static const struct polynomial polynomial = {
      11,
      {0x1.e8b10ap-1f, -0x1.85ebbcp-4f, -0x1.103316p-5f, -0x1.7622f2p-11f, 0x1.9fca02p-10f,
       0x1.3be824p-16f, -0x1.c68098p-15f, 0x1.58a8fap-18f, 0x1.82826ap-23f, -0x1.a04e4ep-25f,
       0x1.0eeb9ap-29f}};
  return gelu_by_squaring(x, f32_at_most(f32_abs(x), f32(5.75f)), &polynomial, 3, 0x1.73a382p-1f);
}

// Here it does from 13.6 on, where computing it would give a subnormal number, which is slow on
// x86.
SIMD_INLINE vf32 bf16_gelu(vf32 x) {
  static const struct polynomial polynomial = {
      10,
      {0x1.f289bcp-1f, -0x1.8dc50ap-7f, -0x1.383ed2p-8f, -0x1.09375cp-11f, 0x1.c73ec2p-14f,
       -0x1.282e4ep-17f, 0x1.311974p-21f, -0x1.f0f5d2p-26f, 0x1.e22b2p-31f, -0x1.8231cap-37f}};
  const vf32 a = f32_select(f32_less(f32_abs(x), f32(13.6f)), f32_abs(x), f32(0));
  return gelu_by_squaring(x, a, &polynomial, 6, 0x1.602e5p+1f);
}
