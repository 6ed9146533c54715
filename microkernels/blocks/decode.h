// Takes GGUF's blocks apart, into the codes, floats and multipliers of formats.h.
#pragma once

#include "microkernels/blocks/layout.h"

enum { piece_size = sizeof(half_block) };

SIMD_INLINE half_block load_piece(const uint8_t* bytes) {
  half_block piece;
  memcpy(&piece, bytes, sizeof piece);
  return piece;
}

SIMD_INLINE void store_piece(uint8_t* bytes, half_block piece) {
  memcpy(bytes, &piece, sizeof piece);
}

SIMD_INLINE uint64_t in_each_byte(uint8_t byte) { return UINT64_C(0x0101010101010101) * byte; }

// Of each of 16 bytes, `count` bits from `first` up.
SIMD_INLINE half_block bit_fields(const uint8_t* bytes, size_t first, size_t count) {
  return load_piece(bytes) >> first & in_each_byte((uint8_t)((1 << count) - 1));
}

// A byte of 0 or 1 for each bit of two bytes.
SIMD_INLINE half_block spread_bits(const uint8_t* bytes) {
  const half_block own_bits =
      (half_block){in_each_byte(bytes[0]), in_each_byte(bytes[1])} & UINT64_C(0x8040201008040201);
  return (own_bits + in_each_byte(0x7F)) >> 7 & in_each_byte(1);
}

SIMD_INLINE uint16_t load_half(const uint8_t* bytes) {
  return (uint16_t)(bytes[0] | bytes[1] << 8);
}

// Piece i of a block's codes, which are its elements from 16 i on.
SIMD_INLINE half_block decode_piece(enum lutra_block_format format, const uint8_t* block,
                                    size_t i) {
  const struct lutra_block_format_row* row = &lutra_block_formats[format];
  // In all but Q6_K, the low bits end the block.
  const uint8_t* low = block + row->size - row->elements * size_min(row->bits, 4) / 8;
  switch (format) {
    case lutra_block_format_q8_0:
      return load_piece(block + 2 + i * piece_size) ^ in_each_byte(0x80);
    case lutra_block_format_q5_0:
    case lutra_block_format_q5_1:
      return bit_fields(low, 4 * i, 4) | spread_bits(low - 4 + 2 * i) << 4;
    case lutra_block_format_q4_k:
      return bit_fields(low + i / 4 * 32 + i % 2 * piece_size, i / 2 % 2 * 4, 4);
    case lutra_block_format_q5_k:
      return bit_fields(low + i / 4 * 32 + i % 2 * piece_size, i / 2 % 2 * 4, 4) |
             bit_fields(low - 32 + i % 2 * piece_size, i / 2, 1) << 4;
    case lutra_block_format_q6_k:
      return bit_fields(block + i / 8 * 64 + i % 4 * piece_size, i / 4 % 2 * 4, 4) |
             bit_fields(block + 128 + i / 8 * 32 + i % 2 * piece_size, i / 2 % 4 * 2, 2) << 4;
    default:
      return bit_fields(low + i / 2 * piece_size, i % 2 * 4, 4);
  }
}

// Q4_K and Q5_K keep eight scales and eight minimums of 6 bits in 12 bytes. `which` is 0 or 1.
SIMD_INLINE int8_t six_bit_multiplier(const uint8_t* packed, size_t group, size_t which) {
  const uint8_t own = packed[4 * which + group % 4];
  if (group < 4) return (int8_t)(own & 63);
  return (int8_t)((packed[4 + group] >> 4 * which & 15) | own >> 6 << 4);
}

SIMD_INLINE int8_t scale_multiplier(enum lutra_block_format format, const uint8_t* block,
                                    size_t group) {
  if (format == lutra_block_format_q6_k) return (int8_t)block[192 + group];
  if (format != lutra_block_format_iq4_xs) return six_bit_multiplier(block + 4, group, 0);
  const int low = block[4 + group / 2] >> group % 2 * 4 & 15;
  return (int8_t)((low | (load_half(block + 2) >> 2 * group & 3) << 4) - 32);
}

SIMD_INLINE uint16_t block_scale(enum lutra_block_format format, const uint8_t* block) {
  if (format != lutra_block_format_mxfp4)
    return load_half(block + (format == lutra_block_format_q6_k ? 208 : 0));
  // Half of 2^(exponent - 127), as the values are doubled.
  return (uint16_t)(block[0] < 2 ? 0x20 << block[0] : (block[0] - 1) << 7);
}

SIMD_INLINE void decode_blocks(enum lutra_block_format format, size_t count, const uint8_t* blocks,
                               struct lutra_block_parts parts) {
  const struct lutra_block_format_row* row = &lutra_block_formats[format];
  const size_t groups = row->elements / row->group;
  for (size_t i = 0; i < count; i++, blocks += row->size) {
    SIMD_UNROLLED
    for (size_t piece = 0; piece < row->elements / piece_size; piece++) {
      store_piece(parts.codes + i * row->elements + piece * piece_size,
                  decode_piece(format, blocks, piece));
    }
    parts.scales[i * parts.stride] = block_scale(format, blocks);
    // The K formats subtract their minimums.
    if (row->has_offsets)
      parts.offsets[i * parts.stride] =
          load_half(blocks + 2) ^ (has_multipliers(format) ? 0x8000 : 0);
    if (!has_multipliers(format)) continue;
    SIMD_UNROLLED
    for (size_t group = 0; group < groups; group++) {
      const size_t place = (i * groups + group) * parts.stride;
      parts.scale_multipliers[place] = scale_multiplier(format, blocks, group);
      if (row->has_offsets)
        parts.offset_multipliers[place] = six_bit_multiplier(blocks + 4, group, 1);
    }
  }
}

#define WITH_VARIANT_lutra_decode_blocks_fn(name, function, format)                           \
  static void name(size_t count, const void* blocks, const struct lutra_block_parts* parts) { \
    function(format, count, blocks, *parts);                                                  \
  }
