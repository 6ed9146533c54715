// The transforms of Winograd's method for codes. The larger tile interpolates at 0, +-1, +-2 and
// infinity. Its points are within 100 times the largest input, and 49 times the largest weight.
//
// Nothing is divided until the end, so the results come out 4 or 576 times too large. The sums may
// wrap on the way, as long as the true result is within winograd_sum_limit.
#pragma once

#include "microkernels/convolution/kernels.h"
#include "microkernels/matmul/pairs.h"

// Each of these three works in place, on vectors that are `step` apart.

SIMD_INLINE void transform_code_weights(size_t side, vu32 x[], size_t step) {
  const vu32 first = x[0], middle = x[step], last = x[2 * step];
  x[(side + 1) * step] = last;
  x[step] = first + last + middle;
  x[2 * step] = first + last - middle;
  if (side == 2) return;
  x[3 * step] = first + 4 * last + 2 * middle;
  x[4 * step] = first + 4 * last - 2 * middle;
}

SIMD_INLINE void transform_code_input(size_t side, vu32 x[], size_t step) {
  const vu32 x1 = x[step], x2 = x[2 * step], x3 = x[3 * step];
  if (side == 2) {
    x[0] -= x2;
    x[step] = x2 + x1;
    x[2 * step] = x2 - x1;
    x[3 * step] = x3 - x1;
    return;
  }
  const vu32 x4 = x[4 * step];
  x[0] = 4 * (x[0] - x2) + (x4 - x2);
  x[step] = (4 * x2 - x4) + (4 * x1 - x3);
  x[2 * step] = (4 * x2 - x4) - (4 * x1 - x3);
  x[3 * step] = (x4 - x2) + 2 * (x3 - x1);
  x[4 * step] = (x4 - x2) - 2 * (x3 - x1);
  x[5 * step] = (x[5 * step] - x3) - 4 * (x3 - x1);
}

SIMD_INLINE void transform_code_output(size_t side, vu32 x[], size_t step) {
  const vu32 inner_even = x[step] + x[2 * step], inner_odd = x[step] - x[2 * step];
  if (side == 2) {
    x[0] = 2 * x[0] + inner_even;
    x[step] = inner_odd + 2 * x[3 * step];
    return;
  }
  const vu32 outer_even = x[3 * step] + x[4 * step], outer_odd = x[3 * step] - x[4 * step];
  x[0] = 6 * x[0] + 4 * inner_even + outer_even;
  x[step] = 4 * inner_odd + 2 * outer_odd;
  x[2 * step] = 4 * (inner_even + outer_even);
  x[3 * step] = 4 * inner_odd + 8 * (outer_odd + 3 * x[5 * step]);
}

SIMD_INLINE vu32 divide_result(size_t side, vu32 x) {
  const uint32_t inverse_of_9 = 0x38E38E39;
  return (vu32)(side == 2 ? (vi32)x >> 2 : (vi32)(x * inverse_of_9) >> 6);
}

// The points are numbered row by row.
SIMD_INLINE void store_pairs(size_t width, const vu32 x[], char* points, size_t point_stride) {
  SIMD_UNROLLED
  for (size_t i = 0; i < width; i++)
    u32_store((char*)opaque_address(points + i * point_stride), separate_halves(x[i]));
}

