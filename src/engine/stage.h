// Staging: copying elements that are not adjacent through a buffer in which they are.
#pragma once

#include "src/engine/tile.h"

// Elements where the caller has them.
struct lutra_matrix {
  size_t rows, columns, element_size;
  // In bytes.
  ptrdiff_t row_stride, column_stride;
};

static inline struct lutra_strides strides_of_matrix(struct lutra_matrix matrix) {
  return (struct lutra_strides){(size_t)matrix.row_stride, (size_t)matrix.column_stride};
}

// For rows of adjacent bytes, which need no kernel. The buffer's rows start `pitch` bytes apart.
static inline void stage_rows(size_t rows, size_t row_size, const char* source,
                              ptrdiff_t row_stride, char* buffer, size_t pitch) {
  for (size_t row = 0; row < rows; row++)
    memcpy(buffer + row * pitch, source + (ptrdiff_t)row * row_stride, row_size);
}

// For any matrix. If the matrix's column stride is 0 or one element,
// lutra_tile_slack bytes after the last may be overwritten.
static inline void stage_in(const struct lutra_target* target, struct lutra_matrix matrix,
                            const char* source, char* buffer, size_t pitch) {
  const size_t size = matrix.element_size, row_size = matrix.columns * size;
  const struct lutra_strides from = strides_of_matrix(matrix);
  if (from.column <= size && pitch == row_size) {
    gather_of(target)(matrix.rows, matrix.columns, size, source, from.row, from.column, buffer);
  } else if (from.column == size) {
    stage_rows(matrix.rows, row_size, source, matrix.row_stride, buffer, pitch);
  } else {
    transpose_of(target)(matrix.rows, matrix.columns, size, source, from, buffer,
                         (struct lutra_strides){pitch, size});
  }
}

static inline void stage_out(const struct lutra_target* target, struct lutra_matrix matrix,
                             char* destination, const char* buffer, size_t pitch) {
  const size_t size = matrix.element_size, row_size = matrix.columns * size;
  const struct lutra_strides to = strides_of_matrix(matrix);
  if (to.column == size && pitch == row_size) {
    scatter_of(target)(matrix.rows, row_size, buffer, destination, to.row);
  } else {
    transpose_of(target)(matrix.rows, matrix.columns, size, buffer,
                         (struct lutra_strides){pitch, size}, destination, to);
  }
}
