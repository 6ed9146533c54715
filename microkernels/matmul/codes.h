// Reads a panel's codes, and the terms that give them their values.
#pragma once

#include "microkernels/matmul/tiling.h"

enum {
  // Sums of 16 bits hold one run, of small weights or of one digit of the activations.
  most_digits = SIMD_DOT_IN_HALVES ? 2 : 1,
  // The low digits of this many codes are followed by their high digits.
  digit_run = 16,
};

#define EACH_BYTE(byte) (0x01010101u * (byte))

// A unit is the steps whose codes are unpacked together: 16 values of k, or with 5 bits a whole
// run.
SIMD_INLINE size_t unit_steps(enum lutra_storage storage) {
  return storage == lutra_storage_5_bits ? 8 : 4;
}

SIMD_INLINE size_t unit_size(enum lutra_storage storage) {
  return unit_steps(storage) * stored_bits(storage) / 8 * lutra_panel_line_size;
}

// Moves each byte's bits from one place to another. Those that cross into a neighbour are garbage.
SIMD_INLINE vu32 move_bits(vu32 x, size_t from, size_t to) {
  return from > to ? x >> (from - to) : x << (to - from);
}

// A step of the unit that starts at this vector, with a byte for each code.
SIMD_INLINE vu32 load_step(enum lutra_storage storage, const char* unit, size_t step,
                           const uint8_t* table) {
  if (stored_bits(storage) == 8) return u32_load(unit + step * lutra_panel_line_size);
  const vu32 low =
      u32_load(unit + step / 2 * lutra_panel_line_size) >> step % 2 * 4 & EACH_BYTE(0x0F);
  if (storage >= lutra_storage_table) return u32_shuffle16(table, low);
  const size_t high_bits = stored_bits(storage) - 4;
  if (high_bits == 0) return low;
  const vu32 high = u32_load(unit + unit_steps(storage) / 2 * lutra_panel_line_size);
  return low | (move_bits(high, step * high_bits, 4) & EACH_BYTE(high_bits == 1 ? 0x10 : 0x30));
}

// Where a tile is in the arrays of lutra_code_terms, as indices.
struct term_cursor {
  size_t of_block, of_group, of_zero_point, left_in_block;
  // From one block or group to the next.
  size_t pitch;
};

SIMD_INLINE struct term_cursor start_terms(const struct lutra_strip* strip) {
  const struct lutra_code_terms* terms = &strip->terms;
  const size_t pitch = strip->panels * lutra_panel_columns, k = strip->first_k;
  if (k == 0) return (struct term_cursor){0, 0, 0, terms->block, pitch};
  const size_t block = k / terms->block;
  return (struct term_cursor){block * pitch, k / terms->group * pitch,
                              block * terms->zero_point_pitch, terms->block - k % terms->block,
                              pitch};
}

SIMD_INLINE void next_group(struct term_cursor* cursor, const struct lutra_code_terms* terms,
                            size_t group) {
  cursor->of_group += cursor->pitch;
  cursor->left_in_block -= group;
  if (cursor->left_in_block != 0) return;
  cursor->of_block += cursor->pitch;
  cursor->of_zero_point += terms->zero_point_pitch;
  cursor->left_in_block = terms->block;
}

// The next strip's terms follow this one's.
SIMD_INLINE void prefetch_terms(const char* terms, size_t size) {
  enum { distance = 2048 };
  SIMD_UNROLLED
  for (size_t offset = 0; offset < size; offset += 64)
    __builtin_prefetch(terms + distance + offset);
}

SIMD_INLINE void load_floats(enum lutra_datatype type, const char* floats, size_t first,
                             size_t vectors, vf32 values[]) {
  prefetch_terms(floats + first * size_of(type), vectors * SIMD_LANES * size_of(type));
  SIMD_UNROLLED
  for (size_t v = 0; v < vectors; v++)
    values[v] = f32_load(type, floats + (first + v * SIMD_LANES) * size_of(type));
}

// The scales or the offsets of this group, from `column` on.
SIMD_INLINE void load_terms(struct lutra_block_terms array, enum lutra_datatype type,
                            const struct term_cursor* cursor, size_t column, size_t vectors,
                            vf32 values[]) {
  const size_t first = cursor->of_block + column;
  if (type == lutra_datatype_fp16) {
    load_floats(lutra_datatype_fp16, array.floats, first, vectors, values);
  } else if (type == lutra_datatype_bf16) {
    load_floats(lutra_datatype_bf16, array.floats, first, vectors, values);
  } else {
    load_floats(lutra_datatype_fp32, array.floats, first, vectors, values);
  }
  if (array.multipliers == NULL) return;
  const int8_t* multipliers = array.multipliers + cursor->of_group + column;
  prefetch_terms((const char*)multipliers, vectors * SIMD_LANES);
  SIMD_UNROLLED
  for (size_t v = 0; v < vectors; v++)
    values[v] =
        f32_multiply(values[v], f32_from_i32((vi32)u32_load_i8(multipliers + v * SIMD_LANES)));
}

SIMD_INLINE vi32 load_zero_points(const struct lutra_code_terms* terms,
                                  const struct term_cursor* cursor, size_t column) {
  return (vi32)u32_load_u8(terms->zero_points + cursor->of_zero_point + column);
}
