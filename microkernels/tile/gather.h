// Copies strided or broadcast rows into a dense tile.
#pragma once

#include "microkernels/tile/rows.h"

// Fills the tile with its first row, by doubling what it has.
SIMD_INLINE void repeat_first_row(char* tile, size_t row_size, size_t size) {
  for (size_t filled = row_size; filled < size; filled *= 2) {
    const size_t more = size_min(filled, size - filled);
    if (SIMD_LANES == 1) memcpy(tile + filled, tile, more);
    _Pragma("GCC unroll 2") for (size_t offset = 0; SIMD_LANES > 1 && offset < more;
                                 offset += sizeof(vu8))
        u8_store(tile + filled + offset, u8_load(tile + offset));
  }
}

#if SIMD_LANES == 1

SIMD_INLINE void fill_row(char* row, size_t row_size, const char* element, size_t element_size) {
  memcpy(row, element, element_size);
  repeat_first_row(row, element_size, row_size);
}

#else

SIMD_INLINE void fill_row(char* row, size_t row_size, const char* element, size_t element_size) {
  const vu32 copies = repeat_element(element, element_size);
  for (size_t offset = 0; offset < row_size; offset += SIMD_BYTES) u32_store(row + offset, copies);
}

enum { most_shuffled_columns = 32 };

// Repeats each of a run of adjacent elements across a short row. Every 16 bytes of them become
// 16 * columns bytes by the same shuffles. Returns how many rows that did.
SIMD_INLINE size_t spread_elements(size_t rows, size_t columns, size_t element_size,
                                   const char* source, char* tile) {
  const size_t group_size = 16 * columns, groups = rows * element_size / 16;
  // Exact for offsets within a group.
  const uint32_t inverse_row_size = 65536 / (uint32_t)(columns * element_size) + 1;
  // A group's last vector spills into the next group, so it is stored first.
  for (size_t vector = (group_size - 1) / SIMD_BYTES + 1; vector-- != 0;) {
    vu32 sources[SIMD_BLOCK_VECTORS];
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
      const vu32 offset = (vu32)i32_lane_index() + (uint32_t)(vector * SIMD_BYTES + i * SIMD_LANES);
      const vu32 element = offset * inverse_row_size >> 16;
      sources[i] = ((element << __builtin_ctz((unsigned)element_size)) +
                    (offset & (uint32_t)(element_size - 1))) &
                   15u;
    }
    const vu8 shuffle = block_narrow_u8(sources, 0);
    _Pragma("GCC unroll 4") for (size_t group = 0; group < groups; group++) {
      u8_store(tile + group * group_size + vector * SIMD_BYTES,
               u8_shuffle16(source + 16 * group, shuffle));
    }
  }
  return groups * 16 / element_size;
}

#endif

SIMD_INLINE void gather(size_t rows, size_t columns, size_t element_size, const void* first,
                        size_t row_stride, size_t column_stride, void* destination) {
  const char* source = first;
  char* tile = destination;
  const size_t row_size = columns * element_size;
  const size_t distinct_rows = row_stride == 0 ? 1 : rows;
  size_t row = 0;
#if SIMD_LANES > 1
  if (column_stride == 0 && row_stride == element_size && columns <= most_shuffled_columns &&
      row_size < SIMD_BYTES) {
    row = spread_elements(rows, columns, element_size, source, tile);
  }
#endif
  if (column_stride != 0) copy_rows(distinct_rows, row_size, source, row_stride, tile, row_size);
  for (; column_stride == 0 && row < distinct_rows; row++)
    fill_row(tile + row * row_size, row_size, source + row * row_stride, element_size);
  if (distinct_rows != rows) repeat_first_row(tile, row_size, rows * row_size);
}
