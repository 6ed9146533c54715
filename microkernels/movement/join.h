// Writes rows that each have a part from several sources.
#pragma once

#include "microkernels/movement/rows.h"

SIMD_INLINE const char* part_of_row(const struct lutra_part* part, size_t row) {
  return part->source + (ptrdiff_t)row * part->stride;
}

// As prefetch_offset, where `rows_ahead` rows of the destination make prefetch_size.
SIMD_INLINE ptrdiff_t part_offset(const struct lutra_part* part, ptrdiff_t rows_ahead) {
  return part->size > 2 * (size_t)prefetch_size ? prefetch_size : rows_ahead * part->stride;
}

SIMD_INLINE void join_long_parts(struct lutra_joined_rows j, size_t first, size_t end, char* to,
                                 bool uses_libc) {
  for (size_t row = first; row < end; row++) {
    for (const struct lutra_part* part = j.parts; part != j.parts + j.part_count; part++) {
      const size_t size = part->size;
      if (uses_libc) memcpy(to, part_of_row(part, row), size);
      if (!uses_libc) copy_span(to, part_of_row(part, row), size, to, false);
      to += size;
    }
  }
}

// One part after another, in as many rows as L1 easily holds.
SIMD_INLINE void join_short_parts(struct lutra_joined_rows j, size_t first, size_t end, char* to) {
  enum { batch_size = 16384, least_batch = 8 };
  const size_t batch = size_max(batch_size / j.row_size, least_batch);
  for (size_t row = first; row < end; row += batch) {
    char* place = to + (row - first) * j.row_size;
    for (const struct lutra_part* part = j.parts; part != j.parts + j.part_count; part++) {
      copy_cached_rows(&(struct lutra_move){size_min(batch, end - row), part->size, 1,
                                            part_of_row(part, row), part->stride, place,
                                            (ptrdiff_t)j.row_size, lutra_distance_near});
      place += part->size;
    }
  }
}

SIMD_INLINE void join_rows(const struct lutra_joined_rows* joined, size_t first, size_t rows,
                           char* destination) {
  const struct lutra_joined_rows j = *joined;
  // From this mean size of a part on, going along each row is faster. The hardware prefetches that
  // order well, but it costs more for each part.
  const size_t least_long_part = j.distance == lutra_distance_near ? 512 : 128;
  if (j.row_size / least_long_part < j.part_count) {
    join_short_parts(j, first, first + rows, destination);
    return;
  }
#ifdef SIMD_HAS_STREAMING_STORES
  if (j.distance == lutra_distance_streamed) {
    const ptrdiff_t rows_ahead = (ptrdiff_t)divide_up(prefetch_size, j.row_size);
    struct stream stream;
    open_stream(&stream, destination);
    for (size_t row = first; row < first + rows; row++) {
      for (const struct lutra_part* part = j.parts; part != j.parts + j.part_count; part++)
        stream_copy(&stream, part_of_row(part, row), part->size, part_offset(part, rows_ahead));
    }
    close_stream(&stream);
    return;
  }
#endif
  // When parts alternate, the C library's copy only wins at a larger size.
  if (j.row_size / least_libc_row >= 4 * j.part_count) {
    join_long_parts(j, first, first + rows, destination, true);
  } else {
    join_long_parts(j, first, first + rows, destination, false);
  }
}
