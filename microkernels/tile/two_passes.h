// Transposes where a segment is a whole 128-byte vector. A square then has more rows than zip_all
// takes, so it goes in two passes, with the destination holding it in between.
#pragma once

#include "microkernels/tile/narrow.h"

SIMD_INLINE void zip_rows_of(const char* source, ptrdiff_t source_stride, char* destination,
                             ptrdiff_t destination_stride, const vu8* sorting, ptrdiff_t count,
                             ptrdiff_t size) {
  vu8 x[most_zipped];
  SIMD_UNROLLED
  for (ptrdiff_t i = 0; i < count; i++) {
    x[i] = u8_load(source + i * source_stride);
    if (sorting != NULL) x[i] = segments_shuffle(x[i], *sorting);
  }
  zip_all(x, count, size);
  SIMD_UNROLLED
  for (ptrdiff_t i = 0; i < count; i++) u8_store(destination + i * destination_stride, x[i]);
}

// What zip_all would do to `count` vectors in memory, from 16 to 128, after an optional shuffle.
SIMD_SHARED void zip_rows(const char* source, ptrdiff_t source_stride, char* destination,
                          ptrdiff_t stride, const vu8* sorting, ptrdiff_t count, ptrdiff_t size) {
  const ptrdiff_t sets = count / most_zipped;
  for (ptrdiff_t set = 0; set < sets; set++) {
    const char* from = source + set * most_zipped * source_stride;
    char* to = destination + set * stride;
    if (sorting == NULL)
      zip_rows_of(from, source_stride, to, sets * stride, NULL, most_zipped, size);
    if (sorting != NULL)
      zip_rows_of(from, source_stride, to, sets * stride, sorting, most_zipped, size);
  }
  SIMD_UNROLLED
  for (int shift = 1; shift <= 3; shift++) {
    for (ptrdiff_t i = 0; sets == 1 << shift && i < most_zipped; i++) {
      char* place = destination + i * sets * stride;
      zip_rows_of(place, stride, place, stride, NULL, 1 << shift, most_zipped * size);
    }
  }
}

// For any matrix. The columns of most_zipped rows become pieces of vectors, each stored by itself.
SIMD_INLINE void transpose_in_pieces(struct matrix m, ptrdiff_t size) {
  const ptrdiff_t width = SIMD_BYTES / size, piece = most_zipped * size,
                  row_size = m.columns * size;
  const bool is_dense = m.source_stride == row_size;
  for (ptrdiff_t row = 0; row < m.rows; row += most_zipped) {
    const ptrdiff_t height = lesser(m.rows - row, most_zipped);
    for (ptrdiff_t next = 0; next < m.columns; next += width) {
      const ptrdiff_t columns = lesser(width, m.columns),
                      column = lesser(next, m.columns - columns);
      vu8 x[most_zipped] = {0};
      for (ptrdiff_t i = 0; i < height; i++) {
        const ptrdiff_t readable = is_dense ? (m.rows - row - i) * row_size : row_size;
        x[i] = (vu8)load_up_to(m.source + (row + i) * m.source_stride + column * size, readable);
      }
      zip_rows((char*)x, SIMD_BYTES, (char*)x, SIMD_BYTES, NULL, most_zipped, size);
      for (ptrdiff_t i = 0; i < columns; i++) {
        u8_store_piece(m.destination + (column + i) * m.destination_stride + row * size,
                       x[i * piece / SIMD_BYTES], i * piece % SIMD_BYTES, height * size);
      }
    }
  }
}

SIMD_INLINE bool is_zipped_whole(ptrdiff_t planes) {
  return planes >= most_zipped && (planes & (planes - 1)) == 0;
}

// Returns false, and does nothing, if a side is too short.
SIMD_SHARED bool transpose_squares(const struct matrix* matrix, ptrdiff_t size) {
  // A piece costs about as much as this many bytes do one by one.
  enum { least_piece = 8 };
  const struct matrix m = *matrix;
  const ptrdiff_t side = SIMD_BYTES / size;
  const bool is_tall = m.rows >= side, is_wide = m.columns >= side;
  const bool has_dense_source = m.source_stride == m.columns * size;
  const bool has_dense_destination = m.destination_stride == m.rows * size;
  if (is_wide && (is_tall || (has_dense_destination && is_zipped_whole(m.rows)))) {
    const ptrdiff_t height = lesser(m.rows, side);
    for (ptrdiff_t start = 0; start < m.rows; start += side) {
      for (ptrdiff_t next = 0; next < m.columns; next += side) {
        const ptrdiff_t row = lesser(start, m.rows - height),
                        column = lesser(next, m.columns - side);
        zip_rows(m.source + row * m.source_stride + column * size, m.source_stride,
                 m.destination + column * m.destination_stride + row * size,
                 is_tall ? m.destination_stride : SIMD_BYTES, NULL, height, size);
      }
    }
  } else if (is_tall && has_dense_source && is_zipped_whole(m.columns)) {
    const ptrdiff_t piece = SIMD_BYTES / m.columns;
    const vu8 sorting = sorting_shuffle(m.columns, piece, size);
    for (ptrdiff_t start = 0; start < m.rows; start += side) {
      const ptrdiff_t row = lesser(start, m.rows - side);
      zip_rows(m.source + row * m.source_stride, SIMD_BYTES, m.destination + row * size,
               m.destination_stride, &sorting, m.columns, piece);
    }
  } else if (lesser(m.rows, m.columns) * size >= least_piece && m.rows * m.columns >= SIMD_BYTES) {
    transpose_in_pieces(m, size);
  } else {
    return false;
  }
  return true;
}
