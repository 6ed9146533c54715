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

PROBE(u32_unzip) {
  vu32 parts[2];
  u32_unzip(GET(vu32, x[0], 0), GET(vu32, x[0], 1), &parts[0], &parts[1]);
  memcpy(y, parts, sizeof parts);
}

PROBE(u32_widen) {
  vu32 halves[2];
  u32_widen(GET(vu32, x[0], 0), halves);
  memcpy(y, halves, sizeof halves);
}

#if SIMD_LANES > 1
PROBE(i32_trade) {
  vi32 pair[] = {GET(vi32, x[0], 0), GET(vi32, x[0], 1)};
  // Kernels give it a constant.
  SIMD_UNROLLED
  for (int lane_bit = 0; lane_bit < __builtin_ctz(SIMD_LANES); lane_bit++) {
    if (lane_bit == n[0]) i32_trade(&pair[0], &pair[1], lane_bit);
  }
  memcpy(y, pair, sizeof pair);
}

PROBE(trade_all) {
  vi32 vectors[4];
  memcpy(vectors, x[0], sizeof vectors);
  trade_all(vectors, 4, 2, n[0]);
  memcpy(y, vectors, sizeof vectors);
}
#endif

#ifdef SIMD_HAS_NARROW_RARITY
PROBE(any_at_int16_min) {
  vu32 vectors[4];
  memcpy(vectors, x[0], sizeof vectors);
  PUT(y, 0, (uint32_t)(n[0] == 2 ? any_at_int16_min(vectors, 2) : any_at_int16_min(vectors, 4)));
}
#endif
