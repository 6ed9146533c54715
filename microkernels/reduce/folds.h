// The kernels of the extremes and of the integer sums.
#pragma once

#include "microkernels/reduce/fast_extremes.h"

#define FOLD_ROWS(name, kind, size)                                        \
  SIMD_SHARED void name##_rows(const struct lutra_reduce_rows* rows,       \
                               const struct lutra_reduce_params* params) { \
    fold_rows(kind, size, rows, params);                                   \
  }

#define FOLD_KERNELS(name, kind, size)                                     \
  FOLD_ROWS(name, kind, size)                                              \
  SIMD_SHARED void name##_band(const struct lutra_reduce_band* band,       \
                               const struct lutra_reduce_params* params) { \
    fold_band(kind, size, false, band, params);                            \
  }

FOLD_KERNELS(sum_int32, fold_sum, 4)
FOLD_KERNELS(sum_int64, fold_sum, 8)
FOLD_KERNELS(sum_squared_int32, fold_sum_squared, 4)
FOLD_KERNELS(sum_squared_int64, fold_sum_squared, 8)
FOLD_ROWS(sum_bits8, fold_byte_sum, 1)
FOLD_ROWS(sum_squared_bits8, fold_byte_sum_squared, 1)
FOLD_KERNELS(extreme_truth_bits8, fold_byte_extreme, 1)
FOLD_KERNELS(extreme_integer_bits8, fold_integer_extreme, 1)
FOLD_KERNELS(extreme_integer_bits16, fold_integer_extreme, 2)
FOLD_KERNELS(extreme_integer_bits32, fold_integer_extreme, 4)
FOLD_KERNELS(extreme_integer_bits64, fold_integer_extreme, 8)
FOLD_KERNELS(extreme_float_bits16, fold_float_extreme, 2)
FOLD_KERNELS(extreme_float_bits32, fold_float_extreme, 4)

// fp32 takes the fast path first, and seldom needs an exact pass after it.
SIMD_SHARED void extreme_fp32_rows(const struct lutra_reduce_rows* rows,
                                   const struct lutra_reduce_params* params) {
  if (!try_fast_rows(rows, params)) extreme_float_bits32_rows(rows, params);
}

SIMD_SHARED void extreme_fp32_band(const struct lutra_reduce_band* band,
                                   const struct lutra_reduce_params* params) {
  if (!try_fast_band(band, params)) extreme_float_bits32_band(band, params);
}
