// Polynomials, and how they are evaluated.
#pragma once

#include "microkernels/math/accuracy.h"
#include "microkernels/simd/simd.h"

struct polynomial {
  int terms;
  float coefficients[12];
};

// factor P(k x), for two constant powers of two.
SIMD_INLINE vf32 evaluate_stretched(const struct polynomial* polynomial, vf32 x, float k,
                                    float factor) {
  SIMD_UNROLLED
  for (int i = 1; i < polynomial->terms; i++) factor *= k;
  vf32 sum = f32(polynomial->coefficients[polynomial->terms - 1] * factor);
  SIMD_UNROLLED
  for (int i = polynomial->terms - 2; i >= 0; i--) {
    factor /= k;
    sum = f32_fma(sum, x, f32(polynomial->coefficients[i] * factor));
  }
  return sum;
}

SIMD_INLINE vf32 evaluate(const struct polynomial* polynomial, vf32 x) {
  return evaluate_stretched(polynomial, x, 1, 1);
}
