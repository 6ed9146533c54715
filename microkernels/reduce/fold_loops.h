// A fold over rows, and over a band of columns. Each returns false if an exact pass is needed.
#pragma once

#include "microkernels/reduce/band_loop.h"
#include "microkernels/reduce/fold.h"

// The row's last vector, which is neutral past a short row's end. In a longer row it overlaps the
// vector before, and a sum makes those lanes neutral.
SIMD_INLINE vsized load_row_end(const struct fold* fold, const char* row, size_t bytes,
                                const char* end, vsized counted) {
  const size_t step = sized_bytes(fold->size);
  if (SIMD_LANES > 1 && bytes < step)
    return sized_select(counted, sized_load_before(fold->size, row, end), fold->neutral);
  const vsized x = sized_load(fold->size, row + bytes - step);
  return SIMD_LANES > 1 && is_sum(fold->kind) ? sized_select(counted, x, fold->neutral) : x;
}

// The lanes of load_row_end that no other vector has.
SIMD_INLINE vsized row_end_lanes(size_t bytes) {
#if SIMD_LANES > 1
  if (bytes < SIMD_BYTES) return first_bytes(bytes);
  if (bytes % SIMD_BYTES != 0) return ~first_bytes(SIMD_BYTES - bytes % SIMD_BYTES);
#endif
  return sized(1, 0xFF);
}

SIMD_INLINE vsized fold_row(struct fold* fold, const char* row, size_t bytes, const char* end,
                            vsized counted) {
  const size_t step = sized_bytes(fold->size);
  const vsized last = load_row_end(fold, row, bytes, end, counted);
  struct partial partial = fold_take(fold, last);
  size_t vectors = (bytes - 1) / step;
  const size_t most = is_fast_extreme(fold->kind) ? 8 : SIMD_LANES > 1 ? 4 : 2;
  for (; vectors >= most; vectors -= most, row += most * step)
    partial = fold_join(fold, partial, fold_vectors(fold, row, most));
  SIMD_UNROLLED
  for (size_t some = 4; some >= 2; some -= 2) {
    if (some >= most || (vectors & some) == 0) continue;
    partial = fold_join(fold, partial, fold_vectors(fold, row, some));
    row += some * step;
  }
  vsized odd = last;
  if (vectors & 1) {
    odd = sized_load(fold->size, row);
    partial = fold_join(fold, partial, fold_take(fold, odd));
  }
  fold_check_inputs(fold, last, odd);
  return fold_value(fold, partial);
}

// Fills in the rows that a last batch lacks. Zeros could cause a needless exact pass.
SIMD_INLINE void clear_batch(vsized batch[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < most_batch_rows; i++) batch[i] = sized(4, 1);
}

// Turns floats other than NaN into signed integers in the same order, and back.
SIMD_INLINE vsized flip_negatives(size_t size, vsized x) {
  return x ^ (sized_is_negative(size, x) & ~sized_sign_bit(size));
}

SIMD_INLINE bool fold_rows(enum fold_kind kind, size_t size, const struct lutra_reduce_rows* shared,
                           const struct lutra_reduce_params* params) {
  const struct lutra_reduce_rows rows = *shared;
  struct fold fold = fold_begin(kind, size, params);
  const size_t result_size = fold_result_size(&fold), bytes = rows.length * size;
  const size_t batch = batch_rows(result_size);
  const vsized counted = row_end_lanes(bytes);
  // Between lanes, floats are compared as integers.
  const bool has_keys = kind == fold_float_extreme && SIMD_LANES > 1;
  const struct fold across = {.kind = has_keys ? fold_signed_max : kind, .size = size};
  for (size_t first = 0; first < rows.count; first += batch) {
    const size_t count = size_min(rows.count - first, batch);
    vsized values[most_batch_rows];
    if (count < batch) clear_batch(values);
    for (size_t i = 0; i < count; i++) {
      vsized x = fold_row(&fold, rows.input + (first + i) * bytes, bytes, rows.end, counted);
      if (has_keys) {
        const vsized is_nan = sized_greater(size, x & ~sized_sign_bit(size), fold.infinity);
        x = sized_max(size, flip_negatives(size, x ^ fold.flip), is_nan ^ sized_sign_bit(size));
      }
      values[i] = x;
    }
    vsized y = join_lanes(&across, fold_join, values, NULL).value;
    y = has_keys ? flip_negatives(size, y) ^ fold.flip : fold_result(&fold, y);
    fold_check_result(&fold, y);
    char* output = rows.output + first * result_size;
    if (result_size >= 4 || SIMD_LANES == 1) {
      sized_store(result_size, output, y, count);
    } else {
      const any32* words = (const any32*)&y;
      for (size_t i = 0; i < count; i++) element_store(size, output + i * size, words[i]);
    }
  }
  return !fold_needs_exact_pass(&fold);
}

