// Copies and fills a span: any number of adjacent bytes.
#pragma once

#include "microkernels/movement/kernels.h"
#include "microkernels/tile/rows.h"

// How far ahead a tensor is prefetched, and how often. The hardware fetches the line in between,
// and prefetching every line would take too many load slots from the copy.
enum { prefetch_size = 2048, prefetch_spacing = 2 * lutra_line_size };

// What to add to an address in a row, to get one that is needed about prefetch_size bytes later.
SIMD_INLINE ptrdiff_t prefetch_offset(size_t row_size, ptrdiff_t stride) {
  if (row_size > 2 * (size_t)prefetch_size) return prefetch_size;
  return (ptrdiff_t)divide_up(prefetch_size, row_size) * stride;
}

// Fewer bytes than a vector's, or on the scalar ISA any number.
SIMD_INLINE void copy_short_span(char* to, const char* from, size_t size) {
  if (SIMD_LANES == 1 || (sizeof(vu8) > 64 && size >= 8)) {
    memcpy(to, from, size);
    return;
  }
  bool is_done = false;
  SIMD_UNROLLED
  for (int shift = 5; shift >= 0; shift--) {
    const size_t piece = (size_t)1 << shift;
    if (is_done || piece >= sizeof(vu8) || size < piece) continue;
    copy_piece(to, from, piece);
    copy_piece(to + size - piece, from + size - piece, piece);
    is_done = true;
  }
}

// The bytes from an address to the next that is aligned to a vector: from 1 to a whole one.
SIMD_INLINE size_t bytes_to_next_vector(const char* address) {
  return sizeof(vu8) - (uintptr_t)address % sizeof(vu8);
}

// The size is a constant power of two. It may also prefetch as many bytes at `fetched`.
SIMD_INLINE void copy_chunk(char* to, const char* from, size_t size, const char* fetched,
                            bool prefetches) {
  if (SIMD_LANES == 1 || size < sizeof(vu8)) copy_piece(to, from, size);
  SIMD_UNROLLED
  for (size_t offset = 0; SIMD_LANES > 1 && offset + sizeof(vu8) <= size; offset += sizeof(vu8)) {
    if (prefetches && offset % prefetch_spacing == 0) prefetch(fetched + offset);
    u32_put(to + offset, u32_load(from + offset), false);
  }
}

// A span's two ends may overlap the aligned stores between them. Each end is this long.
enum { end_size = SIMD_UNALIGNED_STORE_BYTES };

// `fetched` is any valid address, even if it is not prefetched.
SIMD_INLINE void copy_span(char* to, const char* from, size_t size, const char* fetched,
                           bool prefetches) {
  enum { chunk_size = 4 * sizeof(vu8) };
  if (SIMD_LANES == 1 || size < sizeof(vu8)) {
    copy_short_span(to, from, size);
    return;
  }
  size_t offset = (0 - (uintptr_t)to) % end_size;
  if (offset != 0) copy_chunk(to, from, end_size, NULL, false);
  if (end_size < sizeof(vu8) && ((uintptr_t)(to + offset) & end_size)) {
    copy_chunk(to + offset, from + offset, end_size, NULL, false);
    offset += end_size;
  }
  for (; offset + chunk_size <= size; offset += chunk_size)
    copy_chunk(to + offset, from + offset, chunk_size, fetched + offset, prefetches);
  if (offset == size) return;
  const size_t rest = size - offset;
  SIMD_UNROLLED
  for (int shift = 1; shift <= 3; shift++) {
    const size_t piece = chunk_size >> shift;
    if (piece < end_size || (rest & piece) == 0) continue;
    copy_chunk(to + offset, from + offset, piece, fetched + offset, prefetches && shift == 1);
    offset += piece;
  }
  if (offset != size)
    copy_chunk(to + size - end_size, from + size - end_size, end_size, NULL, false);
}

// `word` is copies of an element, to which the address is aligned. The size is whole elements.
SIMD_INLINE void fill_span(char* to, uint64_t word, size_t size) {
#if SIMD_LANES > 1
  if (size >= sizeof(vu8)) {
    const vu32 copies = repeat_element((const char*)&word, sizeof word);
    const size_t last = size - sizeof(vu8);
    u32_store(to, copies);
    _Pragma("GCC unroll 2") for (size_t offset = bytes_to_next_vector(to); offset < last;
                                 offset += sizeof(vu8)) u32_put(to + offset, copies, false);
    u32_store(to + last, copies);
    return;
  }
#endif
  if (size < sizeof word) {
    store_low_bytes(to, word, size);
    return;
  }
  for (size_t offset = 0; offset < size - sizeof word; offset += sizeof word)
    memcpy(to + offset, &word, sizeof word);
  memcpy(to + size - sizeof word, &word, sizeof word);
}
