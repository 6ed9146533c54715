// From blocks to fp32. The scales and the codes are first gathered, the codes a byte for each.
#pragma once

#include "microkernels/blocks/layout.h"

// The signed whole numbers that a scale multiplies.
SIMD_INLINE vu8 steps_of_codes(enum lutra_block_format format, vu8 codes) {
  static const int8_t doubled_fp4[] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
  if (format == lutra_block_format_q4_0) return (vu8)(codes - 8);
#if SIMD_LANES == 1
  // Through u8_shuffle16, gcc would vectorize the caller's loop, and make it a fifth slower.
  return (vu8)doubled_fp4[codes];
#else
  return u8_shuffle16(doubled_fp4, codes);
#endif
}

// Half of 2^(exponent - 127), as the values are doubled.
SIMD_INLINE vu32 scale_of_exponent(vu32 exponent) {
  return u32_select(i32_less((vi32)exponent, i32(2)), (exponent + 1u) << 21, (exponent - 1u) << 23);
}

SIMD_INLINE void scale_stride(size_t blocks, const uint8_t* steps, const float* scales,
                              float* output) {
  SIMD_UNROLLED
  for (size_t run = 0; run < stride_elements; run += SIMD_BLOCK) {
    vu32 wide[SIMD_BLOCK_VECTORS];
    block_load_i8(steps + run, wide);
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
      const size_t place = run + i * SIMD_LANES, block = place / LUTRA_BLOCK_ELEMENTS;
      if (block == 0 || block < blocks)
        u32_put(output + place, f32_bits(f32_from_i32((vi32)wide[i]) * scales[block]), false);
    }
  }
}

SIMD_INLINE void dequantize_blocks(enum lutra_block_format format, size_t count,
                                   const uint8_t* input, float* output) {
  _Alignas(64) uint8_t steps[(lutra_most_blocks + 1) * LUTRA_BLOCK_ELEMENTS];
  _Alignas(64) uint8_t stored_scales[lutra_most_blocks * sizeof(uint16_t)] = {0};
  _Alignas(64) float scales[lutra_most_blocks];
  const size_t scale_size = block_scale_size(format);
  for (size_t block = 0; block < count; block++, input += packed_block_size(format)) {
    uint8_t* own = steps + block * LUTRA_BLOCK_ELEMENTS;
    memcpy(stored_scales + block * scale_size, input, scale_size);
    if (format == lutra_block_format_q8_0) memcpy(own, input + scale_size, LUTRA_BLOCK_ELEMENTS);
    if (format != lutra_block_format_q8_0) unpack_block(input + scale_size, own);
  }
  // A stride may reach one block further.
  if (stride_blocks > 1) memset(steps + count * LUTRA_BLOCK_ELEMENTS, 0, LUTRA_BLOCK_ELEMENTS);
  for (size_t i = 0; format != lutra_block_format_q8_0 && i < count * LUTRA_BLOCK_ELEMENTS;
       i += SIMD_BLOCK)
    u8_store(steps + i, steps_of_codes(format, u8_load(steps + i)));
  for (size_t first = 0; first < count; first += SIMD_LANES) {
    const enum lutra_datatype type = scale_size == 1 ? lutra_datatype_quint8 : lutra_datatype_fp16;
    const vu32 lanes = lanes_load(type, stored_scales + first * scale_size, SIMD_LANES);
    u32_store(scales + first, scale_size == 1 ? scale_of_exponent(lanes) : lanes);
  }
  for (size_t first = 0; first < count; first += stride_blocks) {
    scale_stride(count - first, steps + first * LUTRA_BLOCK_ELEMENTS, scales + first,
                 output + first * LUTRA_BLOCK_ELEMENTS);
  }
}

BLOCK_KERNELS(dequantize)
