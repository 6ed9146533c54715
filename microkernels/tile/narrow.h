// Transposes between a few long rows, called planes here, and a dense run of short rows that have
// one element of each plane, such as pixels. The planes are rounded up to `count`, a power of two.
// Where that adds any, a segment of short rows ends in bytes that belong to the next segment.
#pragma once

#include "microkernels/simd/interleave.h"
#include "microkernels/tile/matrix.h"

SIMD_INLINE ptrdiff_t round_up_planes(ptrdiff_t planes) {
  return (ptrdiff_t)1 << bit_width((uint64_t)planes - 1);
}

// The bytes of short rows that one segment moves.
SIMD_INLINE ptrdiff_t used_bytes(ptrdiff_t planes, ptrdiff_t count) {
  return SIMD_SEGMENT / count * planes;
}

// How many of the short rows vectors can move without going past the last. 0 if they are too few.
SIMD_INLINE ptrdiff_t rows_for_vectors(ptrdiff_t rows, ptrdiff_t planes, ptrdiff_t size) {
  if (planes > lesser(most_zipped, SIMD_SEGMENT / size)) return 0;
  ptrdiff_t overrun = SIMD_SEGMENT - used_bytes(planes, round_up_planes(planes));
  for (; overrun > 0; overrun -= planes * size) rows--;
  return rows * size >= SIMD_BYTES ? rows : 0;
}

SIMD_INLINE void interleave_planes(struct matrix m, vu8 packing, bool packs, ptrdiff_t count,
                                   ptrdiff_t size) {
  const ptrdiff_t width = SIMD_BYTES / size, step = used_bytes(m.rows, count);
  for (ptrdiff_t next = 0; next < m.columns; next += width) {
    const ptrdiff_t column = lesser(next, m.columns - width);
    const char* from = m.source + column * size;
    vu8 x[most_zipped];
    SIMD_UNROLLED
    for (ptrdiff_t i = 0; i < count; i++) {
      const bool is_plane = i <= count / 2 || i < m.rows;
      x[i] = is_plane ? u8_load(from) : x[0];
      STEP_TO_NEXT_ROW(from, m.source_stride);
    }
    zip_all(x, count, size);
    SIMD_UNROLLED
    for (ptrdiff_t i = 0; i < count; i++) x[i] = packs ? segments_shuffle(x[i], packing) : x[i];
    char* to = m.destination + column * m.destination_stride;
    SIMD_UNROLLED
    for (ptrdiff_t segment = 0; segment < SIMD_SEGMENTS; segment++) {
      SIMD_UNROLLED
      for (ptrdiff_t i = 0; i < count; i++) {
        segment_store(to, x[i], segment);
        STEP_TO_NEXT_ROW(to, step);
      }
    }
  }
}

// The shuffle that closes the gaps which the added planes leave.
SIMD_INLINE vu8 packing_shuffle(ptrdiff_t row_size, ptrdiff_t padded_size) {
  char index[SIMD_SEGMENT] = {0}, *next = index;
  for (ptrdiff_t start = 0; start < SIMD_SEGMENT; start += padded_size) {
    for (ptrdiff_t i = 0; i < row_size; i++) *next++ = (char)(start + i);
  }
  return segments_load(index, 0);
}

SIMD_INLINE void interleave_of(struct matrix m, ptrdiff_t size) {
  const ptrdiff_t planes = round_up_planes(m.rows);
  SIMD_UNROLLED
  for (int shift = 1; shift <= 4; shift++) {
    const ptrdiff_t count = (ptrdiff_t)1 << shift;
    if (count != planes || count * size > SIMD_SEGMENT) continue;
    if (count > 2 && count * size < SIMD_SEGMENT && m.rows != count) {
      interleave_planes(m, packing_shuffle(m.rows * size, count * size), true, count, size);
    } else {
      interleave_planes(m, u8(0), false, count, size);
    }
  }
}

// The source's rows are the planes. Returns how many of the columns it has done.
SIMD_SHARED ptrdiff_t interleave(const struct matrix* matrix, ptrdiff_t size) {
  struct matrix m = *matrix;
  if (m.destination_stride != m.rows * size) return 0;
  m.columns = rows_for_vectors(m.columns, m.rows, size);
  if (m.columns != 0) WITH_CONSTANT_SIZE(size, interleave_of, m);
  return m.columns;
}

// The shuffle that gathers a segment of short rows into one piece for each plane.
SIMD_INLINE vu8 sorting_shuffle(ptrdiff_t planes, ptrdiff_t piece, ptrdiff_t size) {
  char index[SIMD_SEGMENT] = {0}, *next = index;
  for (ptrdiff_t plane = 0; plane < planes; plane++) {
    for (ptrdiff_t i = 0; i < piece; i++)
      *next++ = (char)((i & -size) * planes + plane * size + (i & (size - 1)));
  }
  return segments_load(index, 0);
}

SIMD_INLINE void deinterleave_planes(struct matrix m, bool sorts, ptrdiff_t count, ptrdiff_t size) {
  const ptrdiff_t height = SIMD_BYTES >> __builtin_ctz((unsigned)size);
  const ptrdiff_t piece = SIMD_SEGMENT / count, step = used_bytes(m.columns, count);
  const vu8 sorting = sorts ? sorting_shuffle(m.columns, piece, size) : u8(0);
  for (ptrdiff_t next = 0; next < m.rows; next += height) {
    const ptrdiff_t row = lesser(next, m.rows - height);
    const char* from = m.source + row * m.source_stride;
    vu8 x[most_zipped];
    SIMD_UNROLLED
    for (ptrdiff_t i = 0; i < count; i++) {
      x[i] = segments_load(from, count * step);
      if (sorts) x[i] = segments_shuffle(x[i], sorting);
      STEP_TO_NEXT_ROW(from, step);
    }
    zip_all(x, count, piece);
    char* to = m.destination + row * size;
    SIMD_UNROLLED
    for (ptrdiff_t i = 0; i < count; i++) {
      if (i <= count / 2 || i < m.columns) u8_store(to, x[i]);
      STEP_TO_NEXT_ROW(to, m.destination_stride);
    }
  }
}

// The destination's rows are the planes. Returns how many of the source's rows it has done.
SIMD_SHARED ptrdiff_t deinterleave(const struct matrix* matrix, ptrdiff_t size) {
  struct matrix m = *matrix;
  if (m.source_stride != m.columns * size) return 0;
  m.rows = rows_for_vectors(m.rows, m.columns, size);
  const ptrdiff_t planes = m.rows == 0 ? 0 : round_up_planes(m.columns);
  SIMD_UNROLLED
  for (int shift = 1; shift <= 4; shift++) {
    const ptrdiff_t count = (ptrdiff_t)1 << shift;
    if (count != planes) continue;
    if (count * size < SIMD_SEGMENT) {
      deinterleave_planes(m, true, count, size);
    } else {
      deinterleave_planes(m, false, count, size);
    }
  }
  return m.rows;
}
