// Copies rows whose elements lie at listed offsets into a dense tile.
#pragma once

#include "microkernels/loops/block.h"

#if SIMD_LANES > 1

// Whether the elements of one row are all the bytes up to the next. They lie within 16.
SIMD_INLINE bool are_adjacent(size_t columns, size_t size, size_t row_stride,
                              const size_t* offsets) {
  uint32_t bytes = 0;
  for (size_t column = 0; column < columns; column++)
    bytes |= ((1u << size) - 1) << offsets[column];
  return row_stride <= 16 && bytes == (1u << row_stride) - 1;
}

// Where a row comes from 16 bytes, each vector of it is one shuffle. The bytes in a gap between
// rows may not be read, so there must be none. Returns how many rows it did.
SIMD_INLINE size_t shuffle_rows(size_t rows, size_t columns, size_t size, const char* source,
                                size_t row_stride, const size_t* offsets, char* tile) {
  enum { most_row_size = 256 };
  const size_t row_size = columns * size;
  size_t span = 0;
  for (size_t column = 0; column < columns; column++) span = size_max(span, offsets[column] + size);
  if (span > 16 || row_size > most_row_size || !are_adjacent(columns, size, row_stride, offsets))
    return 0;
  // The last rows have fewer than 16 bytes of the tensor from their start on.
  rows -= size_min(rows, divide_up(16 - span, row_stride));
  uint8_t order[most_row_size + SIMD_BYTES] = {0};
  for (size_t column = 0; column < columns; column++) {
    const uint64_t bytes = 0x0706050403020100 + offsets[column] * UINT64_C(0x0101010101010101);
    memcpy(order + column * size, &bytes, sizeof bytes);
  }
  // A row's last vector spills into the next row, so the last vectors are stored first.
  for (size_t end = round_up(row_size, SIMD_BYTES); end != 0; end -= SIMD_BYTES) {
    const vu8 shuffle = u8_load(order + end - SIMD_BYTES) & 15;
    char* to = tile + end - SIMD_BYTES;
    _Pragma("GCC unroll 4") for (size_t row = 0; row < rows; row++)
        u8_store(to + row * row_size, u8_shuffle16(source + row * row_stride, shuffle));
  }
  return rows;
}

#endif

// The longer side is the inner loop.
SIMD_INLINE void copy_listed(size_t rows, size_t columns, size_t size, const char* source,
                             size_t row_stride, const size_t* offsets, char* tile) {
  const size_t row_size = columns * size;
  for (size_t column = 0; rows > columns && column < columns; column++) {
    const char* from = source + offsets[column];
    char* to = tile + column * size;
    _Pragma("GCC unroll 4") for (size_t row = 0; row < rows; row++)
        memcpy(to + row * row_size, from + row * row_stride, size);
  }
  for (size_t row = 0; rows <= columns && row < rows;
       row++, source += row_stride, tile += row_size) {
    _Pragma("GCC unroll 4") for (size_t column = 0; column < columns; column++)
        memcpy(tile + column * size, source + offsets[column], size);
  }
}

SIMD_INLINE void gather_listed(size_t rows, size_t columns, size_t element_size, const void* first,
                               size_t row_stride, const size_t* offsets, void* destination) {
  size_t done = 0;
#if SIMD_LANES > 1
  done = shuffle_rows(rows, columns, element_size, first, row_stride, offsets, destination);
  if (done == rows) return;
#endif
  const char* source = (const char*)first + done * row_stride;
  char* tile = (char*)destination + done * columns * element_size;
  SIMD_UNROLLED
  for (int shift = 0; shift < 4; shift++) {
    const size_t size = (size_t)1 << shift;
    if (element_size == size)
      copy_listed(rows - done, columns, size, source, row_stride, offsets, tile);
  }
}
