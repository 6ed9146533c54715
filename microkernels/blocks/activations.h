// Quantizes the input of a matrix product by blocks, with a scale in fp32.
#pragma once

#include "microkernels/blocks/quantize.h"

SIMD_SHARED void quantize_activations(size_t count, const float* input, int8_t* codes,
                                      float* scales) {
  _Alignas(64) float factors[lutra_most_blocks];
  for (size_t first = 0; first < count; first += SIMD_LANES) {
    const vi32 bits =
        largest_magnitudes(either_side, count - first, input + first * LUTRA_BLOCK_ELEMENTS);
    // Below this, the factor would overflow.
    const vf32 largest = f32_at_least(f32_from_bits((vu32)bits), f32(0x1p-120f));
    const vf32 scale = f32_select(i32_equal(bits, i32(0)), f32(0), f32_divide(largest, f32(127)));
    f32_store(lutra_datatype_fp32, scales + first,
              f32_select(are_finite(largest), scale, f32(NAN)));
    f32_store(lutra_datatype_fp32, factors + first, f32_divide(f32(127), largest));
  }
  for (size_t first = 0; first < count * LUTRA_BLOCK_ELEMENTS; first += SIMD_BLOCK) {
    vu32 steps[SIMD_BLOCK_VECTORS];
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
      // The last block stands in for any that a vector of codes has beyond it.
      const size_t place = first + i * SIMD_LANES;
      const size_t block = size_min(place / LUTRA_BLOCK_ELEMENTS, count - 1);
      const vf32 x = f32_load(lutra_datatype_fp32,
                              input + block * LUTRA_BLOCK_ELEMENTS + place % LUTRA_BLOCK_ELEMENTS);
      steps[i] = (vu32)f32_to_i32_unchecked(f32_multiply(x, f32(factors[block])));
    }
    u8_store(codes + first, (vu8)block_narrow_i8(steps, 0));
  }
}
