// From scores to the weights of the values, and their totals.
#pragma once

#include "microkernels/attention/kernels.h"
#include "microkernels/loops/cursor.h"
#include "microkernels/math/exp.h"

// Whatever a hidden key's score was, it becomes -inf.
SIMD_INLINE vf32 mask_scores(enum lutra_datatype type, vf32 scores, const char* mask,
                             size_t count) {
  if (type == lutra_datatype_invalid) return scores;
  if (type == lutra_datatype_bool) {
    const vu32 bytes = count == SIMD_LANES ? u32_load_u8(mask) : lanes_load(type, mask, count);
    return f32_select(i32_equal((vi32)bytes, i32(0)), f32(-INFINITY), scores);
  }
  const vf32 bias =
      count == SIMD_LANES ? f32_load(type, mask) : f32_from_bits(lanes_load(type, mask, count));
  return f32_select(f32_equal(bias, f32(-INFINITY)), bias, scores + bias);
}

// Returns the greatest of them. A NaN may be lost here, but it still makes its own weight NaN.
SIMD_INLINE float apply_mask(enum lutra_datatype type, size_t count, float* scores,
                             const char* mask) {
  enum { chains = 4 };
  const bool has_mask = type != lutra_datatype_invalid;
  vf32 greatest[chains] = {f32(-INFINITY), f32(-INFINITY), f32(-INFINITY), f32(-INFINITY)};
  size_t done = 0;
  for (; count - done >= (size_t)chains * SIMD_LANES; done += (size_t)chains * SIMD_LANES) {
    SIMD_UNROLLED
    for (size_t i = 0; i < chains; i++) {
      const size_t key = done + i * SIMD_LANES;
      const vf32 x = mask_scores(type, f32_load(lutra_datatype_fp32, scores + key),
                                 has_mask ? mask + key * size_of(type) : NULL, SIMD_LANES);
      if (has_mask) f32_store(lutra_datatype_fp32, scores + key, x);
      greatest[i] = f32_at_least(x, greatest[i]);
    }
  }
  for (; done < count; done += SIMD_LANES) {
    const size_t left = size_min(count - done, SIMD_LANES);
    const vf32 masked = mask_scores(type, f32_load(lutra_datatype_fp32, scores + done),
                                    has_mask ? mask + done * size_of(type) : NULL, left);
    const vf32 x = f32_select(mask_first(left), masked, f32(-INFINITY));
    f32_store(lutra_datatype_fp32, scores + done, x);
    greatest[0] = f32_at_least(x, greatest[0]);
  }
  const vi32 bits = (vi32)f32_bits(
      f32_at_least(f32_at_least(greatest[0], greatest[1]), f32_at_least(greatest[2], greatest[3])));
  // As integers in the reverse order of the floats.
  const int32_t key = ~i32_least(~(bits ^ (bits >> 31 & INT32_MAX)));
  return float_from_bits((uint32_t)(key ^ (key >> 31 & INT32_MAX)));
}

// exp(x) for x <= 0. From about -87.7 down, the power of two is exactly 0.
SIMD_INLINE vf32 attention_exp(vf32 x) {
  const vf32 bounded = f32_at_least(x, f32(-88)), bias = f32(round_to_whole + 127);
  const vf32 biased = f32_fma(bounded, f32(log2_e), bias);
  const vf32 r = f32_fma(biased - bias, f32(-ln2_high), bounded);
  return f32_fma(evaluate(&exp_polynomial, r), r, f32(1)) * power_of_two(biased);
}

SIMD_INLINE void attention_weights(enum lutra_datatype mask_type,
                                   const struct lutra_score_row* row) {
  float* scores = row->scores + row->begin;
  const size_t count = row->end - row->begin, left = row->count - row->begin;
  const vf32 greatest = f32(apply_mask(mask_type, count, scores, row->mask));
  size_t done = 0;
  for (; done + (size_t)2 * SIMD_LANES <= count; done += (size_t)2 * SIMD_LANES) {
    SIMD_UNROLLED
    for (size_t i = 0; i < 2; i++) {
      float* place = scores + done + i * SIMD_LANES;
      f32_store(lutra_datatype_fp32, place,
                attention_exp(f32_load(lutra_datatype_fp32, place) - greatest));
    }
  }
  for (; done < count; done += SIMD_LANES)
    f32_store(lutra_datatype_fp32, scores + done,
              attention_exp(f32_load(lutra_datatype_fp32, scores + done) - greatest));
  for (; done < left; done += SIMD_LANES) u32_put(scores + done, u32(0), false);
  if (row->begin != 0) memset(row->scores, 0, row->begin * sizeof(float));
}

#define WITH_TYPES_lutra_attention_weights_fn(name, function, types) \
  static void name(const struct lutra_score_row* row) { function((types).b, row); }

// Each sum is a chain, so several rows go side by side.
SIMD_INLINE void add_up_rows(size_t rows, size_t count, const float* weights, size_t pitch,
                             float* totals) {
  float sums[8] = {0};
  for (size_t key = 0; key < count; key++) {
    SIMD_UNROLLED
    for (size_t row = 0; row < rows; row++) sums[row] += weights[row * pitch + key];
  }
  SIMD_UNROLLED
  for (size_t row = 0; row < rows; row++) totals[row] = sums[row];
}

SIMD_SHARED void attention_totals(size_t rows, size_t count, const float* weights, size_t pitch,
                                  float* totals) {
  for (size_t first = 0; first < rows; first += 8) {
    SIMD_UNROLLED
    for (size_t together = 1; together <= 8; together++) {
      if (together == size_min(rows - first, 8))
        add_up_rows(together, count, weights + first * pitch, pitch, totals + first);
    }
  }
}
