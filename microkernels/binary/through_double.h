// The 8-bit binary operators in double, for the scales that fp32 has too little range or precision
// for.
#pragma once

#include "microkernels/loops/cursor.h"

SIMD_INLINE double real_of_code(vu32 code, const struct lutra_quantization_params* quantization,
                                bool rounds) {
  const double exact = ((vi32)code - quantization->zero_point) * (double)quantization->scale;
  return rounds ? (float)exact : exact;
}

// One lane wide.
SIMD_INLINE vi32 through_double(vu32 a, vu32 b, const struct lutra_kernel_params* params) {
  const double real = params->real.function(real_of_code(a, &params->a, params->real.jumps),
                                            real_of_code(b, &params->b, params->real.jumps));
  return isnan(real) ? 0 : (vi32)rint(fmin(fmax(real / params->y.scale, -256), 256));
}
