// Widens weights and activations to pairs of int16, whose products are exact on any input.
//
// A lane holds a pair as the number low + 65536 * high while it is computed with. One 32-bit
// addition or shift so serves both halves.
#pragma once

#include "microkernels/matmul/codes.h"

#define EACH_HALF(half) (0x00010001u * (uint32_t)(half))

// From that number to two int16.
SIMD_INLINE vu32 separate_halves(vu32 pair) { return (pair + 0x8000u) ^ 0x8000u; }

// In both halves, for a vector of columns.
SIMD_INLINE vu32 load_pair_zero_points(const struct lutra_code_terms* terms, size_t column) {
  if (terms->zero_points == NULL) return u32(EACH_HALF(terms->center));
  const vu32 zero_points = u32_load_u8(terms->zero_points + column);
  return zero_points | zero_points << 16;
}

// The first or the second half of a step.
SIMD_INLINE vu32 pair_of_step(vu32 codes, size_t half) {
  return (move_bits(codes, 16 * half, 0) & 0xFFu) |
         (move_bits(codes, 16 * half + 8, 16) & 0xFF0000u);
}

SIMD_SHARED void pair_weights(const struct lutra_strip* shared, char* panels) {
  const struct lutra_strip strip = *shared;
  for (size_t v = 0; v < strip.panels * panel_vectors; v++) {
    const vu32 zero_points = load_pair_zero_points(&strip.terms, v * SIMD_LANES);
    const char* line = strip.lines + vector_offset(v, 4, strip.panel_stride);
    char* pairs =
        panels + vector_offset(v, 4, (ptrdiff_t)(strip.depth / 2 * lutra_panel_line_size));
    for (size_t k = 0; k < strip.depth; k += 4, line += lutra_panel_line_size) {
      const vu32 codes = u32_load(line);
      SIMD_UNROLLED
      for (size_t half = 0; half < 2; half++, pairs += lutra_panel_line_size)
        u32_store(pairs, separate_halves(pair_of_step(codes, half) - zero_points));
    }
  }
}

enum { pair_vector_codes = 2 * SIMD_LANES };

// Each is 128 more than its signed code. `flip` is as in lutra_grouping.
SIMD_INLINE vu32 load_raised_pairs(const char* codes, uint8_t flip) {
  return u32_load_byte_pairs(codes) ^ EACH_HALF(flip ^ 0x80);
}

SIMD_INLINE void pair_row(uint8_t flip, int32_t zero_point, size_t count, const char* codes,
                          char* pairs) {
  int16_t* steps = (int16_t*)pairs;
  if (count % lutra_pair_unit_depth != 0)
    memset(steps + count - count % lutra_pair_unit_depth, 0, lutra_pair_unit_depth * sizeof *steps);
  if (SIMD_LANES == 1 || count < pair_vector_codes) {
    for (size_t i = 0; i < count; i++) {
      const int16_t step = (int16_t)((int8_t)(codes[i] ^ flip) - zero_point);
      memcpy(steps + i, &step, sizeof step);
    }
    return;
  }
  for (size_t next = 0; next < count; next += pair_vector_codes) {
    // The last vector may overlap the one before.
    const size_t first = size_min(next, count - pair_vector_codes);
    u32_store(steps + first, separate_halves(load_raised_pairs(codes + first, flip) -
                                             EACH_HALF(zero_point + 128)));
  }
}

SIMD_SHARED void pair_activations(const struct lutra_grouping* grouping,
                                  const struct lutra_code_rows* shared) {
  const uint8_t flip = grouping->flip;
  const struct lutra_code_rows rows = *shared;
  for (size_t row = 0; row < rows.rows; row++) {
    pair_row(flip, rows.zero_point, rows.count, rows.codes + row * rows.code_stride,
             rows.groups + row * rows.group_stride);
  }
}
