#include "test/simd/probe.h"

PROBE(i32_lane_index) { PUT(y, 0, i32_lane_index()); }
PROBE(mask_within) { PUT(y, 0, from_mask(mask_within((size_t)n[0], (size_t)n[1]))); }
PROBE(mask_first) { PUT(y, 0, from_mask(mask_first((size_t)n[0]))); }
PROBE(mask_any) { PUT(y, 0, (uint32_t)mask_any(to_mask(GET(vi32, x[0], 0)))); }
PROBE(mask_count) { PUT(y, 0, (uint32_t)mask_count(to_mask(GET(vi32, x[0], 0)))); }
PROBE(i32_compress) { PUT(y, 0, i32_compress(GET(vi32, x[0], 0), to_mask(GET(vi32, x[0], 1)))); }
PROBE(i32_first) { PUT(y, 0, i32_first(GET(vi32, x[0], 0))); }
PROBE(u32_sum) { PUT(y, 0, u32_sum(GET(vu32, x[0], 0))); }
PROBE(i32_least) { PUT(y, 0, i32_least(GET(vi32, x[0], 0))); }

IN_PLACE(u32_unzip, vu32, 2, u32_unzip(v[0], v[1], &v[0], &v[1]))
IN_PLACE(u32_widen, vu32, 2, u32_widen(v[0], v))

#if SIMD_LANES > 1
IN_PLACE(swap_lanes_of_all, vi32, 4, swap_lanes_of_all(v, 4, 2, n[0]))

// Kernels give it a constant.
SIMD_INLINE void swap_by_constant(vi32 v[2], int wanted_bit) {
  SIMD_UNROLLED
  for (int lane_bit = 0; lane_bit < __builtin_ctz(SIMD_LANES); lane_bit++) {
    if (lane_bit == wanted_bit) i32_swap_lanes(&v[0], &v[1], lane_bit);
  }
}
IN_PLACE(i32_swap_lanes, vi32, 2, swap_by_constant(v, n[0]))
#endif

#ifdef SIMD_HAS_NARROW_RARITY
PROBE(any_at_int16_min) {
  vu32 vectors[4];
  memcpy(vectors, x[0], sizeof vectors);
  PUT(y, 0, (uint32_t)(n[0] == 2 ? any_at_int16_min(vectors, 2) : any_at_int16_min(vectors, 4)));
}
#endif
