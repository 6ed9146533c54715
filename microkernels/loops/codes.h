// Quantized lanes as real values.
#pragma once

#include "microkernels/loops/cursor.h"

SIMD_INLINE vf32 dequantize(vu32 code, const struct lutra_quantization_params* quantization) {
  return f32_from_steps((vi32)code - quantization->zero_point, f32(quantization->scale));
}
