// From a softmax's logits and weights to its results.
#pragma once

#include "microkernels/float_rows/sums.h"
#include "microkernels/softmax/weights.h"

SIMD_INLINE struct terms weight_terms(const void* context, const char* row, size_t first,
                                      size_t count) {
  return (struct terms){{floats_load(lutra_datatype_fp32, row, first, count), f32(0)}};
}

// The sums of a vector of rows, whose last vector of `vectors` has `last` elements.
SIMD_INLINE vf32 sum_short_rows(const char* row, size_t pitch, size_t vectors, size_t last) {
  vf32 rows[SIMD_LANES];
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_LANES; i++, row += pitch) {
    // A masked load would take twice as long on Zen 1.
    rows[i] = floats_load(lutra_datatype_fp32, row, (vectors - 1) * SIMD_LANES, SIMD_LANES);
    rows[i] = f32_select(mask_first(last), rows[i], f32(0));
    if (vectors == 3)
      rows[i] = f32_add(rows[i], floats_load(lutra_datatype_fp32, row, 0, SIMD_LANES));
    if (vectors >= 2)
      rows[i] = f32_add(
          rows[i], floats_load(lutra_datatype_fp32, row, (vectors - 2) * SIMD_LANES, SIMD_LANES));
  }
  return pairwise_fold_rows(rows);
}

SIMD_INLINE void softmax_sums(const struct lutra_row_batch* batch, size_t chunk_pitch,
                              float* sums) {
  struct lutra_row_batch rows = *batch;
  const size_t vectors = divide_up(rows.length, SIMD_LANES),
               last = (rows.length - 1) % SIMD_LANES + 1;
  const bool are_short =
      folded_together > 1 && rows.growth == 0 && vectors <= size_min(3, PAIRWISE_VECTORS);
  for (; are_short && rows.count >= SIMD_LANES; rows.count -= SIMD_LANES, sums += SIMD_LANES) {
    const vf32 sum = vectors == 1   ? sum_short_rows(rows.a, rows.a_pitch, 1, last)
                     : vectors == 2 ? sum_short_rows(rows.a, rows.a_pitch, 2, last)
                                    : sum_short_rows(rows.a, rows.a_pitch, 3, last);
    u32_store(sums, f32_bits(sum));
    rows.a += SIMD_LANES * rows.a_pitch;
  }
  sum_rows((struct summands){false, most_leaf_groups, weight_terms, NULL}, &rows, chunk_pitch,
           sums);
}

// Up to a vector of `count` floats, with the first of them again in any other lanes.
SIMD_INLINE vu32 u32_load_or_first(const void* address, size_t count) {
  if (SIMD_LANES == 1 || count >= SIMD_LANES) return u32_load(address);
  return u32_select(mask_first(count), lanes_load(lutra_datatype_fp32, address, count),
                    u32(*(const any32*)address));
}

// The greatest float is the greatest signed integer, or if all are negative the least unsigned one.
// This gives keys that fall as the floats rise, and the least of them is the row's.
SIMD_INLINE vi32 maximum_keys(const char* row, size_t length) {
  vu32 least = u32_load_or_first(row, length);
  vi32 greatest = (vi32)least;
  for (size_t end = length; end > SIMD_LANES; end -= SIMD_LANES) {
    const vu32 x = u32_load(row + (end - SIMD_LANES) * sizeof(float));
    least = u32_min(least, x);
    greatest = i32_max(greatest, (vi32)x);
  }
  return (vi32)u32_select(i32_less(greatest, i32(0)), least ^ F32_SIGN, ~(vu32)greatest);
}

SIMD_INLINE vu32 float_of_key(vi32 key) {
  return (vu32)(key ^ key >> 31) ^ (~(vu32)key & F32_SIGN);
}

