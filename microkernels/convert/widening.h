// Dequantizes bytes, for an ISA that has a shorter way from a block of them to floats.
#pragma once

#include "microkernels/loops/cursor.h"

SIMD_INLINE void dequantize_block(const char* codes, vu32 y[], struct map_types types,
                                  const struct lutra_kernel_params* params) {
  vf32 steps[SIMD_BLOCK_VECTORS];
  vu32 values[SIMD_BLOCK_VECTORS];
  block_steps(u8_load(codes), params->a.zero_point, types.a == lutra_datatype_quint8, steps);
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) values[i] = f32_bits(steps[i] * params->a.scale);
  block_store(types.y, y, values, NULL);
}
