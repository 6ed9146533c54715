// From blocks to fp32. They are first decoded, and their scales found side by side.
#pragma once

#include "microkernels/blocks/decode.h"

enum { most_elements = lutra_most_blocks * LUTRA_BLOCK_ELEMENTS, most_groups = most_elements / 16 };

// One for each group. The arrays are padded to whole vectors.
SIMD_INLINE void find_factors(enum lutra_block_format format, size_t count, const uint16_t* halves,
                              const int8_t* multipliers, float factors[]) {
  const size_t groups = lutra_block_formats[format].elements / lutra_block_formats[format].group;
  _Alignas(64) float of_blocks[lutra_most_blocks];
  for (size_t i = 0; i < count; i += SIMD_LANES) {
    f32_store(lutra_datatype_fp32, (groups == 1 ? factors : of_blocks) + i,
              f32_load(block_float_datatype(format), halves + i));
  }
  for (size_t i = 0; groups != 1 && i < count * groups; i++)
    factors[i] = of_blocks[i / groups] * (float)multipliers[i];
}

SIMD_INLINE void dequantize_blocks(enum lutra_block_format format, size_t count,
                                   const uint8_t* input, float* output) {
  const struct lutra_block_format_row* row = &lutra_block_formats[format];
  _Alignas(64) uint8_t codes[most_elements + SIMD_BLOCK];
  _Alignas(64) uint16_t scale_halves[lutra_most_blocks] = {0},
                        offset_halves[lutra_most_blocks] = {0};
  int8_t scale_multipliers[most_groups], offset_multipliers[most_groups];
  _Alignas(64) float scales[most_groups], offsets[most_groups];
  decode_blocks(format, count, input,
                (struct lutra_block_parts){codes, scale_halves, offset_halves, scale_multipliers,
                                           offset_multipliers, 1});
  const size_t elements = count * row->elements;
  // The last vector may reach further.
  u8_store(codes + elements, u8(0));
  for (size_t i = 0; row->zero_point != 0 && i < elements; i += SIMD_BLOCK) {
    const vu8 stored = u8_load(codes + i);
    u8_store(codes + i,
             (vu8)((row->table ? u8_shuffle16(row->table, stored) : stored) - row->zero_point));
  }
  find_factors(format, count, scale_halves, scale_multipliers, scales);
  if (row->has_offsets) find_factors(format, count, offset_halves, offset_multipliers, offsets);
  const size_t span = size_max(row->group, SIMD_LANES);
  for (size_t first = 0; first < elements; first += span) {
    const size_t group = first / row->group;
    vf32 scale = f32(scales[group]);
    // A vector may hold two groups. No format with such short ones has offsets.
    if (span != row->group)
      scale = f32_select(mask_first(row->group), scale, f32(scales[group + 1]));
    SIMD_UNROLLED
    for (size_t i = 0; i < span; i += SIMD_LANES) {
      vf32 y = f32_multiply(f32_from_i32((vi32)u32_load_i8(codes + first + i)), scale);
      if (row->has_offsets) y = f32_add(y, f32(offsets[group]));
      u32_put(output + first + i, f32_bits(y), false);
    }
  }
}
