// The 8-bit binary operators in double, for the scales that fp32 has too little range or precision
// for.
#pragma once

#include "microkernels/block.h"

SIMD_INLINE double binary_in_double(enum lutra_binary_operator type, double a, double b) {
  switch (type) {
    case lutra_binary_add:
      return a + b;
    case lutra_binary_subtract:
      return a - b;
    case lutra_binary_multiply:
      return a * b;
    case lutra_binary_divide:
      return a / b;
    case lutra_binary_maximum:
      return a > b ? a : b;
    case lutra_binary_minimum:
      return a < b ? a : b;
    case lutra_binary_copysign:
      return copysign(a, b);
    case lutra_binary_squared_difference:
      return (a - b) * (a - b);
    case lutra_binary_prelu:
      return a < 0 ? a * b : a;
    case lutra_binary_modulus:
      return fmod(a, b);
    case lutra_binary_atan2:
      return atan2(a, b);
    default:
      return pow(a, b);
  }
}

// One lane wide.
SIMD_INLINE vi32 through_double(vu32 a, vu32 b, const struct lutra_kernel_params* params) {
  const double real = binary_in_double(params->operation,
                                       ((vi32)a - params->a.zero_point) * (double)params->a.scale,
                                       ((vi32)b - params->b.zero_point) * (double)params->b.scale);
  return isnan(real) ? 0 : (vi32)rint(fmin(fmax(real / params->y.scale, -256), 256));
}
