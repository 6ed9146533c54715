// The kernels that write rows of adjacent bytes.
#pragma once

#include "microkernels/movement/stream.h"

SIMD_INLINE bool has_gaps_in_source(const struct lutra_move* m) {
  return m->source_stride != (ptrdiff_t)m->row_size && m->source_stride != 0;
}

// With a `fixed_size`, which is a constant, each row is one chunk. The hardware fetches a dense
// tensor well, so it is the one with gaps that is prefetched.
SIMD_INLINE void copy_each_row(struct lutra_move m, size_t fixed_size, bool prefetches) {
  const bool fetches_source = has_gaps_in_source(&m);
  const ptrdiff_t stride = fetches_source ? m.source_stride : m.destination_stride;
  const char* fetched = fetches_source ? m.source : m.destination;
  if (prefetches) fetched += prefetch_offset(m.row_size, stride);
  for (ptrdiff_t row = 0; row < (ptrdiff_t)m.rows; row++) {
    const char* from = m.source + row * m.source_stride;
    char* to = m.destination + row * m.destination_stride;
    if (fixed_size != 0) copy_chunk(to, from, fixed_size, fetched + row * stride, prefetches);
    if (fixed_size == 0) copy_span(to, from, m.row_size, fetched + row * stride, prefetches);
  }
}

// From this size on, the C library's copy is as quick, and is tuned for the CPU.
static const size_t least_libc_row = SIMD_HAS_SLOW_MEMCPY ? SIZE_MAX : 4096;

// Rows whose size is a power of two up to 256 are common, and need no branch.
SIMD_INLINE bool try_fixed_size(const struct lutra_move* m, bool prefetches) {
  const uintptr_t addresses = (uintptr_t)m->destination | (uintptr_t)m->destination_stride;
  bool is_done = false;
  SIMD_UNROLLED
  for (int shift = 0; shift <= 8; shift++) {
    const size_t size = (size_t)1 << shift;
    if (m->row_size != size || (size >= lutra_line_size && addresses % 16 != 0)) continue;
    if (size >= lutra_line_size && prefetches) {
      copy_each_row(*m, size, true);
    } else {
      copy_each_row(*m, size, false);
    }
    is_done = true;
  }
  return is_done;
}

SIMD_INLINE bool is_worth_prefetching(const struct lutra_move* m) {
  if (m->rows <= 1) return false;
  return m->distance != lutra_distance_near || (has_gaps_in_source(m) && SIMD_PREFETCHES_FROM_L2);
}

SIMD_SHARED void copy_cached_rows(const struct lutra_move* m) {
  if (SIMD_LANES > 1 && try_fixed_size(m, is_worth_prefetching(m))) return;
  if (m->row_size >= least_libc_row) {
    for (ptrdiff_t row = 0; row < (ptrdiff_t)m->rows; row++) {
      memcpy(m->destination + row * m->destination_stride, m->source + row * m->source_stride,
             m->row_size);
    }
  } else if (SIMD_LANES == 1 || m->row_size < size_max(sizeof(vu8), lutra_line_size)) {
    copy_rows(m->rows, m->row_size, m->source, (size_t)m->source_stride, m->destination,
              (size_t)m->destination_stride);
  } else if (is_worth_prefetching(m)) {
    copy_each_row(*m, 0, true);
  } else {
    copy_each_row(*m, 0, false);
  }
}

#ifdef SIMD_HAS_STREAMING_STORES

// With gaps between them, each row starts and ends in a partial line, which cannot be streamed.
SIMD_INLINE bool streams_rows(const struct lutra_move* m) {
  enum { least_streamed_row = 16 * lutra_line_size };
  const bool is_dense = m->destination_stride == (ptrdiff_t)m->row_size;
  return m->distance == lutra_distance_streamed &&
         m->row_size >= (is_dense ? lutra_line_size : least_streamed_row);
}

SIMD_INLINE void stream_rows(struct lutra_move m, bool fills) {
  const ptrdiff_t ahead = prefetch_offset(m.row_size, m.source_stride);
  struct stream stream;
  open_stream(&stream, m.destination);
  for (ptrdiff_t row = 0; row < (ptrdiff_t)m.rows; row++) {
    if (row != 0 && m.destination_stride != (ptrdiff_t)m.row_size) {
      close_stream(&stream);
      open_stream(&stream, m.destination + row * m.destination_stride);
    }
    const char* from = m.source + row * m.source_stride;
    if (fills) stream_fill(&stream, repeat_in_word(from, m.element_size), m.row_size);
    if (!fills) stream_copy(&stream, from, m.row_size, ahead);
  }
  close_stream(&stream);
}

#endif

SIMD_INLINE void move_rows(const struct lutra_move* m) {
#ifdef SIMD_HAS_STREAMING_STORES
  if (streams_rows(m)) {
    stream_rows(*m, false);
    return;
  }
#endif
  copy_cached_rows(m);
}

SIMD_INLINE void fill_rows(const struct lutra_move* move) {
  const struct lutra_move m = *move;
#ifdef SIMD_HAS_STREAMING_STORES
  if (streams_rows(move)) {
    stream_rows(m, true);
    return;
  }
#endif
  for (ptrdiff_t row = 0; row < (ptrdiff_t)m.rows; row++) {
    fill_span(m.destination + row * m.destination_stride,
              repeat_in_word(m.source + row * m.source_stride, m.element_size), m.row_size);
  }
}
