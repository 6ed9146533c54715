// Transposes in squares whose side is a cache line, so that each line is read once and written
// once. squares.h visits a source line four times, which is slow where the cache cannot keep it.
#pragma once

#include "microkernels/tile/squares.h"

enum { vectors_in_line = line_size / SIMD_BYTES };

// The same row of each of the 4 x 4 small squares in a large one. Each line has one column of them.
struct gathered_row {
  vu8 lines[segments_in_line][vectors_in_line];
};

// The small squares are `spacing` bytes below one another.
SIMD_INLINE void gather_row(const char* source, ptrdiff_t spacing, struct gathered_row* row) {
  SIMD_UNROLLED
  for (ptrdiff_t down = 0; down < vectors_in_line; down++) {
    SIMD_UNROLLED
    for (ptrdiff_t across = 0; across < vectors_in_line; across++) {
      vi32 x[SIMD_SEGMENTS];
      SIMD_UNROLLED
      for (ptrdiff_t i = 0; i < SIMD_SEGMENTS; i++)
        x[i] = i32_load(source + (down * SIMD_SEGMENTS + i) * spacing + across * SIMD_BYTES);
      // Transposes the vectors' segments.
      SIMD_UNROLLED
      for (int bit = 0; bit < __builtin_ctz(SIMD_SEGMENTS); bit++)
        swap_lanes_of_all(x, SIMD_SEGMENTS, (size_t)1 << bit,
                          __builtin_ctz(SIMD_SEGMENT / 4) + bit);
      SIMD_UNROLLED
      for (ptrdiff_t i = 0; i < SIMD_SEGMENTS; i++)
        row->lines[across * SIMD_SEGMENTS + i][down] = (vu8)x[i];
    }
  }
}

// Transposes one column of small squares into whole lines of the destination.
SIMD_INLINE void put_column(const struct gathered_row rows[], ptrdiff_t column, char* destination,
                            ptrdiff_t stride, ptrdiff_t size) {
  const ptrdiff_t side = SIMD_SEGMENT / size;
  vu8 x[vectors_in_line][most_zipped];
  SIMD_UNROLLED
  for (ptrdiff_t v = 0; v < vectors_in_line; v++) {
    SIMD_UNROLLED
    for (ptrdiff_t i = 0; i < side; i++) x[v][i] = rows[i].lines[column][v];
    zip_all(x[v], side, size);
  }
  destination += column * side * stride;
  SIMD_UNROLLED
  for (ptrdiff_t i = 0; i < side; i++) {
    SIMD_UNROLLED
    for (ptrdiff_t v = 0; v < vectors_in_line; v++)
      u32_put(destination + v * SIMD_BYTES, (vu32)x[v][i], false);
    STEP_TO_NEXT_ROW(destination, stride);
  }
}

// With AVX-512, a large square of 4-byte elements needs no stack, and is quick with any stride.
SIMD_INLINE bool fits_registers(ptrdiff_t size) { return vectors_in_line == 1 && size == 4; }

SIMD_INLINE void transpose_large_square(const char* source, ptrdiff_t source_stride,
                                        char* destination, ptrdiff_t destination_stride,
                                        ptrdiff_t size) {
  const ptrdiff_t side = SIMD_SEGMENT / size;
  struct gathered_row rows[most_zipped];
  if (fits_registers(size)) {
    SIMD_UNROLLED
    for (ptrdiff_t i = 0; i < side; i++) {
      gather_row(source, side * source_stride, &rows[i]);
      STEP_TO_NEXT_ROW(source, source_stride);
    }
    SIMD_UNROLLED
    for (ptrdiff_t i = 0; i < segments_in_line; i++)
      put_column(rows, i, destination, destination_stride, size);
    return;
  }
  _Pragma("GCC unroll 1") for (ptrdiff_t i = 0; i < side; i++)
      gather_row(source + i * source_stride, side * source_stride, &rows[i]);
  _Pragma("GCC unroll 1") for (ptrdiff_t i = 0; i < segments_in_line; i++)
      put_column(rows, i, destination, destination_stride, size);
}

SIMD_INLINE void transpose_lines_of(struct matrix m, ptrdiff_t size) {
  const ptrdiff_t line = line_size / size, band = (fits_registers(size) ? 2 : 8) * line;
  // A first square that would start before the matrix is moved in, as the last one is.
  const ptrdiff_t top = aligning_head(m.destination, m.destination_stride, m.rows, size);
  const ptrdiff_t left = aligning_head(m.source, m.source_stride, m.columns, size);
  for (ptrdiff_t first = top == 0 ? 0 : top - line; first < m.rows; first += band) {
    for (ptrdiff_t next = left == 0 ? 0 : left - line; next < m.columns; next += line) {
      const ptrdiff_t column = next < 0 ? 0 : lesser(next, m.columns - line);
      for (ptrdiff_t start = first; start < lesser(first + band, m.rows); start += line) {
        const ptrdiff_t row = start < 0 ? 0 : lesser(start, m.rows - line);
        transpose_large_square(m.source + row * m.source_stride + column * size, m.source_stride,
                               m.destination + column * m.destination_stride + row * size,
                               m.destination_stride, size);
      }
    }
  }
}

// Whether one of transpose_tall's bands has more lines for a set of L1 than the set
// holds. Addresses 4 kB apart share a set, so this happens where the stride has a large power of
// two.
SIMD_INLINE bool has_cache_set_conflicts(const struct matrix* m, ptrdiff_t size) {
  enum { way_size = 4096, ways = 8 };
  const size_t stride = (size_t)m->source_stride | way_size;
  return tall_band(m->rows, size) * (ptrdiff_t)(stride & (0 - stride)) > (ptrdiff_t)ways * way_size;
}

// Returns false, and does nothing, where squares.h is quicker or a side is too short.
SIMD_SHARED bool transpose_lines(const struct matrix* m, ptrdiff_t size) {
  if (lesser(m->rows, m->columns) * size < line_size) return false;
  if (!has_cache_set_conflicts(m, size) && !fits_registers(size)) return false;
  WITH_CONSTANT_SIZE(size, transpose_lines_of, *m);
  return true;
}
