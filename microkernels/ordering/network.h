// Sorts up to 16 vectors of keys in registers. tools/generator/sorting.bzl has the method.
#pragma once

#include "microkernels/ordering/keys.h"

// Orders the pairs of vectors that are `distance` apart.
SIMD_INLINE void order_all(vi32 x[], size_t vectors, size_t distance) {
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++) {
    if ((i & distance) == 0) i32_order(&x[i], &x[i + distance]);
  }
}

// Complements the lanes that have this bit in their number.
SIMD_INLINE void flip_all(vi32 x[], size_t vectors, int lane_bit) {
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++) x[i] ^= -(i32_lane_index() >> lane_bit & 1);
}

#include "microkernels/ordering/networks.h"

// The vector that starts at `first`, with no access from `count` on.
SIMD_INLINE vi32 load_within(const int32_t* x, size_t first, size_t count) {
#ifdef SIMD_HAS_MASKED_MEMORY
  return i32_load_masked(x + first, mask_within(first, count));
#else
  return first < count ? (vi32)load_up_to(x + first, 4 * (count - first)) : i32(0);
#endif
}

SIMD_INLINE void store_within(int32_t* y, size_t first, size_t count, vi32 x) {
#ifdef SIMD_HAS_MASKED_MEMORY
  i32_store_masked(y + first, x, mask_within(first, count));
#else
  if (first < count) store_up_to(y + first, (vu32)x, 4 * (count - first));
#endif
}

SIMD_INLINE vi32 pad(vi32 x, size_t first, size_t count, vi32 filler) {
  return (vi32)u32_select(mask_within(first, count), (vu32)x, (vu32)filler);
}

// Any network but the smallest is more than half full.
SIMD_INLINE bool is_full(size_t vector, size_t vectors) {
  return vectors > 2 && vector < vectors / 2;
}

SIMD_INLINE void sort_vectors(size_t vectors, size_t count, const int32_t* x,
                              const struct lutra_key_format* from, int32_t* y,
                              const struct lutra_key_format* to) {
  vi32 keys[lutra_network_vectors], sorted[lutra_network_vectors];
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++) {
    keys[i] =
        is_full(i, vectors) ? i32_load(x + i * SIMD_LANES) : load_within(x, i * SIMD_LANES, count);
  }
  if (from != NULL) {
    SIMD_UNROLLED
    for (size_t i = 0; i < vectors; i++)
      keys[i] = key_of((vu32)keys[i], false, lutra_datatype_bits32, from);
  }
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++) {
    if (!is_full(i, vectors)) keys[i] = pad(keys[i], i * SIMD_LANES, count, i32(INT32_MAX));
  }
  if (vectors == 2) network2(keys, sorted);
  if (vectors == 4) network4(keys, sorted);
  if (vectors == 8) network8(keys, sorted);
  if (vectors == 16) network16(keys, sorted);
  if (to != NULL) {
    SIMD_UNROLLED
    for (size_t i = 0; i < vectors; i++)
      sorted[i] = (vi32)element_of((vu32)sorted[i], lutra_datatype_bits32, to);
  }
  SIMD_UNROLLED
  for (size_t i = 0; i < vectors; i++) {
    if (is_full(i, vectors)) i32_store(y + i * SIMD_LANES, sorted[i]);
    if (!is_full(i, vectors)) store_within(y, i * SIMD_LANES, count, sorted[i]);
  }
}

SIMD_SHARED void sort_short(size_t count, const void* x, const struct lutra_key_format* from,
                            void* y, const struct lutra_key_format* to) {
  if (count > 8 * (size_t)SIMD_LANES) {
    sort_vectors(16, count, x, from, y, to);
  } else if (count > 4 * (size_t)SIMD_LANES) {
    sort_vectors(8, count, x, from, y, to);
  } else if (count > 2 * (size_t)SIMD_LANES) {
    sort_vectors(4, count, x, from, y, to);
  } else {
    sort_vectors(2, count, x, from, y, to);
  }
}
