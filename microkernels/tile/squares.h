// Transposes a matrix whose sides are each at least a 16-byte segment. A square has as many rows
// and columns as a segment has elements, and each segment of the vectors transposes its own. At an
// edge, the last squares overlap the ones before.
#pragma once

#include "microkernels/simd/interleave.h"
#include "microkernels/tile/matrix.h"

enum {
  line_size = 64,
  segments_in_line = line_size / SIMD_SEGMENT,
};

SIMD_INLINE void prefetch_rows(const char* address, ptrdiff_t stride, ptrdiff_t rows) {
  SIMD_UNROLLED
  for (ptrdiff_t i = 0; i < rows; i++) {
    prefetch(address);
    STEP_TO_NEXT_ROW(address, stride);
  }
}

// Transposes the squares that are `spacing` bytes apart, one for each segment.
SIMD_INLINE void load_squares(vu8 x[], const char* source, ptrdiff_t stride, ptrdiff_t spacing,
                              ptrdiff_t size) {
  SIMD_UNROLLED
  for (ptrdiff_t i = 0; i < SIMD_SEGMENT / size; i++) {
    x[i] = spacing == SIMD_SEGMENT && __builtin_constant_p(spacing)
               ? u8_load(source)
               : segments_load(source, spacing);
    STEP_TO_NEXT_ROW(source, stride);
  }
  zip_all(x, SIMD_SEGMENT / size, size);
}

// How many vectors go to each destination row at once: a cache line, where the registers hold it.
SIMD_INLINE ptrdiff_t stack_vectors(ptrdiff_t size, bool streams) {
  return streams || size >= 4 ? line_size / SIMD_BYTES : 1;
}

// A stack is squares on top of one another, which become whole vectors of the destination's rows.
SIMD_INLINE void transpose_stack(const char* source, ptrdiff_t source_stride, char* destination,
                                 ptrdiff_t destination_stride, bool streams, ptrdiff_t size) {
  const ptrdiff_t side = SIMD_SEGMENT / size, spacing = side * source_stride;
  vu8 x[line_size / SIMD_BYTES][most_zipped];
  SIMD_UNROLLED
  for (ptrdiff_t v = 0; v < stack_vectors(size, streams); v++)
    load_squares(x[v], source + v * SIMD_SEGMENTS * spacing, source_stride, spacing, size);
  SIMD_UNROLLED
  for (ptrdiff_t i = 0; i < side; i++) {
    SIMD_UNROLLED
    for (ptrdiff_t v = 0; v < stack_vectors(size, streams); v++)
      u32_put(destination + v * SIMD_BYTES, (vu32)x[v][i], streams);
    STEP_TO_NEXT_ROW(destination, destination_stride);
  }
}

// Transposes the rows from `first` to `end`, for all columns. They are few enough for each of the
// source's cache lines to stay in L1 until it has been used up.
SIMD_INLINE void transpose_band(struct matrix m, ptrdiff_t first, ptrdiff_t end, bool streams,
                                ptrdiff_t size) {
  // The hardware prefetchers follow neither many streams nor, from these sizes, a stride.
  enum { least_far_row = 512, least_far_stride = 1024 };
  const ptrdiff_t side = SIMD_SEGMENT / size;
  const ptrdiff_t height = stack_vectors(size, streams) * SIMD_BYTES / size;
  // The source is fetched a line to the right, or if its rows are short, a band down.
  const ptrdiff_t ahead =
      m.columns * size >= least_far_row ? line_size : (end - first) * m.source_stride;
  const bool fetches_destination = !streams && size > 1 && m.destination_stride >= least_far_stride;
  for (ptrdiff_t next = 0; next < m.columns; next += side) {
    const ptrdiff_t column = lesser(next, m.columns - side);
    // The stacks that share the source's lines each prefetch for a part of the rows.
    const ptrdiff_t turn = next / side & (segments_in_line - 1), share = height / segments_in_line;
    const ptrdiff_t fetched = ahead + turn * (share * m.source_stride - SIMD_SEGMENT);
    const char* source = m.source + column * size;
    char* destination = m.destination + column * m.destination_stride;
    for (ptrdiff_t start = first; start < end; start += height) {
      const ptrdiff_t row = lesser(start, m.rows - height);
      const char* from = source + row * m.source_stride;
      char* to = destination + row * size;
      prefetch_rows(from + fetched, m.source_stride, share);
      if (fetches_destination && (start - first) * size % line_size == 0)
        prefetch_rows(to + side * m.destination_stride, m.destination_stride, side);
      transpose_stack(from, m.source_stride, to, m.destination_stride, streams, size);
    }
  }
}

