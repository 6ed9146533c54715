// Requantize and leaky_relu in double, as their tables are defined. It serves a call that has too
// few elements to repay a table.
#pragma once

#include "microkernels/loops/cursor.h"

#if SIMD_LANES == 1
typedef double vf64;
#define CONVERTED(x, type) ((type)(x))
#else
typedef double vf64 __attribute__((vector_size(2 * SIMD_BYTES)));
#define CONVERTED(x, type) __builtin_convertvector(x, type)
#endif

// `factor` is the slope below zero.
SIMD_INLINE vi32 bent_line(vi32 code, const struct lutra_kernel_params* params) {
  // Adding this rounds a double to a whole number. One that is too large for that saturates anyway.
  const double whole = 0x1.8p52;
  const vi32 steps = code - params->a.zero_point;
  const vf32 slope = f32_select(i32_less(steps, i32(0)), f32(params->factor), f32(1));
  const vf64 real = CONVERTED(steps, vf64) * (double)params->a.scale * CONVERTED(slope, vf64);
  return f32_to_i32(CONVERTED(real / (double)params->y.scale + whole - whole, vf32));
}
