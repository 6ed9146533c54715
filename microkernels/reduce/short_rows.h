// Sums and extremes of short rows of fp32, a vector of rows at a time.
#pragma once

#include "microkernels/reduce/fold.h"

// The end of a float sum: + 0, and a mean's division.
SIMD_INLINE vf32 scale_sum(vf32 sum, bool divides, vf32 scale) {
  if (divides) return f32_divide(f32_add(sum, f32(0)), scale);
  if (SIMD_LANES > 1 && SIMD_HAS_FLOAT) return f32_fma(sum, scale, f32(0));
  return f32_multiply(f32_add(sum, f32(0)), scale);
}

#ifdef SIMD_HAS_QUADS

// On Zen 1, rows of four quads were 7% faster with a prefetch in every fourth row, 1 kB ahead.
enum { longest_short_row = 16, short_row_prefetch = 1024 };

// A fold_sum here adds floats.
SIMD_INLINE vsized join_floats(const struct fold* fold, vsized a, vsized b) {
  return is_fast_extreme(fold->kind) ? fast_extreme(fold, a, b) : (vsized)((vf32)a + (vf32)b);
}

// Folds a row to one quad, in the order of a sum. A fast extreme keeps the first quad's NaN, and
// any other's makes *nans one.
SIMD_INLINE vquad fold_to_quad(const struct fold* fold, size_t quads, const char* row,
                               size_t last_offset, vquad_bits last_lanes, vquad* nans) {
  vquad x[4];
  SIMD_UNROLLED
  for (size_t i = 0; i < quads; i++) x[i] = quad_load(row + (i + 1 < quads ? 16 * i : last_offset));
  if (!is_fast_extreme(fold->kind)) {
    if (quads > 1) x[quads - 1] = (vquad)((vquad_bits)x[quads - 1] & last_lanes);
    SIMD_UNROLLED
    for (size_t i = 2; i < quads; i++) x[i - 2] += x[i];
    return quads > 1 ? x[0] + x[1] : x[0];
  }
  SIMD_UNROLLED
  for (size_t i = 1; i < quads; i++) {
    x[i] = KEPT_IN_REGISTER(x[i]);
    x[0] = quad_fast_extreme(fold->kind == fold_fast_min, x[0], x[i]);
#ifdef SIMD_HAS_INEXACT_EXTREMES
    *nans = quad_either_is_nan(*nans, x[i]);
#endif
  }
  return x[0];
}

// The results of SIMD_LANES rows, from their quads. x[i] has rows i, i + 4 and so on.
SIMD_INLINE vsized join_quads(struct fold* fold, size_t quads, size_t length, vsized x[4]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < 4; i += 2) {
    fold_check_inputs(fold, x[i], x[i + 1]);
    i32_zip_quads(&x[i], &x[i + 1]);
  }
  if (!is_fast_extreme(fold->kind) || quads > 1) {
    x[0] = join_floats(fold, x[0], x[1]);
    x[2] = join_floats(fold, x[2], x[3]);
    i32_swap_lanes(&x[0], &x[2], 1);
    return join_floats(fold, x[0], x[2]);
  }
  // A whole transpose, so that the lanes past a row's end can be left out.
  i32_swap_lanes(&x[0], &x[2], 1);
  i32_swap_lanes(&x[1], &x[3], 1);
  if (length > 1) x[0] = fast_extreme(fold, x[0], x[2]);
  if (length > 2) x[0] = fast_extreme(fold, x[0], x[1]);
  return length > 3 ? fast_extreme(fold, x[0], x[3]) : x[0];
}

