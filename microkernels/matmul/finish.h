// From a block of sums to results. docs/matmul.md has the formulas.
#pragma once

#include "microkernels/matmul/code_results.h"
#include "microkernels/matmul/float_results.h"

SIMD_INLINE struct lutra_row_terms terms_of_row(const struct lutra_finish_block* block,
                                                size_t row) {
  return *(const struct lutra_row_terms*)(block->row_terms + row * block->row_terms_stride);
}

// The tiles subtract the center from each weight. This gives what its own zero point leaves. The
// parts may wrap, but the whole does not.
SIMD_INLINE vu32 at_zero_points(const struct lutra_column_terms* terms, size_t column, vu32 sums,
                                int32_t row_sum) {
  if (terms->zero_points == NULL) return sums;
  const vu32 zero_points = u32_load_u8(terms->zero_points + column);
  return sums + ((uint32_t)terms->center - zero_points) * (uint32_t)row_sum;
}

#if SIMD_HAS_FLOAT

SIMD_INLINE vf32 product_of(enum lutra_finish how, const struct lutra_column_terms* terms,
                            struct lutra_row_terms row, size_t column, vu32 sums) {
  if (how == lutra_finish_floats) return f32_from_bits(sums);
  const vu32 of_ones = u32_load(terms->sums + column * 4);
  if (how == lutra_finish_scaled_rows)
    return f32_fma(f32((float)-row.zero_point), f32_from_bits(of_ones), f32_from_bits(sums)) *
           row.scale;
  const vu32 exact =
      at_zero_points(terms, column, sums, row.sum) - of_ones * (uint32_t)row.zero_point;
  return f32_from_i32((vi32)exact) *
         (f32_load(lutra_datatype_fp32, terms->scales + column) * row.scale);
}

SIMD_INLINE void finish_vector(enum lutra_finish how, const struct lutra_column_terms* terms,
                               struct lutra_row_terms row, size_t column, size_t count,
                               const char* sums, char* output) {
  const vf32 product = product_of(how, terms, row, column, u32_load(sums + column * 4));
  const vf32 y = add_bias_and_clamp(terms, product, load_bias(terms, column, count));
  store_up_to(output + column * 4, f32_bits(y), count * 4);
}

SIMD_INLINE void finish_as_floats(enum lutra_finish how, const struct lutra_finish_block* shared) {
  // The compiler cannot tell that the stores leave the original alone.
  const struct lutra_finish_block block = *shared;
  for (size_t row = 0; row < block.rows; row++) {
    const struct lutra_row_terms terms =
        how == lutra_finish_floats ? (struct lutra_row_terms){0} : terms_of_row(&block, row);
    const char* sums = block.sums + row * block.sum_stride;
    char* output = block.output + row * block.output_stride;
    size_t column = 0;
    for (; block.columns - column >= SIMD_LANES; column += SIMD_LANES)
      finish_vector(how, &block.column_terms, terms, column, SIMD_LANES, sums, output);
    if (column != block.columns)
      finish_vector(how, &block.column_terms, terms, column, block.columns - column, sums, output);
  }
}

#endif

// Every row of `count` columns, which take this many of a block's vectors.
SIMD_INLINE void finish_code_columns(enum lutra_finish how, const struct lutra_finish_block* block,
                                     size_t first, size_t count, size_t vectors) {
  const struct lutra_column_terms* terms = &block->column_terms;
  struct code_columns columns[SIMD_BLOCK_VECTORS];
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++)
    columns[i] = load_code_columns(how, terms, first + i * SIMD_LANES);
  const char* sums = block->sums + first * 4;
  char* output = block->output + first;
  for (size_t row = 0; row < block->rows; row++) {
    vu32 steps[SIMD_BLOCK_VECTORS];
    SIMD_UNROLLED
    for (size_t i = 0; i < vectors; i++)
      steps[i] = u32_load(sums + row * block->sum_stride + i * sizeof(vu32)) + columns[i].bias;
    if (rarely(terms->zero_points != NULL)) {
      SIMD_UNROLLED
      for (size_t i = 0; i < vectors; i++)
        steps[i] = at_zero_points(terms, columns[i].first, steps[i], terms_of_row(block, row).sum);
    }
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
      steps[i] =
          i < vectors ? steps_of_sums(how, terms, &columns[i], (vi32)steps[i]) : steps[i - vectors];
    }
    const vu8 codes = codes_of_steps(terms, steps);
    if (count == SIMD_BLOCK) {
      u8_store(output + row * block->output_stride, codes);
    } else {
      u8_store_partial(output + row * block->output_stride, codes, count);
    }
  }
}

SIMD_INLINE void finish_as_codes(enum lutra_finish how, const struct lutra_finish_block* shared) {
  const struct lutra_finish_block block = *shared;
  for (size_t first = 0; first < block.columns; first += SIMD_BLOCK) {
    const size_t count = size_min(block.columns - first, SIMD_BLOCK);
    if (count <= SIMD_BLOCK / 2) {
      finish_code_columns(how, &block, first, count, divide_up(SIMD_BLOCK_VECTORS, 2));
    } else {
      finish_code_columns(how, &block, first, count, SIMD_BLOCK_VECTORS);
    }
  }
}

#define WITH_VARIANT_lutra_finish_fn(name, function, how) \
  static void name(const struct lutra_finish_block* block) { function(how, block); }
