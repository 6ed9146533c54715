// From logits to their weights.
#pragma once

#include "microkernels/math/exp.h"
#include "microkernels/softmax/kernels.h"

// On Zen 1, six chains of multiply-adds ran 7% faster than four. 16 registers hold no more.
enum { exp_unroll = SIMD_LANES == 1 ? 1 : 6 };

// Keeps gcc from finishing one vector before it starts the next, to save registers.
SIMD_INLINE void scheduling_barrier(void) {
  if (SIMD_LANES > 1) __asm__ volatile("");
}

struct window_lanes {
  vf32 offset, bias, lowest;
  vi32 highest;
};

SIMD_INLINE struct window_lanes spread_window(const struct lutra_softmax_window* window) {
  return (struct window_lanes){f32(window->offset), f32(round_to_whole + window->exponent),
                               f32(window->lowest), (vi32)f32_bits(f32(window->highest))};
}

// The window's power of two goes straight into the exponent, so nothing is rounded to make room.
// One part of ln 2 is enough: the rest would stretch all logits by 3e-9, which is at most 4 ULP
// between any two that have a normal result.
SIMD_INLINE void weigh(const struct window_lanes* window, size_t vectors, vf32 x[]) {
  const float* coefficients = exp_polynomial.coefficients;
  const int degree = exp_polynomial.terms;
  vf32 biased[exp_unroll], sum[exp_unroll];
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++) {
    // An integer minimum can take other ports. It turns a positive NaN into an infinite weight.
    const vi32 bits = (vi32)f32_bits(f32_at_least(x[i], window->lowest));
    x[i] = f32_from_bits((vu32)i32_min(bits, window->highest));
    biased[i] = f32_fma(x[i], f32(log2_e), window->bias);
  }
  scheduling_barrier();
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++) {
    x[i] = f32_fma(biased[i] - window->bias, f32(-ln2_high), x[i]);
    sum[i] = f32(coefficients[degree - 1]);
  }
  SIMD_UNROLLED
  for (int power = degree - 1; power >= 0; power--) {
    scheduling_barrier();
    SIMD_UNROLLED
    for (size_t i = 0; i < vectors; i++)
      sum[i] = f32_fma(sum[i], x[i], f32(power == 0 ? 1 : coefficients[power - 1]));
  }
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++) x[i] = sum[i] * power_of_two(biased[i]);
}
