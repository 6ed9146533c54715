// The kernels of group norm, which sum and transform each column of a matrix.
#pragma once

#include "microkernels/float_rows/write.h"
#include "microkernels/norm/kernels.h"

// Without SIMD_HAS_FLOAT there is only the transform.
#if SIMD_HAS_FLOAT
// A vf64 takes two registers, and gcc would keep a sum of that type in memory.
#if SIMD_LANES > 1
typedef double vf64_half __attribute__((vector_size(SIMD_BYTES), may_alias));
#else
typedef double vf64_half;
#endif
enum { f64_halves = SIMD_LANES > 1 ? 2 : 1 };

// Up to a vector of columns, from `first` on.
SIMD_INLINE void sum_strip(enum lutra_datatype type, size_t rows, size_t pitch, const char* x,
                           size_t first, size_t count, const struct lutra_column_sums* to) {
  const vf64_half* origins = (const vf64_half*)(to->origins + first);
  vf64_half *all_sums = (vf64_half*)(to->sums + first),
            *all_squares = (vf64_half*)(to->squares + first);
  vf64_half sums[f64_halves], squares[f64_halves];
  SIMD_UNROLLED
  for (size_t i = 0; i < f64_halves; i++) sums[i] = all_sums[i], squares[i] = all_squares[i];
  for (size_t row = 0; row < rows; row++, x += pitch) {
    const union {
      vf64 whole;
      vf64_half halves[f64_halves];
    } wide = {SIMD_CONVERT(floats_load(type, x, first, count), vf64)};
    SIMD_UNROLLED
    for (size_t i = 0; i < f64_halves; i++) {
      const vf64_half difference = wide.halves[i] - origins[i];
      sums[i] += difference;
      squares[i] += difference * difference;
    }
  }
  SIMD_UNROLLED
  for (size_t i = 0; i < f64_halves; i++) all_sums[i] = sums[i], all_squares[i] = squares[i];
}

SIMD_INLINE void norm_sum_columns(struct map_types types, size_t rows, size_t columns,
                                  const char* x, const struct lutra_column_sums* shared) {
  // Each row of a band is a stream for the prefetchers.
  enum { band_rows = 8 };
  const struct lutra_column_sums to = *shared;
  const size_t pitch = columns * size_of(types.a), rest = columns % SIMD_LANES;
  for (size_t row = 0; row < rows; row += band_rows) {
    const size_t count = size_min(rows - row, band_rows);
    for (size_t first = 0; first < columns - rest; first += SIMD_LANES)
      sum_strip(types.a, count, pitch, x + row * pitch, first, SIMD_LANES, &to);
    if (rest != 0) sum_strip(types.a, count, pitch, x + row * pitch, columns - rest, rest, &to);
  }
}
#endif

struct column_source {
  enum lutra_datatype type;
  const char* row;
  struct lutra_column_transforms transforms;
};

SIMD_INLINE vf32 transformed_columns(const void* context, size_t first, size_t count) {
  const struct column_source* source = context;
  const struct lutra_column_transforms* by = &source->transforms;
  const enum lutra_datatype fp32 = lutra_datatype_fp32;
  const vf32 centered =
      f32_fma(floats_load(source->type, source->row, first, count),
              f32_load(fp32, by->prescales + first), f32_load(fp32, by->shifts + first));
  return f32_fma(centered, f32_load(fp32, by->gains + first), f32_load(fp32, by->offsets + first));
}

SIMD_INLINE void norm_transform_columns(struct map_types types, size_t rows, size_t columns,
                                        const char* x,
                                        const struct lutra_column_transforms* transforms, char* y) {
  const size_t pitch = columns * size_of(types.a);
  struct column_source source = {types.a, x, *transforms};
  for (size_t row = 0; row < rows; row++, source.row += pitch, y += pitch)
    write_float_row(types.a, y, columns, !SIMD_HAS_SMALL_STACK, transformed_columns, &source);
}

#define WITH_TYPES_lutra_norm_sum_columns_fn(name, function, types) \
  static void name(size_t rows, size_t columns, const char* x,      \
                   const struct lutra_column_sums* sums) {          \
    function(types, rows, columns, x, sums);                        \
  }

#define WITH_TYPES_lutra_norm_transform_columns_fn(name, function, types)       \
  static void name(size_t rows, size_t columns, const char* x,                  \
                   const struct lutra_column_transforms* transforms, char* y) { \
    function(types, rows, columns, x, transforms, y);                           \
  }
