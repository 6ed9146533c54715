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

// In fp32 the steps are within 2^-14 of the true ones, as long as they are within the codes' range.
SIMD_INLINE vu32 steps_of_sums(enum lutra_finish how, const struct lutra_column_terms* terms,
                               size_t column, vi32 sums) {
  if (how == lutra_finish_codes_in_fixed_point) {
    return steps_in_fixed_point(sums, i32_load(terms->significands + column),
                                i32_load(terms->exponents + column));
  }
  const vf32 multipliers = f32_load(lutra_datatype_fp32, terms->multipliers + column);
  const vf32 steps = f32_at_most(f32_times_positive(f32_from_i32(sums), multipliers), f32(512));
  if (how == lutra_finish_codes) return (vu32)f32_to_i32_unchecked(steps);
  const vi32 fixed_point = f32_to_i32_unchecked(f32_times_positive(steps, f32(4096))) + 2048;
  if (!rarely(mask_any(i32_less((fixed_point + 1) & 4095, i32(3)))))
    return (vu32)(fixed_point >> 12);
  int32_t lanes[SIMD_LANES];
  i32_store(lanes, sums);
  round_in_double(terms->exact_multipliers + column, lanes);
  return u32_load(lanes);
}

SIMD_INLINE void finish_as_codes(enum lutra_finish how, enum lutra_datatype type,
                                 const struct lutra_finish_block* shared) {
  const struct lutra_finish_block block = *shared;
  const struct lutra_column_terms* terms = &block.column_terms;
  for (size_t row = 0; row < block.rows; row++) {
    const int32_t row_sum = terms_of_row(&block, row).sum;
    const char* sums = block.sums + row * block.sum_stride;
    char* output = block.output + row * block.output_stride;
    for (size_t first = 0; first < block.columns; first += SIMD_BLOCK) {
      vu32 steps[SIMD_BLOCK_VECTORS];
      SIMD_UNROLLED
      for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
        const size_t column = first + i * SIMD_LANES;
        const vu32 exact = at_zero_points(terms, column, u32_load(sums + column * 4), row_sum) +
                           u32_load(terms->bias + column * 4);
        steps[i] = steps_of_sums(how, terms, column, (vi32)exact);
      }
      const vu8 codes =
          clamp_codes_if_limited(block_narrow(steps, &terms->output, type), &terms->output, type);
      if (block.columns - first >= SIMD_BLOCK) {
        u8_store(output + first, codes);
      } else {
        u8_store_partial(output + first, codes, block.columns - first);
      }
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
