// The kernels for int64 elements, which are wider than a key.
#pragma once

#include "microkernels/ordering/search.h"
#include "microkernels/simd/lanes64.h"

SIMD_INLINE void load_wide_keys(size_t count, const int64_t* x, struct lutra_wide_format format,
                                int32_t* keys) {
  size_t i = 0;
  for (; count - i >= SIMD_LANES; i += SIMD_LANES) {
    const v64 distance = u64_subtract(u64_load(x + i), u64(format.least));
    u32_store(keys + i, u64_low_words(u64_shift_right(distance, u64(format.dropped_bits))) ^
                            word_flip(format));
  }
  for (; i < count; i++) keys[i] = wide_key(format, x[i]);
}

SIMD_INLINE void store_wide_keys(size_t count, const int32_t* keys, struct lutra_wide_format format,
                                 int64_t* y) {
  size_t i = 0;
  for (; count - i >= SIMD_LANES; i += SIMD_LANES)
    u64_store(y + i,
              u64_add(u64_from_u32(u32_load(keys + i) ^ word_flip(format)), u64(format.least)));
  for (; i < count; i++) y[i] = element_of_wide_key(format, keys[i]);
}

SIMD_INLINE struct lutra_wide_range wide_range(size_t count, const int64_t* x) {
  int64_t extremes[2 * SIMD_LANES];
  if (count > 2 * (size_t)SIMD_LANES) {
    v64 low = u64_load(x + count - SIMD_LANES), high = low;
    for (size_t i = 0; count - i > SIMD_LANES; i += SIMD_LANES) {
      const v64 next = u64_load(x + i);
      low = i64_min(low, next);
      high = i64_max(high, next);
    }
    u64_store(extremes, low);
    u64_store(extremes + SIMD_LANES, high);
    x = extremes;
    count = 2 * (size_t)SIMD_LANES;
  }
  struct lutra_wide_range range = {x[0], x[0]};
  for (size_t i = 1; i < count; i++) range = widen_range(range, x[i]);
  return range;
}

SIMD_INLINE void advance_wide(bool counts_equals, size_t count, const int64_t* values,
                              const int64_t* sequence, uint32_t step, int32_t* counts) {
  for (size_t i = 0; i < count; i++) {
    const int64_t probe = sequence[(uint32_t)counts[i] + (step - 1)];
    counts[i] += (int32_t)step & -(int32_t)(counts_equals ? probe <= values[i] : probe < values[i]);
  }
}

// In lockstep, as search.h does it. Vectors would gain nothing beside the loads.
SIMD_INLINE void wide_search(size_t count, const int64_t* values, size_t length,
                             const int64_t* sequence, bool counts_equals, int32_t* counts) {
  memset(counts, 0, count * sizeof *counts);
  for (size_t choices = length + 1, step; choices > 1; choices -= step) {
    step = search_step(choices);
    if (counts_equals) advance_wide(true, count, values, sequence, (uint32_t)step, counts);
    if (!counts_equals) advance_wide(false, count, values, sequence, (uint32_t)step, counts);
  }
}
