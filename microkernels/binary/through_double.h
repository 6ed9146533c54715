// The 8-bit binary operators in double, for the scales that fp32 has too little range or precision
// for.
#pragma once

#include "microkernels/loops/cursor.h"

// One lane wide.
SIMD_INLINE vi32 through_double(vu32 a, vu32 b, const struct lutra_kernel_params* params) {
  const double real = params->real(((vi32)a - params->a.zero_point) * (double)params->a.scale,
                                   ((vi32)b - params->b.zero_point) * (double)params->b.scale);
  return isnan(real) ? 0 : (vi32)rint(fmin(fmax(real / params->y.scale, -256), 256));
}
