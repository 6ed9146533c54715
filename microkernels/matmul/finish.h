// From a block of sums to results. docs/matmul.md has the formulas.
#pragma once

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

#define WITH_VARIANT_lutra_finish_fn(name, function, how) \
  static void name(const struct lutra_finish_block* block) { function(how, block); }

#endif

SIMD_COLD void round_in_double(const double* multipliers, int32_t sums[SIMD_LANES]) {
  for (size_t i = 0; i < SIMD_LANES; i++) sums[i] = steps_of_sum(sums[i], multipliers[i]);
}

// The first rounding takes ties upward, and the second away from zero. The exponents are from -31
// to 12.
SIMD_INLINE vu32 steps_in_fixed_point(vi32 sums, vi32 significands, vi32 exponents) {
  const vi32 left = i32_max(exponents, i32(0)), right = left - exponents;
  const vi32 limit = i32(INT32_MAX) >> left;
  const vu32 x = (vu32)i32_clamp(sums, ~limit, limit) << (vu32)left;
  // The product's low half is compared, since LLVM 20 for HVX would shift the whole product.
  const vi32 low = (vi32)(x * (vu32)significands ^ 0x80000000u);
  const vu32 doubled = 2u * (vu32)i32_multiply_high((vi32)x, significands);
  const vi32 once = (vi32)u32_add_one(u32_add_one(doubled, i32_less(i32(-(1 << 30) - 1), low)),
                                      i32_less(i32((1 << 30) - 1), low));
  const vi32 fraction = (vi32) ~(u32(UINT32_MAX) << (vu32)right);
  return u32_add_one((vu32)(once >> right),
                     i32_less((fraction >> 1) - (once >> 31), once & fraction));
}

// What a vector of columns needs, which stays in registers from row to row.
struct code_columns {
  size_t first;
  vu32 bias;
  vf32 multipliers;
  vi32 significands, exponents;
};

SIMD_INLINE struct code_columns load_code_columns(enum lutra_finish how,
                                                  const struct lutra_column_terms* terms,
                                                  size_t first) {
  struct code_columns columns = {.first = first, .bias = u32_load(terms->bias + first * 4)};
  if (how == lutra_finish_codes_in_fixed_point) {
    columns.significands = i32_load(terms->significands + first);
    columns.exponents = i32_load(terms->exponents + first);
  } else {
    columns.multipliers = f32_load(lutra_datatype_fp32, terms->multipliers + first);
  }
  return columns;
}

// In fp32 the steps are within 2^-14 of the true ones, as long as they are within the codes' range.
SIMD_INLINE vu32 steps_of_sums(enum lutra_finish how, const struct lutra_column_terms* terms,
                               const struct code_columns* columns, vi32 sums) {
  if (how == lutra_finish_codes_in_fixed_point)
    return steps_in_fixed_point(sums, columns->significands, columns->exponents);
  const vf32 steps =
      f32_at_most(f32_times_positive(f32_from_i32(sums), columns->multipliers), f32(512));
  if (how == lutra_finish_codes) return (vu32)f32_to_i32_unchecked(steps);
  const vi32 fixed_point = f32_to_i32_unchecked(f32_times_positive(steps, f32(4096))) + 2048;
  if (!rarely(mask_any(i32_less((fixed_point + 1) & 4095, i32(3)))))
    return (vu32)(fixed_point >> 12);
  int32_t lanes[SIMD_LANES];
  i32_store(lanes, sums);
  round_in_double(terms->exact_multipliers + columns->first, lanes);
  return u32_load(lanes);
}

// Every row of `count` columns, which take this many of a block's vectors.
SIMD_INLINE void finish_code_columns(enum lutra_finish how, enum lutra_datatype type,
                                     const struct lutra_finish_block* block, size_t first,
                                     size_t count, size_t vectors) {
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
    const vu8 codes =
        clamp_codes_if_limited(block_narrow(steps, &terms->output, type), &terms->output, type);
    if (count == SIMD_BLOCK) {
      u8_store(output + row * block->output_stride, codes);
    } else {
      u8_store_partial(output + row * block->output_stride, codes, count);
    }
  }
}

SIMD_INLINE void finish_as_codes(enum lutra_finish how, enum lutra_datatype type,
                                 const struct lutra_finish_block* shared) {
  const struct lutra_finish_block block = *shared;
  for (size_t first = 0; first < block.columns; first += SIMD_BLOCK) {
    const size_t count = size_min(block.columns - first, SIMD_BLOCK);
    if (count <= SIMD_BLOCK / 2) {
      finish_code_columns(how, type, &block, first, count, divide_up(SIMD_BLOCK_VECTORS, 2));
    } else {
      finish_code_columns(how, type, &block, first, count, SIMD_BLOCK_VECTORS);
    }
  }
}

SIMD_INLINE void finish_codes(enum lutra_datatype type, const struct lutra_finish_block* block) {
  finish_as_codes(lutra_finish_codes, type, block);
}

SIMD_INLINE void finish_codes_as_double(enum lutra_datatype type,
                                        const struct lutra_finish_block* block) {
  finish_as_codes(lutra_finish_codes_as_double, type, block);
}

SIMD_INLINE void finish_codes_in_fixed_point(enum lutra_datatype type,
                                             const struct lutra_finish_block* block) {
  finish_as_codes(lutra_finish_codes_in_fixed_point, type, block);
}

#define WITH_TYPES_lutra_finish_fn(name, function, types) \
  static void name(const struct lutra_finish_block* block) { function((types).y, block); }
