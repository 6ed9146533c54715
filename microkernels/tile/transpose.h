// Copies a matrix between any two layouts.
#pragma once

#include "microkernels/tile/kernels.h"
#include "microkernels/tile/matrix.h"

#if SIMD_LANES > 1
#include "microkernels/tile/narrow.h"
#if SIMD_SEGMENT == 16
#include "microkernels/tile/squares.h"
#else
#include "microkernels/tile/two_passes.h"
#endif
#endif

#if SIMD_TRANSPOSES_BY_LINES
#include "microkernels/tile/lines.h"
#else
SIMD_INLINE bool transpose_lines(const struct matrix* m, ptrdiff_t size) { return false; }
#endif

// struct lutra_strides, with their signs.
struct steps {
  ptrdiff_t row, column;
};

SIMD_INLINE struct steps swapped(struct steps steps) {
  return (struct steps){steps.column, steps.row};
}

SIMD_INLINE void copy_elements(ptrdiff_t rows, ptrdiff_t columns, const char* source,
                               struct steps from, char* destination, struct steps to, size_t size) {
  for (ptrdiff_t row = 0; row < rows; row++) {
    const char* next = source + row * from.row;
    char* place = destination + row * to.row;
    _Pragma("GCC unroll 4") for (ptrdiff_t column = 0; column < columns; column++)
        memcpy(place + column * to.column, next + column * from.column, size);
  }
}

SIMD_INLINE bool is_far(ptrdiff_t step) { return step >= 512 || step <= -512; }

// The longer side is cut into bands whose cache lines stay in L1 from one row to the next.
SIMD_SHARED void copy_bands(ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t size, const char* source,
                            struct steps from, char* destination, struct steps to) {
  if (rows > columns) {
    const ptrdiff_t longer = rows;
    rows = columns, columns = longer, from = swapped(from), to = swapped(to);
  }
  const ptrdiff_t band = rows == 1 ? columns : is_far(from.column) || is_far(to.column) ? 8 : 64;
  for (ptrdiff_t column = 0; column < columns; column += band) {
    WITH_CONSTANT_SIZE(size, copy_elements, rows, lesser(columns - column, band),
                       source + column * from.column, from, destination + column * to.column, to);
  }
}

// Vectors do what they can, and leave at most a few rows or columns.
SIMD_INLINE void transpose_matrix(struct matrix m, ptrdiff_t size) {
  ptrdiff_t rows_done = 0, columns_done = 0;
#if SIMD_LANES > 1
  if (lesser(m.rows, m.columns) > 1) {
    if (transpose_lines(&m, size)) return;
    if (m.rows * size <= SIMD_SEGMENT) columns_done = interleave(&m, size);
    if (columns_done == 0 && m.columns * size <= SIMD_SEGMENT) rows_done = deinterleave(&m, size);
    if (columns_done + rows_done == 0 && transpose_squares(&m, size)) return;
  }
#endif
  if (rows_done == m.rows || columns_done == m.columns) return;
  copy_bands(m.rows - rows_done, m.columns - columns_done, size,
             m.source + rows_done * m.source_stride + columns_done * size,
             (struct steps){m.source_stride, size},
             m.destination + columns_done * m.destination_stride + rows_done * size,
             (struct steps){size, m.destination_stride});
}

SIMD_INLINE void transpose(size_t row_count, size_t column_count, size_t element_size,
                           const void* source, struct lutra_strides source_strides,
                           void* destination, struct lutra_strides destination_strides) {
  const ptrdiff_t rows = (ptrdiff_t)row_count, columns = (ptrdiff_t)column_count;
  const ptrdiff_t size = (ptrdiff_t)element_size;
  const struct steps from = {(ptrdiff_t)source_strides.row, (ptrdiff_t)source_strides.column};
  const struct steps to = {(ptrdiff_t)destination_strides.row,
                           (ptrdiff_t)destination_strides.column};
  if (from.column == size && to.row == size) {
    transpose_matrix((struct matrix){rows, columns, source, from.row, destination, to.column},
                     size);
  } else if (from.row == size && to.column == size) {
    transpose_matrix((struct matrix){columns, rows, source, from.column, destination, to.row},
                     size);
  } else {
    copy_bands(rows, columns, size, source, from, destination, to);
  }
}
