// The transforms of Winograd's method. Each is applied along the rows, and then down the columns.
//
// The larger tile interpolates at 0, +-3/4, +-3/2 and infinity. That takes about as many
// instructions as the usual +-1 and +-2, and has a quarter of their error.
#pragma once

#include "microkernels/convolution/kernels.h"
#include "microkernels/math/extremes.h"
#include "microkernels/matmul/float_results.h"

#define INNER 0.75f
#define OUTER 1.5f

SIMD_INLINE vf32 add_multiple(vf32 sum, float factor, vf32 x) {
  return f32_fma(x, f32(factor), sum);
}

// Each of these three works in place, on vectors that are `step` apart.

SIMD_INLINE void transform_weights(size_t side, vf32 x[], size_t step) {
  const vf32 first = x[0], middle = x[step], last = x[2 * step];
  x[(side + 1) * step] = last;
  if (side == 2) {
    x[step] = (first + last + middle) * 0.5f;
    x[2 * step] = (first + last - middle) * 0.5f;
    return;
  }
  x[0] = first * (1 / (INNER * INNER * OUTER * OUTER));
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    const float point = i == 0 ? INNER : OUTER, other = i == 0 ? OUTER : INNER;
    const float factor = 1 / (2 * point * point * (point * point - other * other));
    const vf32 even = add_multiple(first, point * point, last);
    x[(2 * i + 1) * step] = add_multiple(even, point, middle) * factor;
    x[(2 * i + 2) * step] = add_multiple(even, -point, middle) * factor;
  }
}

SIMD_INLINE void transform_input(size_t side, vf32 x[], size_t step) {
  const vf32 x1 = x[step], x2 = x[2 * step], x3 = x[3 * step];
  if (side == 2) {
    x[0] -= x2;
    x[step] = x2 + x1;
    x[2 * step] = x2 - x1;
    x[3 * step] = x3 - x1;
    return;
  }
  const vf32 x4 = x[4 * step];
  const float sum = INNER * INNER + OUTER * OUTER, product = INNER * INNER * OUTER * OUTER;
  x[0] = add_multiple(add_multiple(x4, -sum, x2), product, x[0]);
  x[5 * step] = add_multiple(add_multiple(x[5 * step], -sum, x3), product, x1);
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    const float point = i == 0 ? INNER : OUTER, other = i == 0 ? OUTER : INNER;
    const vf32 even = add_multiple(x4, -other * other, x2),
               odd = add_multiple(x3, -other * other, x1);
    x[(2 * i + 1) * step] = add_multiple(even, point, odd);
    x[(2 * i + 2) * step] = add_multiple(even, -point, odd);
  }
}

SIMD_INLINE void transform_output(size_t side, vf32 x[], size_t step) {
  const vf32 inner_even = x[step] + x[2 * step], inner_odd = x[step] - x[2 * step];
  if (side == 2) {
    x[0] += inner_even;
    x[step] = inner_odd + x[3 * step];
    return;
  }
  const vf32 outer_even = x[3 * step] + x[4 * step], outer_odd = x[3 * step] - x[4 * step];
  x[0] = x[0] + inner_even + outer_even;
  x[step] = add_multiple(inner_odd * INNER, OUTER, outer_odd);
  x[2 * step] = add_multiple(inner_even * (INNER * INNER), OUTER * OUTER, outer_even);
  x[3 * step] = add_multiple(add_multiple(x[5 * step], INNER * INNER * INNER, inner_odd),
                             OUTER * OUTER * OUTER, outer_odd);
}

// Stores a column of points, from which the next is `side + 2` points on.
SIMD_INLINE void store_points(size_t side, const vf32 x[], char* points, size_t point_stride) {
  SIMD_UNROLLED
  for (size_t i = 0; i < side + 2; i++) {
    if (i != 0) points = (char*)opaque_address(points + point_stride);
    u32_store(points, f32_bits(x[i * (side + 2)]));
  }
}

// The points are numbered down the columns.
SIMD_INLINE void winograd_weights(size_t side, enum lutra_datatype type, size_t channels,
                                  const char* panel, char* points, size_t point_stride,
                                  float* norms) {
  const size_t width = side + 2;
  memset(norms, 0, sizeof(float) * 2 * lutra_panel_columns);
  for (size_t first = 0; first < channels * lutra_panel_columns; first += SIMD_LANES) {
    float* norm = norms + first % lutra_panel_columns;
    vf32 x[lutra_most_winograd_points];
    vf32 magnitudes = f32_load(lutra_datatype_fp32, norm),
         squares = f32_load(lutra_datatype_fp32, norm + lutra_panel_columns);
    for (size_t tap = 0; tap < 9; tap++) {
      const vf32 weight =
          f32_load(type, panel + (tap * channels * lutra_panel_columns + first) * size_of(type));
      x[tap / 3 * width + tap % 3] = weight;
      magnitudes += f32_abs(weight);
      squares += weight * weight;
    }
    u32_store(norm, f32_bits(magnitudes));
    u32_store(norm + lutra_panel_columns, f32_bits(squares));
    for (size_t row = 0; row < 3; row++) transform_weights(side, x + row * width, 1);
    for (size_t column = 0; column < width; column++) {
      transform_weights(side, x + column, width);
      store_points(side, x + column, points + column * width * point_stride + first * sizeof(float),
                   point_stride);
    }
  }
}

