// Rearranges the bytes within each of many small blocks.
#pragma once

#include "microkernels/movement/kernels.h"
#include "microkernels/simd/interleave.h"
#include "microkernels/tile/matrix.h"

#if SIMD_LANES > 1

_Static_assert((int)lutra_other_window == no_byte, "a window gives zeros for the others' bytes");

// One piece of each period. Each segment of a vector has a period of its own, so `blocks` is at
// least that many periods.
SIMD_INLINE void shuffle_piece(const struct lutra_block_shuffle* s, ptrdiff_t piece,
                               ptrdiff_t blocks, const char* source, char* destination,
                               ptrdiff_t windows) {
  const ptrdiff_t source_step = s->period * s->source_stride, step = s->period * s->block_size;
  vu8 shuffles[lutra_most_windows];
  ptrdiff_t starts[lutra_most_windows];
  SIMD_UNROLLED
  for (ptrdiff_t w = 0; w < windows; w++) {
    shuffles[w] = segments_load((const char*)s->shuffles + (piece * windows + w) * SIMD_SEGMENT, 0);
    starts[w] = s->window_starts[piece][w];
  }
  // The last piece overlaps the one before.
  if (piece != 0) destination += lesser(piece * SIMD_SEGMENT, step - SIMD_SEGMENT);
  const ptrdiff_t last = blocks - SIMD_SEGMENTS * s->period;
  const char* const last_from = source + last * s->source_stride;
  char* const last_to = destination + last * s->block_size;
  for (bool is_last = false; !is_last;) {
    if (rarely(destination >= last_to)) source = last_from, destination = last_to, is_last = true;
    vu8 y = u8(0);
    SIMD_UNROLLED
    for (ptrdiff_t w = 0; w < windows; w++)
      y |= segments_shuffle(segments_load(source + starts[w], source_step), shuffles[w]);
    SIMD_UNROLLED
    for (ptrdiff_t segment = 0; segment < SIMD_SEGMENTS; segment++)
      segment_store(destination + segment * step, y, segment);
    source += SIMD_SEGMENTS * source_step;
    destination += SIMD_SEGMENTS * step;
  }
}

// Returns how many blocks it has done.
SIMD_INLINE ptrdiff_t shuffle_vectors(const struct lutra_block_shuffle* s, ptrdiff_t blocks,
                                      const char* source, char* destination) {
  // Each piece goes over the same blocks, so with several those must stay in L1.
  enum { batch_periods = 32 };
  const ptrdiff_t end = blocks - s->spare_blocks, batch = batch_periods * s->period;
  if (end < SIMD_SEGMENTS * s->period) return 0;
  for (ptrdiff_t first = 0, count; first < end; first += count) {
    count = s->pieces == 1 || end - first < 2 * batch ? end - first : batch;
    for (ptrdiff_t piece = 0; piece < s->pieces; piece++) {
      SIMD_UNROLLED
      for (ptrdiff_t windows = 1; windows <= lutra_most_windows; windows++) {
        if (windows != s->windows) continue;
        shuffle_piece(s, piece, count, source + first * s->source_stride,
                      destination + first * s->block_size, windows);
      }
    }
  }
  return end;
}

#endif

SIMD_INLINE void shuffle_blocks(const struct lutra_block_shuffle* shuffle, size_t blocks,
                                const char* source, char* destination) {
  ptrdiff_t block = 0;
#if SIMD_LANES > 1
  block = shuffle_vectors(shuffle, (ptrdiff_t)blocks, source, destination);
#endif
  const ptrdiff_t size = shuffle->block_size;
  for (; block < (ptrdiff_t)blocks; block++) {
    const char* from = source + block * shuffle->source_stride;
    for (ptrdiff_t i = 0; i < size; i++) destination[block * size + i] = from[shuffle->sources[i]];
  }
}
