// From the sums of a softmax's weights to what its results are multiplied by, or are less.
#pragma once

#include "microkernels/math/log.h"
#include "microkernels/softmax/results.h"

_Static_assert(SIMD_LANES <= lutra_most_factor_lanes, "callers leave room for a vector");

SIMD_INLINE void softmax_reciprocals(size_t count, const float* sums, const float* maxima,
                                     const struct lutra_softmax_window* window, float* factors) {
  for (size_t i = 0; i < count; i += SIMD_LANES)
    u32_store(factors + i, f32_bits(1 / f32_from_bits(u32_load_or_first(sums + i, count - i))));
}

SIMD_INLINE void softmax_logarithms(size_t count, const float* sums, const float* maxima,
                                    const struct lutra_softmax_window* window, float* factors) {
  for (size_t i = 0; i < count; i += SIMD_LANES) {
    vf32 peak = f32_from_bits(u32_load_or_first(maxima + i, count - i));
    if (window != NULL) {
      const struct window_lanes lanes = spread_window(window);
      peak += lanes.offset;
      weigh(&lanes, 1, &peak);
    }
    const vf32 sum = f32_from_bits(u32_load_or_first(sums + i, count - i));
    u32_store(factors + i, f32_bits(math_log_common(sum / peak)));
  }
}
