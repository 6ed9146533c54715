// Quantizes one row while it finds the range of a later one, so that arithmetic and loads overlap.
#pragma once

#include "microkernels/loops/cursor.h"
#include "microkernels/range/range.h"

SIMD_INLINE void quantize_row_block(struct map_types types, const struct lutra_row_pair* pair,
                                    size_t first, vf32 inverse_scale, struct reach* reach) {
  vu32 block[SIMD_BLOCK_VECTORS];
  block_load(types.a, pair->later + first * size_of(types.a), block);
  *reach = join_reaches(*reach, reach_of_block(block, 0));
  block_load(types.a, pair->input + first * size_of(types.a), block);
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    block[i] =
        (vu32)f32_to_i32_unchecked(f32_times_positive(f32_from_bits(block[i]), inverse_scale));
  block_store(types.y, pair->output + first, block, &pair->quantization);
}

SIMD_INLINE struct lutra_reach quantize_row(struct map_types types,
                                            const struct lutra_row_pair* shared) {
  // The compiler cannot tell that the stores leave the original alone.
  const struct lutra_row_pair pair = *shared;
  const vf32 inverse_scale = f32(pair.inverse_scale);
  struct reach reach = {i32(0), u32(0)};
  // The last block overlaps the one before.
  const size_t last = pair.length - SIMD_BLOCK;
  for (size_t first = 0; first < last; first += SIMD_BLOCK)
    quantize_row_block(types, &pair, first, inverse_scale, &reach);
  quantize_row_block(types, &pair, last, inverse_scale, &reach);
  return (struct lutra_reach){greatest_of(reach.as_unsigned ^ F32_SIGN, 0),
                              greatest_of((vu32)reach.as_signed, 0)};
}

#define WITH_TYPES_lutra_quantize_row_fn(name, function, types)       \
  static struct lutra_reach name(const struct lutra_row_pair* pair) { \
    return function(types, pair);                                     \
  }