SIMD_INLINE void code_winograd_weights(size_t side, const struct lutra_strip* taps, char* points) {
  const size_t width = side + 2, channels = taps->depth / 9;
  const size_t panel_size = channels / 2 * lutra_panel_line_size;
  for (size_t pair = 0; pair < channels / 2; pair++) {
    for (size_t v = 0; v < taps->panels * panel_vectors; v++) {
      const vu32 zero_points = load_pair_zero_points(&taps->terms, v * SIMD_LANES);
      const char* lines = taps->lines + vector_offset(v, 4, taps->panel_stride);
      char* first =
          points + vector_offset(v, 4, (ptrdiff_t)panel_size) + pair * lutra_panel_line_size;
      vu32 x[lutra_most_winograd_points];
      for (size_t tap = 0; tap < 9; tap++) {
        const vu32 codes =
            u32_load(lines + (tap * channels / 4 + pair / 2) * lutra_panel_line_size);
        x[tap / 3 * width + tap % 3] = pair_of_step(codes, pair % 2) - zero_points;
      }
      for (size_t column = 0; column < 3; column++) transform_code_weights(side, x + column, width);
      for (size_t row = 0; row < width; row++) {
        transform_code_weights(side, x + row * width, 1);
        store_pairs(width, x + row * width, first + row * width * taps->panels * panel_size,
                    taps->panels * panel_size);
      }
    }
  }
}

SIMD_INLINE void code_winograd_input(size_t side, size_t channels, const char* const pixels[],
                                     char* points, size_t point_stride, uint8_t flip,
                                     int32_t zero_point) {
  const size_t width = side + 2;
  for (size_t next = 0; next < channels; next += pair_vector_codes) {
    // The last vector may overlap the one before.
    const size_t channel = size_min(next, channels - pair_vector_codes);
    vu32 x[lutra_most_winograd_points];
    SIMD_UNROLLED
    for (size_t column = 0; column < width; column++) {
      SIMD_UNROLLED
      for (size_t row = 0; row < width; row++)
        x[row * width + column] = load_raised_pairs(pixels[row * width + column] + channel, flip);
      transform_code_input(side, x + column, width);
    }
    char* row_points = points + channel * sizeof(int16_t);
    SIMD_UNROLLED
    for (size_t row = 0; row < width; row++, row_points += width * point_stride) {
      transform_code_input(side, x + row * width, 1);
      // What is added to every pixel reaches only this point.
      if (row == 1) x[width + 1] -= EACH_HALF((side == 2 ? 4 : 36) * (zero_point + 128));
      store_pairs(width, x + row * width, row_points, point_stride);
    }
  }
}

SIMD_INLINE void code_winograd_output(size_t side, const struct lutra_winograd_output* shared) {
  // The compiler cannot tell that the stores leave the original alone.
  const struct lutra_winograd_output tile = *shared;
  const size_t width = side + 2;
  for (size_t offset = 0; offset < tile.columns * sizeof(int32_t); offset += sizeof(vu32)) {
    const char* points = tile.points + offset;
    vu32 x[lutra_most_winograd_points];
    SIMD_UNROLLED
    for (size_t row = 0; row < width; row++) {
      SIMD_UNROLLED
      for (size_t i = row * width; i < (row + 1) * width; i++) {
        if (i != 0) points = opaque_address(points + tile.point_stride);
        x[i] = u32_load(points);
      }
      transform_code_output(side, x + row * width, 1);
    }
    SIMD_UNROLLED
    for (size_t column = 0; column < side; column++) {
      if (column >= tile.width) continue;
      transform_code_output(side, x + column, width);
      char* output = tile.output + column * tile.pixel_stride + offset;
      SIMD_UNROLLED
      for (size_t row = 0; row < side; row++) {
        if (row < tile.height)
          u32_store(output + row * tile.row_stride, divide_result(side, x[row * width + column]));
      }
    }
  }
}

#define WITH_VARIANT_lutra_code_winograd_weights_fn(name, function, side) \
  static void name(const struct lutra_strip* taps, char* points) { function(side, taps, points); }

#define WITH_VARIANT_lutra_code_winograd_input_fn(name, function, side)                            \
  static void name(size_t channels, const char* const pixels[], char* points, size_t point_stride, \
                   uint8_t flip, int32_t zero_point) {                                             \
    function(side, channels, pixels, points, point_stride, flip, zero_point);                      \
  }

#define WITH_VARIANT_lutra_code_winograd_output_fn(name, function, side) \
  static void name(const struct lutra_winograd_output* tile) { function(side, tile); }
