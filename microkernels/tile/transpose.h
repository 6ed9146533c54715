// Copies a matrix between any two layouts.
#pragma once

#include "microkernels/loops/block.h"
#include "microkernels/tile/kernels.h"

// Only 32-bit elements go through vectors, in squares of as many rows and columns as lanes.
SIMD_INLINE void transpose_square(size_t rows, size_t columns, size_t most_columns,
                                  const char* source, size_t source_stride, char* destination,
                                  size_t destination_stride) {
  vi32 x[SIMD_LANES];
  // A short square's last row is loaded again and again.
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_LANES; i++) {
    x[i] = (vi32)load_up_to(source, 4 * columns);
    source += i + 1 < rows ? source_stride : 0;
  }
  // After the first trade, a narrow square needs only the first half of the vectors.
  SIMD_UNROLLED
  for (int bit = __builtin_ctz(SIMD_LANES) - 1; bit >= 0; bit--)
    trade_all(x, SIMD_LANES, (size_t)1 << bit, bit);
  if (rows == SIMD_LANES) {
    SIMD_UNROLLED
    for (size_t i = 0; i < most_columns; i++) {
      if (i < columns) i32_store(destination + i * destination_stride, x[i]);
    }
    return;
  }
  int32_t square[SIMD_LANES][SIMD_LANES];
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_LANES; i++) i32_store(square[i], x[i]);
  for (size_t i = 0; i < columns; i++)
    store_up_to(destination + i * destination_stride, u32_load(square[i]), 4 * rows);
}

SIMD_INLINE void copy_elements(size_t rows, size_t columns, size_t size, const char* source,
                               struct lutra_strides from, char* destination,
                               struct lutra_strides to) {
  for (size_t row = 0; row < rows; row++) {
    const char* next = source + row * from.row;
    char* place = destination + row * to.row;
    _Pragma("GCC unroll 4") for (size_t column = 0; column < columns; column++)
        memcpy(place + column * to.column, next + column * from.column, size);
  }
}

SIMD_INLINE struct lutra_strides swapped(struct lutra_strides strides) {
  return (struct lutra_strides){strides.column, strides.row};
}

SIMD_SHARED void transpose_words(size_t rows, size_t columns, const char* source,
                                 size_t source_stride, char* destination,
                                 size_t destination_stride) {
  for (size_t row = 0; row < rows; row += SIMD_LANES) {
    for (size_t column = 0; column < columns; column += SIMD_LANES) {
      const char* square = source + row * source_stride + 4 * column;
      char* place = destination + column * destination_stride + 4 * row;
      if (rows - row >= SIMD_LANES && columns - column >= SIMD_LANES) {
        transpose_square(SIMD_LANES, SIMD_LANES, SIMD_LANES, square, source_stride, place,
                         destination_stride);
      } else if (rows - row >= SIMD_LANES && columns - column <= SIMD_LANES / 2) {
        transpose_square(SIMD_LANES, columns - column, SIMD_LANES / 2, square, source_stride, place,
                         destination_stride);
      } else {
        transpose_square(size_min(rows - row, SIMD_LANES), size_min(columns - column, SIMD_LANES),
                         SIMD_LANES, square, source_stride, place, destination_stride);
      }
    }
  }
}

// The columns are the longer side. They go in bands whose cache lines last from row to row.
SIMD_SHARED void copy_bands(size_t rows, size_t columns, size_t size, const char* source,
                            struct lutra_strides from, char* destination, struct lutra_strides to) {
  const size_t band = rows == 1 ? columns : size_max(from.column, to.column) >= 512 ? 8 : 64;
  for (size_t column = 0; column < columns; column += band) {
    const size_t width = size_min(columns - column, band);
    const char* next = source + column * from.column;
    char* place = destination + column * to.column;
    SIMD_UNROLLED
    for (int shift = 0; shift < 4; shift++) {
      const size_t fixed_size = (size_t)1 << shift;
      if (size == fixed_size) copy_elements(rows, width, fixed_size, next, from, place, to);
    }
  }
}

SIMD_INLINE void transpose(size_t rows, size_t columns, size_t size, const void* source,
                           struct lutra_strides from, void* destination, struct lutra_strides to) {
  // A square that is mostly empty costs more than its elements would one by one.
  const bool suits_vectors =
      SIMD_LANES > 1 && size == 4 && size_min(rows, columns) >= SIMD_LANES / 3 + 1;
  if (suits_vectors && from.column == size && to.row == size) {
    transpose_words(rows, columns, source, from.row, destination, to.column);
  } else if (suits_vectors && from.row == size && to.column == size) {
    transpose_words(columns, rows, source, from.column, destination, to.row);
  } else if (rows <= columns) {
    copy_bands(rows, columns, size, source, from, destination, to);
  } else {
    copy_bands(columns, rows, size, source, swapped(from), destination, swapped(to));
  }
}
