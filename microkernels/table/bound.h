// Bounds on a table's entries, from an fp32 function's values on both sides of each input.
#pragma once

#include "microkernels/loops/cursor.h"

// The steps at one end of the interval that a and b span, widened by the margin: at the upper end
// for a positive margin, and at the lower end for a negative one.
SIMD_INLINE vi32 code_bound(vf32 a, vf32 b, const struct lutra_kernel_params* params) {
  vf32 end = f32_select(params->margin > 0 ? f32_less(a, b) : f32_less(b, a), b, a);
  // Where the function's domain ends between the two, it may reach any value.
  const vmask is_a_nan = f32_is_nan(a), is_b_nan = f32_is_nan(b);
  end = f32_select(mask_or(is_a_nan, is_b_nan), f32(copysignf(INFINITY, params->margin)), end);
  end = f32_select(mask_and(is_a_nan, is_b_nan), a, end);
  return f32_to_i32(f32_fma(end, f32(1 / params->y.scale), f32(params->margin)));
}