// Lane i gets the least of keys[i].
SIMD_INLINE vi32 least_of_each(vi32 keys[]) {
  SIMD_UNROLLED
  for (int lane_bit = __builtin_ctz(folded_together) - 1; lane_bit >= 0; lane_bit--) {
    const size_t half = (size_t)1 << lane_bit;
    swap_lanes_of_all(keys, 2 * half, half, lane_bit);
    SIMD_UNROLLED
    for (size_t i = 0; i < half; i++) keys[i] = i32_min(keys[i], keys[i + half]);
  }
  return keys[0];
}

SIMD_INLINE void softmax_maxima(const struct lutra_row_batch* batch, float* maxima) {
  const struct lutra_row_batch rows = *batch;
  size_t i = 0;
  for (; folded_together > 1 && i + folded_together <= rows.count; i += folded_together) {
    vi32 keys[folded_together];
    for (size_t j = i; j < i + folded_together; j++)
      keys[j - i] = maximum_keys(rows.a + j * rows.a_pitch, rows.length + j * rows.growth);
    u32_store(maxima + i, float_of_key(least_of_each(keys)));
  }
  for (; i < rows.count; i++) {
    const vi32 keys = maximum_keys(rows.a + i * rows.a_pitch, rows.length + i * rows.growth);
    maxima[i] = float_from_bits((uint32_t)i32_first((vi32)float_of_key(i32(i32_least(keys)))));
  }
}

struct result_source {
  const char* row;
  vf32 factor, maximum;
};

SIMD_INLINE vf32 probability_at(const void* context, size_t first, size_t count) {
  const struct result_source* source = context;
  return f32_multiply(floats_load(lutra_datatype_fp32, source->row, first, count), source->factor);
}

SIMD_INLINE vf32 log_probability_at(const void* context, size_t first, size_t count) {
  const struct result_source* source = context;
  const vf32 logit = floats_load(lutra_datatype_fp32, source->row, first, count);
  return f32_subtract(f32_subtract(logit, source->maximum), source->factor);
}

SIMD_INLINE void write_rows(struct map_types types, bool is_log, bool aligns,
                            const struct lutra_row_batch* batch, const float* factors,
                            const float* maxima) {
  float_source* result_at = is_log ? log_probability_at : probability_at;

  struct lutra_row_batch rows = *batch;
  for (size_t i = 0; i < rows.count; i++, rows.length += rows.growth) {
    struct result_source source = {rows.a + i * rows.a_pitch, f32(factors[i]),
                                   f32(is_log ? maxima[i] : 0)};
    char* row = rows.y + i * rows.y_pitch;
    // The bytes up to the first aligned vector, which one more vector covers.
    const size_t skipped = aligns ? (0 - (uintptr_t)row) % sizeof(vf32) : 0;
    const vf32 first = skipped != 0 ? result_at(&source, 0, SIMD_LANES) : f32(0);
    source.row += skipped;
    write_float_row(types.y, row + skipped, rows.length - skipped / sizeof(float), true, result_at,
                    &source);
    if (skipped != 0) floats_store(types.y, row, 0, SIMD_LANES, first);
  }
}

SIMD_INLINE void write_results(struct map_types types, bool is_log,
                               const struct lutra_row_batch* rows, const float* factors,
                               const float* maxima) {
  // Stores bound the loop for fp32, and a misaligned one takes twice as long.
  const bool is_misaligned = ((uintptr_t)rows->y | rows->y_pitch) % sizeof(vf32) != 0;
  if (SIMD_LANES > 1 && types.y == lutra_datatype_fp32 && is_misaligned &&
      rows->length / SIMD_BLOCK >= 2) {
    write_rows(types, is_log, true, rows, factors, maxima);
  } else {
    write_rows(types, is_log, false, rows, factors, maxima);
  }
}

#define softmax_results(types, ...) write_results(types, false, __VA_ARGS__)
#define softmax_log_results(types, ...) write_results(types, true, __VA_ARGS__)

#define WITH_TYPES_lutra_softmax_results_fn(name, function, types)           \
  static void name(const struct lutra_row_batch* rows, const float* factors, \
                   const float* maxima) {                                    \
    function(types, rows, factors, maxima);                                  \
  }
