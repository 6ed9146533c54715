// Quantize and dequantize where operand b is each element's struct lutra_channel.
#pragma once

#include "microkernels/loops/block.h"

// The loop hands over the struct's two words as b and c.
SIMD_INLINE vi32 channel_zero_point(vu32 c) { return (vi32)(c & 0xFFu); }

// From the datatype's lowest code, which params->y has as its zero point.
SIMD_INLINE vi32 channel_code(vf32 steps, vu32 c) {
  const vi32 zero_point = channel_zero_point(c);
  const vi32 min = (vi32)(c >> 8 & 0xFFu) - zero_point, max = (vi32)(c >> 16 & 0xFFu) - zero_point;
  return i32_clamp(f32_to_i32(steps), min, max) + zero_point;
}

SIMD_INLINE vi32 channel_quantize_reciprocal(vf32 x, vf32 inverse_scale, vu32 c) {
  return channel_code(f32_times_positive(x, inverse_scale), c);
}

SIMD_INLINE vf32 channel_real(vu32 code, vu32 b, vu32 c, enum lutra_datatype type) {
  const vi32 steps = (vi32)code - lowest_code(type) - channel_zero_point(c);
  return f32_from_steps(steps, f32_from_bits(b));
}
