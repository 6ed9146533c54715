// Copies rows of adjacent bytes, from any stride to any other.
#pragma once

#include "microkernels/loops/block.h"

SIMD_INLINE void copy_piece(char* to, const char* from, size_t size) {
  // gcc would move these 32 bytes as two halves.
  typedef uint8_t half_line __attribute__((vector_size(32), aligned(1), may_alias));
  if (size == 32 && sizeof(vu8) == 64) {
    *(half_line*)to = *(const half_line*)from;
  } else {
    memcpy(to, from, size);
  }
}

// A row of up to two pieces is its first and its last, which may overlap. On short rows that is
// much faster than a masked vector, which mostly straddles two cache lines.
SIMD_INLINE void copy_short_rows(size_t piece, size_t rows, size_t size, const char* source,
                                 ptrdiff_t source_stride, char* destination,
                                 ptrdiff_t destination_stride) {
  _Pragma("GCC unroll 2") for (ptrdiff_t row = 0; row < (ptrdiff_t)rows; row++) {
    const char* from = source + row * source_stride;
    char* to = destination + row * destination_stride;
    if (piece >= 16) prefetch(to + 8 * destination_stride);
    copy_piece(to, from, piece);
    copy_piece(to + size - piece, from + size - piece, piece);
  }
}

// A store that straddles two cache lines stalls unless both are in L1, hence the prefetches. A
// negative stride has wrapped around.
SIMD_SHARED void copy_rows(size_t rows, size_t size, const char* source, size_t source_step,
                           char* destination, size_t destination_step) {
  const ptrdiff_t source_stride = (ptrdiff_t)source_step;
  const ptrdiff_t destination_stride = (ptrdiff_t)destination_step;
  // A return in this loop would keep gcc from giving each copy a constant size.
  const int fitting_shift = (int)bit_width((size - 1) / 2);
  bool is_done = false;
  SIMD_UNROLLED
  for (int shift = 0; shift <= 5; shift++) {
    const size_t piece = (size_t)1 << shift;
    if (shift != fitting_shift || piece >= size_max(sizeof(vu8), 16)) continue;
    copy_short_rows(piece, rows, size, source, source_stride, destination, destination_stride);
    is_done = true;
  }
  for (ptrdiff_t row = 0; row < (ptrdiff_t)rows && !is_done; row++) {
    const char* from = source + row * source_stride;
    char* to = destination + row * destination_stride;
    if (SIMD_LANES == 1 || size < sizeof(vu8)) {
      memcpy(to, from, size);
      continue;
    }
    const size_t last = size - sizeof(vu8);
    for (size_t offset = 0; offset < last; offset += sizeof(vu8)) {
      prefetch(to + 4 * destination_stride + offset);
      u8_store(to + offset, u8_load(from + offset));
    }
    prefetch(to + 4 * destination_stride + last);
    u8_store(to + last, u8_load(from + last));
  }
}

SIMD_INLINE void scatter(size_t rows, size_t row_size, const void* tile, void* destination,
                         size_t row_stride) {
  copy_rows(rows, row_size, tile, row_size, destination, row_stride);
}
