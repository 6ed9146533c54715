// The last steps from a layer's int32 sums to its codes. docs/matmul.md has the formulas.
#pragma once

#include "microkernels/loops/block.h"
#include "microkernels/matmul/kernels.h"
#include "microkernels/simd/interleave.h"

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
SIMD_INLINE vf32 approximate_steps(vi32 sums, vf32 multipliers) {
  return f32_at_most(f32_times_positive(f32_from_i32(sums), multipliers), f32(512));
}

// Where floats are computed in integers, a copy for each vector of each tile would be too long.
#if SIMD_HAS_FLOAT
SIMD_INLINE
#else
SIMD_SHARED
#endif
vi32 nearest_steps(vi32 sums, vf32 multipliers) {
  return f32_to_i32_unchecked(approximate_steps(sums, multipliers));
}

SIMD_INLINE vu32 steps_of_sums(enum lutra_finish how, const struct lutra_column_terms* terms,
                               const struct code_columns* columns, vi32 sums) {
  if (how == lutra_finish_codes_in_fixed_point)
    return steps_in_fixed_point(sums, columns->significands, columns->exponents);
  if (how == lutra_finish_codes) return (vu32)nearest_steps(sums, columns->multipliers);
  const vf32 steps = approximate_steps(sums, columns->multipliers);
  const vi32 fixed_point = f32_to_i32_unchecked(f32_times_positive(steps, f32(4096))) + 2048;
  if (!rarely(mask_any(i32_less((fixed_point + 1) & 4095, i32(3)))))
    return (vu32)(fixed_point >> 12);
  int32_t lanes[SIMD_LANES];
  i32_store(lanes, sums);
  round_in_double(terms->exact_multipliers + columns->first, lanes);
  return u32_load(lanes);
}

// Stores the `width` bytes of x from byte `first` on, or only `count` of them if that is less. The
// first two are constants.
SIMD_INLINE void store_codes(char* address, vu8 x, size_t first, size_t width, size_t count) {
#if SIMD_LANES > 1
  if (count < width) {
    if (first == 0) u8_store_partial(address, x, count);
    if (first != 0) u8_store_piece(address, x, first, count);
    return;
  }
#endif
  memcpy(address, (const char*)&x + first, width);
}

SIMD_INLINE vu8 codes_of_steps(const struct lutra_column_terms* terms,
                               const vu32 steps[SIMD_BLOCK_VECTORS]) {
  const vu8 codes = block_narrow(steps, &terms->output, lutra_datatype_qint8);
  if (!rarely(terms->is_limited_or_flipped)) return codes;
  return clamp_codes(codes, &terms->output, lutra_datatype_qint8) ^ terms->flip;
}
