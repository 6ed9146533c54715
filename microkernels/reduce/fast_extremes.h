// The max and min of fp32 by f32_fast_extreme. Each function returns false if an exact fold must
// do the work again. gcc allocates the loops' registers well only in functions of their own.
#pragma once

#include "microkernels/reduce/fold_loops.h"
#include "microkernels/reduce/short_rows.h"

#ifdef SIMD_HAS_QUADS

struct fast_lines {
  struct fold fold;
  // Known at compile time.
  size_t rows;
  size_t offsets[lutra_usual_band_rows];
};

SIMD_INLINE void fast_line(const struct lutra_reduce_band* band, struct strip strip,
                           void* context) {
  struct fast_lines* lines = context;
  struct fold* fold = &lines->fold;
  vsized y[line_vectors];
  SIMD_UNROLLED
  for (size_t row = 0; row < lines->rows; row++) {
    SIMD_UNROLLED
    for (size_t i = 0; i < line_vectors; i += 2) {
      const char* input = opaque_address(strip.input + lines->offsets[row]) + i * SIMD_BYTES;
      const vsized a = fold_load(fold, input), b = fold_load(fold, input + SIMD_BYTES);
      // The first row's NaN is kept, and is seen when it meets the state.
      if (row != 0) fold_check_inputs(fold, a, b);
      y[i] = row == 0 ? a : fast_extreme(fold, y[i], a);
      y[i + 1] = row == 0 ? b : fast_extreme(fold, y[i + 1], b);
    }
  }
  if (band->resumed != 0) {
    SIMD_UNROLLED
    for (size_t i = 0; i < line_vectors; i++) {
      if (i % 2 == 0) fold_check_inputs(fold, y[i], y[i + 1]);
      y[i] = fast_extreme(fold, i32_load(strip.state + i * SIMD_BYTES), y[i]);
    }
  }
  SIMD_UNROLLED
  for (size_t i = 0; i < line_vectors; i++) {
    fold_check_result(fold, y[i]);
    i32_store(strip.output + i * SIMD_BYTES, y[i]);
  }
}

SIMD_INLINE bool max_lines(size_t rows, const struct lutra_reduce_band* band,
                           const struct lutra_reduce_params* params) {
  struct fast_lines lines = {.fold = fold_begin(fold_fast_max, 4, params), .rows = rows};
  SIMD_UNROLLED
  for (size_t i = 1; i < rows; i++) lines.offsets[i] = band->offsets[i] - band->offsets[0];
  for_each_line(band, fast_line, &lines);
  return !fold_needs_exact_pass(&lines.fold);
}

SIMD_SHARED bool max_lines_of_usual_band(const struct lutra_reduce_band* band,
                                         const struct lutra_reduce_params* params) {
  return max_lines(lutra_usual_band_rows, band, params);
}

// For a window of 2 x 2.
SIMD_SHARED bool max_lines_of_four(const struct lutra_reduce_band* band,
                                   const struct lutra_reduce_params* params) {
  return max_lines(4, band, params);
}

#define FAST_FOLD(name, kind)                                                         \
  SHORT_ROWS(name##_short_rows, kind)                                                 \
  SIMD_SHARED bool name##_long_rows(const struct lutra_reduce_rows* rows,             \
                                    const struct lutra_reduce_params* params) {       \
    return fold_rows(kind, 4, rows, params);                                          \
  }                                                                                   \
  SIMD_SHARED bool name##_band(bool only_tails, const struct lutra_reduce_band* band, \
                               const struct lutra_reduce_params* params) {            \
    return fold_band(kind, 4, only_tails, band, params);                              \
  }

FAST_FOLD(fast_max, fold_fast_max)
FAST_FOLD(fast_min, fold_fast_min)

SIMD_INLINE bool try_fast_rows(const struct lutra_reduce_rows* rows,
                               const struct lutra_reduce_params* params) {
  if (rows->length <= longest_short_row)
    return params->is_min ? fast_min_short_rows(rows, params) : fast_max_short_rows(rows, params);
  return params->is_min ? fast_min_long_rows(rows, params) : fast_max_long_rows(rows, params);
}

SIMD_INLINE bool try_fast_band(const struct lutra_reduce_band* band,
                               const struct lutra_reduce_params* params) {
  if (params->is_min) return fast_min_band(false, band, params);
  const size_t line = line_vectors * SIMD_LANES;
  if (band->width < line || (band->rows != 4 && band->rows != lutra_usual_band_rows))
    return fast_max_band(false, band, params);
  return (band->rows == 4 ? max_lines_of_four(band, params)
                          : max_lines_of_usual_band(band, params)) &&
         (band->width % line == 0 || fast_max_band(true, band, params));
}

#else

SIMD_INLINE bool try_fast_rows(const struct lutra_reduce_rows* rows,
                               const struct lutra_reduce_params* params) {
  return false;
}

SIMD_INLINE bool try_fast_band(const struct lutra_reduce_band* band,
                               const struct lutra_reduce_params* params) {
  return false;
}

#endif