// Batches of SIMD_LANES rows of this many quads, which may be read to the end of their last quad.
// Returns false if an exact pass is needed.
SIMD_INLINE bool fold_batches(enum fold_kind kind, size_t quads, size_t batches, size_t length,
                              const char* row, char* output,
                              const struct lutra_reduce_params* params) {
  struct fold fold = fold_begin(kind, 4, params);
  const bool divides = params->divides;
  const vf32 scale = f32(params->scale);
  // An extreme's last quad overlaps the one before. A sum's runs into the next row, and is masked.
  const size_t last_offset =
      is_fast_extreme(kind) && quads > 1 ? 4 * length - 16 : 16 * (quads - 1);
  const int32_t last_count = (int32_t)(length - 4 * (quads - 1));
  const vquad_bits last_lanes = (vquad_bits){0, 1, 2, 3} < last_count;
  const vsized only_lanes = (i32_lane_index() & 3) < last_count;
  // Two sets, so that fewer steps wait for another.
  vquad nans[2][SIMD_LANES / 4] = {0};
  for (; batches != 0; batches--, output += SIMD_BYTES) {
    vquad rows[4][SIMD_LANES / 4];
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_LANES; i++, row += 4 * length) {
      if (!__builtin_constant_p(length)) row = opaque_address(row);
      if (quads == 4 && i % 4 == 0) prefetch(row + short_row_prefetch);
      rows[i % 4][i / 4] =
          fold_to_quad(&fold, quads, row, last_offset, last_lanes, &nans[i % 2][i / 4]);
    }
    vsized x[4];
    SIMD_UNROLLED
    for (size_t i = 0; i < 4; i++) {
      x[i] = (vsized)f32_from_quads(rows[i]);
      if (!is_fast_extreme(kind) && quads == 1) x[i] &= only_lanes;
    }
    const vsized y = join_quads(&fold, quads, length, x);
    fold_check_result(&fold, y);
    i32_store(output, is_fast_extreme(kind) ? y : (vsized)scale_sum((vf32)y, divides, scale));
  }
  fold_check_inputs(&fold, (vsized)f32_from_quads(nans[0]), (vsized)f32_from_quads(nans[1]));
  return !fold_needs_exact_pass(&fold);
}

typedef bool batches_fn(size_t batches, size_t length, const char* row, char* output,
                        const struct lutra_reduce_params* params);

// The last rows go through a copy that may be read past their end.
SIMD_SHARED bool fold_short_rows(batches_fn* function, const struct lutra_reduce_rows* rows,
                                 const struct lutra_reduce_params* params) {
  const size_t pitch = 4 * rows->length, overrun = round_up(pitch, 16) - pitch;
  size_t batches = rows->count / SIMD_LANES;
  if (batches != 0 && (size_t)(rows->end - rows->input) < batches * SIMD_LANES * pitch + overrun)
    batches--;
  bool is_exact =
      batches == 0 || function(batches, rows->length, rows->input, rows->output, params);
  for (size_t first = batches * SIMD_LANES; first < rows->count; first += SIMD_LANES) {
    const size_t count = size_min(rows->count - first, SIMD_LANES);
    vf32 padded[longest_short_row], results;
    // Zeros as padding could cause a needless exact pass.
    for (size_t i = 0; i < round_up(rows->length, 4); i++) padded[i] = KEPT_IN_REGISTER(f32(1));
    memcpy(padded, rows->input + first * pitch, count * pitch);
    is_exact &= function(1, rows->length, (const char*)padded, (char*)&results, params);
    sized_store(4, rows->output + 4 * first, (vsized)results, count);
  }
  return is_exact;
}

// gcc allocates the loops' registers well only in functions of their own.
#define BATCHES(name, kind, quads, fixed_length)                                             \
  SIMD_SHARED bool name(size_t batches, size_t length, const char* row, char* output,        \
                        const struct lutra_reduce_params* params) {                          \
    return fold_batches(kind, quads, batches, (fixed_length) ? (fixed_length) : length, row, \
                        output, params);                                                     \
  }

// For a sum and a max, the most usual lengths have loops in which every offset is a constant.
#define SHORT_ROWS(name, kind)                                                      \
  BATCHES(name##_1, kind, 1, 0)                                                     \
  BATCHES(name##_2, kind, 2, 0)                                                     \
  BATCHES(name##_3, kind, 3, 0)                                                     \
  BATCHES(name##_4, kind, 4, 0)                                                     \
  BATCHES(name##_of_8, kind, 2, 8)                                                  \
  BATCHES(name##_of_16, kind, 4, 16)                                                \
  SIMD_INLINE bool name(const struct lutra_reduce_rows* rows,                       \
                        const struct lutra_reduce_params* params) {                 \
    static batches_fn* const by_quads[] = {name##_1, name##_2, name##_3, name##_4}; \
    const size_t length = (kind) == fold_fast_min ? 0 : rows->length;               \
    return fold_short_rows(length == 8    ? name##_of_8                             \
                           : length == 16 ? name##_of_16                            \
                                          : by_quads[(rows->length - 1) / 4],       \
                           rows, params);                                           \
  }

#endif
