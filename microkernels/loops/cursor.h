// Where a map kernel is in its operands. The types are constants, and fold away.
#pragma once

#include "microkernels/loops/block.h"
#include "microkernels/loops/map_kernel.h"

// lutra_datatype_invalid for an input that the kernel lacks.
struct map_types {
  enum lutra_datatype a, b, c, y;
};

// What a kernel is given.
struct map_operands {
  size_t count;
  const char* a;
  const char* b;
  const char* c;
  char* y;
  const struct lutra_rows* rows;
};

struct map_cursor {
  const char* a;
  const char* b;
  const char* c;
  char* y;
  // What to AND an input's offsets with: 0 if it repeats.
  size_t a_mask, b_mask, c_mask;
  // The hints, if they ask for prefetching or streaming, and otherwise NULL.
  const unsigned* far;
};

// Moves within the span, which is what one iteration of a loop takes. An input that repeats has
// been copied to fill a span, so it moves too.
SIMD_INLINE struct map_cursor map_within(struct map_cursor at, struct map_types types,
                                         size_t index) {
  at.a += bytes_of(types.a, index);
  if (types.b != lutra_datatype_invalid) at.b += bytes_of(types.b, index);
  if (types.c != lutra_datatype_invalid) at.c += bytes_of(types.c, index);
  at.y += bytes_of(types.y, index);
  return at;
}

SIMD_INLINE struct map_cursor map_after(struct map_cursor at, struct map_types types,
                                        size_t count) {
  at.a += bytes_of(types.a, count) & at.a_mask;
  if (types.b != lutra_datatype_invalid) at.b += bytes_of(types.b, count) & at.b_mask;
  if (types.c != lutra_datatype_invalid) at.c += bytes_of(types.c, count) & at.c_mask;
  at.y += bytes_of(types.y, count);
  return at;
}

// Room for two blocks of 32-bit elements, or one block of 64-bit ones.
enum { map_copied_vectors = 2 * SIMD_BLOCK_VECTORS };

// Separate arrays, so that those of the inputs that a kernel lacks take no stack.
struct map_copies {
  vu32 *a, *b, *c;
};

// Fills a span with copies of an element. Reading them in each iteration costs next to nothing, and
// saves each kernel two more loops.
SIMD_INLINE const char* map_repeat(const char* element, size_t size, size_t span, vu32 copies[]) {
#if SIMD_LANES > 1
  const vu32 repeated = repeat_element(element, size);
  SIMD_UNROLLED
  for (size_t i = 0; i < span * size / sizeof(vu32); i++) u32_store(copies + i, repeated);
  element = (const char*)copies;
#endif
  return element;
}

// The start of a row, for a loop that takes `span` elements at a time.
SIMD_INLINE struct map_cursor map_row(struct map_operands operands, struct map_types types,
                                      size_t row, size_t span, struct map_copies copies) {
  const struct lutra_rows* rows = operands.rows;
  struct map_cursor at = {.a = operands.a + row * rows->a_stride,
                          .y = operands.y + row * rows->y_stride,
                          .a_mask = SIZE_MAX,
                          .b_mask = SIZE_MAX,
                          .c_mask = SIZE_MAX,
                          .far = rows->hints >= lutra_prefetches_a ? &rows->hints : NULL};
  if (types.b == lutra_datatype_invalid) return at;
  at.b = operands.b + row * rows->b_stride;
  if (rows->hints & lutra_repeats_a) {
    at.a = map_repeat(at.a, size_of(types.a), span, copies.a);
    at.a_mask = 0;
  }
  if (rows->hints & lutra_repeats_b) {
    at.b = map_repeat(at.b, size_of(types.b), span, copies.b);
    at.b_mask = 0;
  }
  if (types.c == lutra_datatype_invalid) return at;
  at.c = operands.c + row * rows->c_stride;
  if (rows->hints & lutra_repeats_c) {
    at.c = map_repeat(at.c, size_of(types.c), span, copies.c);
    at.c_mask = 0;
  }
  return at;
}

SIMD_INLINE void prefetch_lines(bool is_wanted, const char* address, size_t size) {
  // Far enough ahead to hide the latency of memory.
  enum { distance = 2048 };
  if (size == 0 || !is_wanted) return;
  SIMD_UNROLLED
  for (size_t offset = 0; offset < size; offset += 64) prefetch(address + distance + offset);
}

// Prefetches what comes a little after these `count` elements, which are about to be stored.
// Returns whether they should be streamed.
SIMD_INLINE bool map_look_ahead(struct map_cursor at, struct map_types types, size_t count) {
  if (!rarely(at.far != NULL)) return false;
  const unsigned hints = *at.far;
  prefetch_lines(hints & lutra_prefetches_a, at.a, bytes_of(types.a, count));
  prefetch_lines(hints & lutra_prefetches_b & at.b_mask, at.b, bytes_of(types.b, count));
  prefetch_lines(hints & lutra_prefetches_c & at.c_mask, at.c, bytes_of(types.c, count));
#ifdef SIMD_HAS_STREAMING_STORES
  if (hints & lutra_streams_y && (uintptr_t)at.y % sizeof(vu32) == 0) return true;
#endif
  prefetch_lines(hints & lutra_prefetches_y, at.y, bytes_of(types.y, count));
  return false;
}
