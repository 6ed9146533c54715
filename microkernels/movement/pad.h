// Writes rows with padding between them.
#pragma once

#include "microkernels/movement/rows.h"

// A narrow gap takes one store. The next row overwrites the excess.
SIMD_INLINE void fill_gap(char* to, uint64_t padding, size_t size) {
#if SIMD_LANES > 1
  if (size <= sizeof padding) {
    memcpy(to, &padding, sizeof padding);
    return;
  }
  if (size <= sizeof(vu8)) {
    u32_store(to, repeat_element((const char*)&padding, sizeof padding));
    return;
  }
#endif
  fill_span(to, padding, size);
}

// The loads are mostly misaligned, which is slow unless their lines have been prefetched.
SIMD_INLINE void pad_long_rows(struct lutra_padded_rows p, const char* source, char* to) {
  for (size_t row = 0; row < p.rows; row++, source += p.row_size, to += p.row_size + p.gap) {
    if (row != 0) fill_gap(to - p.gap, p.padding, p.gap);
    copy_span(to, source, p.row_size, source + prefetch_size, true);
  }
}

// Fills as many rows as L1 easily holds, gaps and all, and copies over that.
SIMD_INLINE void pad_short_rows(struct lutra_padded_rows p, const char* source, char* to) {
  enum { batch_size = 4096 };
  const size_t pitch = p.row_size + p.gap;
  const size_t batch = p.rows * pitch <= batch_size ? p.rows : divide_up(batch_size, pitch);
  for (size_t row = 0; row < p.rows; row += batch) {
    const size_t rows = size_min(batch, p.rows - row);
    fill_span(to + row * pitch, p.padding, rows * pitch - (row + rows == p.rows ? p.gap : 0));
    copy_cached_rows(&(struct lutra_move){rows, p.row_size, 1, source + row * p.row_size,
                                          (ptrdiff_t)p.row_size, to + row * pitch, (ptrdiff_t)pitch,
                                          lutra_distance_near});
  }
}

SIMD_INLINE void pad_rows(const struct lutra_padded_rows* rows, const char* source,
                          char* destination) {
  const struct lutra_padded_rows p = *rows;
#ifdef SIMD_HAS_STREAMING_STORES
  if (p.distance == lutra_distance_streamed &&
      (p.rows == 0 || p.row_size + p.gap >= lutra_line_size)) {
    struct stream stream;
    open_stream(&stream, destination);
    stream_fill(&stream, p.padding, p.lead);
    for (size_t row = 0; row < p.rows; row++) {
      if (row != 0) stream_fill(&stream, p.padding, p.gap);
      stream_copy(&stream, source + row * p.row_size, p.row_size, prefetch_size);
    }
    close_stream(&stream);
    return;
  }
#endif
  fill_span(destination, p.padding, p.lead);
  if (p.row_size < size_max(sizeof(vu8), 16)) {
    pad_short_rows(p, source, destination + p.lead);
  } else {
    pad_long_rows(p, source, destination + p.lead);
  }
}