// One row of the strip, as partial results.
SIMD_INLINE void take_strip_row(struct fold* fold, const struct lutra_reduce_band* band,
                                struct strip strip, size_t row, struct partial taken[]) {
  vsized x[widest_strip];
  SIMD_UNROLLED
  for (size_t i = 0; i < strip.vectors; i++) {
    x[i] = fold_hold(fold, strip_load(fold->size, band, strip, band->offsets[row], i));
    if (i % 2 == 1 || strip.vectors == 1) fold_check_inputs(fold, x[i & ~(size_t)1], x[i]);
    taken[i] = fold_take(fold, x[i]);
  }
}

SIMD_INLINE void join_strip_row(struct fold* fold, const struct lutra_reduce_band* band,
                                struct strip strip, size_t row, struct partial partials[]) {
  struct partial taken[widest_strip];
  take_strip_row(fold, band, strip, row, taken);
  SIMD_UNROLLED
  for (size_t i = 0; i < strip.vectors; i++) partials[i] = fold_join(fold, partials[i], taken[i]);
}

SIMD_INLINE void fold_strip(const struct lutra_reduce_band* band, struct strip strip,
                            void* context) {
  struct fold* fold = context;
  const size_t size = fold->size, step = sized_bytes(size);
  struct partial partials[widest_strip];
  take_strip_row(fold, band, strip, 0, partials);
  for (size_t row = 1; row < band->rows; row++) join_strip_row(fold, band, strip, row, partials);
  // The state comes first, so that a fast fold keeps its NaN.
  if (band->resumed != 0) {
    SIMD_UNROLLED
    for (size_t i = 0; i < strip.vectors; i++)
      partials[i] =
          fold_join(fold, partial_of(sized_load(size, strip.state + i * step)), partials[i]);
  }
  vsized y[widest_strip];
  SIMD_UNROLLED
  for (size_t i = 0; i < strip.vectors; i++) {
    y[i] = fold_value(fold, partials[i]);
    fold_check_result(fold, y[i]);
  }
  if (band->output == NULL) {
    SIMD_UNROLLED
    for (size_t i = 0; i < strip.vectors; i++)
      sized_store(size, strip.state + i * step, y[i], sized_lanes(size));
    return;
  }
  SIMD_UNROLLED
  for (size_t i = 0; i < strip.vectors; i++)
    sized_store(size, strip.output + i * step, fold_result(fold, y[i]), strip.columns);
}

// If a fast fold returns false, the same band can be given to an exact one.
SIMD_INLINE bool fold_band(enum fold_kind kind, size_t size, bool only_tails,
                           const struct lutra_reduce_band* band,
                           const struct lutra_reduce_params* params) {
  struct fold fold = fold_begin(kind, size, params);
  const bool is_heavy = kind == fold_float_extreme || size == 8;
  const struct strip_shape shape = {
      .only_tails = only_tails,
      .lanes = sized_lanes(size),
      .size = size,
      .state_size = size,
      .result_size = size,
      .widest = is_heavy                ? 2
                : is_fast_extreme(kind) ? line_vectors
                                        : widest_strip,
      .has_pairs = kind == fold_signed_max || kind == fold_unsigned_max};
  for_each_strip(band, shape, fold_strip, &fold);
  return !fold_needs_exact_pass(&fold);
}
