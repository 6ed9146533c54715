// The kernels that find a row's moments: its sum, and the sum of its squares.
#pragma once

#include "microkernels/float_rows/sums.h"
#include "microkernels/loops/cursor.h"
#include "microkernels/norm/kernels.h"

struct moment_source {
  enum lutra_datatype type;
  enum lutra_norm_variant variant;
  vf32 prescale, shift;
};

SIMD_INLINE struct terms moment_terms(const void* context, const char* row, size_t first,
                                      size_t count) {
  const struct moment_source* source = context;
  vf32 x = floats_load(source->type, row, first, count);
  if (source->variant == lutra_norm_squares) return (struct terms){{f32_multiply(x, x), f32(0)}};
  if (source->variant == lutra_norm_shifted) {
    x = f32_fma(x, source->prescale, f32_negate(source->shift));
    if (count < SIMD_LANES) x = f32_select(mask_first(count), x, f32(0));
  }
  return (struct terms){{x, f32_multiply(x, x)}};
}

SIMD_INLINE void sum_moments(struct map_types types, enum lutra_norm_variant variant,
                             const struct lutra_row_batch* rows,
                             const struct lutra_norm_transform* transform, size_t chunk_pitch,
                             float* moments) {
  const bool is_shifted = variant == lutra_norm_shifted;
  const struct moment_source source = {types.a, variant, f32(is_shifted ? transform->prescale : 1),
                                       f32(is_shifted ? transform->shift : 0)};
  sum_rows((struct summands){variant != lutra_norm_squares, is_shifted ? 2 : most_leaf_groups,
                             moment_terms, &source},
           rows, chunk_pitch, moments);
}

#define norm_squares(types, ...) sum_moments(types, lutra_norm_squares, __VA_ARGS__)
#define norm_both(types, ...) sum_moments(types, lutra_norm_both, __VA_ARGS__)
#define norm_shifted(types, ...) sum_moments(types, lutra_norm_shifted, __VA_ARGS__)

#define WITH_TYPES_lutra_norm_moments_fn(name, function, types)                      \
  static void name(const struct lutra_row_batch* rows,                               \
                   const struct lutra_norm_transform* transform, size_t chunk_pitch, \
                   float* moments) {                                                 \
    function(types, rows, transform, chunk_pitch, moments);                          \
  }