SIMD_INLINE void winograd_input(size_t side, size_t channels, const char* const pixels[],
                                char* points, size_t point_stride) {
  const size_t width = side + 2;
  for (size_t channel = 0; channel < channels; channel += SIMD_LANES) {
    // The last vector may overlap the one before.
    const size_t offset = size_min(channel, channels - SIMD_LANES) * sizeof(float);
    vf32 x[lutra_most_winograd_points];
    SIMD_UNROLLED
    for (size_t row = 0; row < width; row++) {
      SIMD_UNROLLED
      for (size_t i = row * width; i < (row + 1) * width; i++)
        x[i] = f32_load(lutra_datatype_fp32, pixels[i] + offset);
      transform_input(side, x + row * width, 1);
    }
    char* column_points = points + offset;
    SIMD_UNROLLED
    for (size_t column = 0; column < width; column++) {
      transform_input(side, x + column, width);
      if (column != 0) column_points = (char*)opaque_address(column_points + width * point_stride);
      store_points(side, x + column, column_points, point_stride);
    }
  }
}

SIMD_INLINE void transform_back(size_t side, const struct lutra_winograd_output* tile,
                                size_t column, vf32 x[]) {
  const size_t width = side + 2;
  const char* points = tile->points + column * sizeof(float);
  SIMD_UNROLLED
  for (size_t i = 0; i < width; i++) {
    SIMD_UNROLLED
    for (size_t row = 0; row < width; row++) {
      if (i + row != 0) points = opaque_address(points + tile->point_stride);
      x[row * width + i] = f32_load(lutra_datatype_fp32, points);
    }
    transform_output(side, x + i, width);
  }
  SIMD_UNROLLED
  for (size_t row = 0; row < side; row++) transform_output(side, x + row * width, 1);
}

SIMD_SHARED void store_part_of_tile(const struct lutra_winograd_output* tile, size_t column,
                                    const vf32 x[], size_t width) {
  const size_t count = size_min(tile->columns - column, SIMD_LANES);
  const vf32 bias = load_bias(tile->terms, column, count);
  for (size_t row = 0; row < tile->height; row++) {
    char* output = tile->output + row * tile->row_stride + column * sizeof(float);
    for (size_t i = 0; i < tile->width; i++) {
      store_up_to(output + i * tile->pixel_stride,
                  f32_bits(add_bias_and_clamp(tile->terms, x[row * width + i], bias)), count * 4);
    }
  }
}

SIMD_INLINE void winograd_output(size_t side, const struct lutra_winograd_output* shared) {
  // The compiler cannot tell that the stores leave the originals alone.
  const struct lutra_winograd_output tile = *shared;
  const struct lutra_column_terms terms = *tile.terms;
  const size_t width = side + 2;
  const bool is_whole = SIMD_LANES > 1 && tile.height == side && tile.width == side;
  size_t column = 0;
  for (; is_whole && column + SIMD_LANES <= tile.columns; column += SIMD_LANES) {
    vf32 x[lutra_most_winograd_points];
    transform_back(side, &tile, column, x);
    const vf32 bias = load_bias(&terms, column, SIMD_LANES);
    SIMD_UNROLLED
    for (size_t row = 0; row < side; row++) {
      char* output = (char*)opaque_address(tile.output + row * tile.row_stride + column * 4);
      SIMD_UNROLLED
      for (size_t i = 0; i < side; i++) {
        u32_store(output + i * tile.pixel_stride,
                  f32_bits(add_bias_and_clamp(&terms, x[row * width + i], bias)));
      }
    }
  }
  for (; column < tile.columns; column += SIMD_LANES) {
    vf32 x[lutra_most_winograd_points];
    transform_back(side, &tile, column, x);
    store_part_of_tile(shared, column, x, width);
  }
}

SIMD_SHARED void pixel_peaks(size_t pixels, size_t channels, const char* input, size_t stride,
                             uint32_t* peaks) {
  for (size_t first = 0; first < pixels; first += SIMD_LANES) {
    vi32 largest[SIMD_LANES];
    for (size_t i = 0; i < SIMD_LANES; i++) {
      const char* pixel = input + size_min(first + i, pixels - 1) * stride;
      vi32 peak = i32_load(pixel + (channels - SIMD_LANES) * sizeof(float)) & INT32_MAX;
      for (size_t channel = 0; channel + SIMD_LANES < channels; channel += SIMD_LANES)
        peak = i32_max(peak, i32_load(pixel + channel * sizeof(float)) & INT32_MAX);
      largest[i] = peak;
    }
    store_up_to(peaks + first, (vu32)greatest_of_each(largest), (pixels - first) * sizeof *peaks);
  }
}

#define WITH_VARIANT_lutra_winograd_weights_fn(name, function, side)                           \
  static void name(enum lutra_datatype type, size_t channels, const char* panel, char* points, \
                   size_t point_stride, float* norms) {                                        \
    function(side, type, channels, panel, points, point_stride, norms);                        \
  }

#define WITH_VARIANT_lutra_winograd_input_fn(name, function, side)            \
  static void name(size_t channels, const char* const pixels[], char* points, \
                   size_t point_stride) {                                     \
    function(side, channels, pixels, points, point_stride);                   \
  }

#define WITH_VARIANT_lutra_winograd_output_fn(name, function, side) \
  static void name(const struct lutra_winograd_output* tile) { function(side, tile); }