// The rows that come before the destination's first whole cache line.
SIMD_INLINE ptrdiff_t rows_before_line(const char* destination, ptrdiff_t size) {
  return (ptrdiff_t)((0 - (uintptr_t)destination) % line_size) / size;
}

// How many of a side's `length` elements to take first, so that the rest is aligned. From eight
// lines on, that is worth repeating part of a square.
SIMD_INLINE ptrdiff_t aligning_head(const char* address, ptrdiff_t stride, ptrdiff_t length,
                                    ptrdiff_t size) {
  const bool aligns = length * size >= (ptrdiff_t)8 * line_size && stride % line_size == 0;
  return aligns ? rows_before_line(address, size) : 0;
}

// The rows in a band. Two lines of a destination row were fastest, but up to four go as one band.
SIMD_INLINE ptrdiff_t tall_band(ptrdiff_t rows, ptrdiff_t size) {
  const ptrdiff_t line = line_size >> __builtin_ctz((unsigned)size);
  return rows <= 4 * line ? rows : 2 * line;
}

// For at least one stack's rows.
SIMD_INLINE void transpose_tall(struct matrix m, ptrdiff_t size) {
  const ptrdiff_t band = tall_band(m.rows, size);
  const ptrdiff_t head = aligning_head(m.destination, m.destination_stride, m.rows, size);
  for (ptrdiff_t first = 0, end = head != 0 ? head : band; first < m.rows; first = end, end += band)
    transpose_band(m, first, lesser(end, m.rows), false, size);
}

// For few rows: `across` squares side by side, whose segments are stored one by one.
SIMD_INLINE void transpose_flat(struct matrix m, ptrdiff_t across, ptrdiff_t size) {
  const ptrdiff_t side = SIMD_SEGMENT / size, width = across * side;
  for (ptrdiff_t next = 0; next < m.columns; next += width) {
    const ptrdiff_t column = lesser(next, m.columns - width);
    for (ptrdiff_t start = 0; start < m.rows; start += side) {
      const ptrdiff_t row = lesser(start, m.rows - side);
      vu8 x[most_zipped];
      load_squares(x, m.source + row * m.source_stride + column * size, m.source_stride,
                   across == 1 ? 0 : SIMD_SEGMENT, size);
      char* to = m.destination + column * m.destination_stride + row * size;
      SIMD_UNROLLED
      for (ptrdiff_t segment = 0; segment < across; segment++) {
        SIMD_UNROLLED
        for (ptrdiff_t i = 0; i < side; i++) {
          segment_store(to, x[i], segment);
          STEP_TO_NEXT_ROW(to, m.destination_stride);
        }
      }
    }
  }
}

SIMD_INLINE void transpose_squares_of(struct matrix m, ptrdiff_t size) {
  if (m.rows * size >= stack_vectors(size, false) * SIMD_BYTES) {
    transpose_tall(m, size);
  } else if (SIMD_SEGMENTS > 1 && m.columns * size >= SIMD_BYTES) {
    transpose_flat(m, SIMD_SEGMENTS, size);
  } else {
    transpose_flat(m, 1, size);
  }
}

// Returns false, and does nothing, if a side is too short.
SIMD_SHARED bool transpose_squares(const struct matrix* m, ptrdiff_t size) {
  if (lesser(m->rows, m->columns) * size < SIMD_SEGMENT) return false;
  WITH_CONSTANT_SIZE(size, transpose_squares_of, *m);
  return true;
}
