#include "microkernels/simd/interleave.h"
#include "test/simd/probe.h"

IN_PLACE(u8_zip, vu8, 2, u8_zip(&v[0], &v[1]))

IN_PLACE(f32_split_pairs, vf32, 2, f32_split_pairs(&v[0], &v[1]))
IN_PLACE(f32_join_pairs, vf32, 2, f32_join_pairs(&v[0], &v[1]))
IN_PLACE(f32_in_pair_order, vf32, 1, v[0] = f32_in_pair_order(v[0]))

#if SIMD_LANES > 1

PROBE(segments_load) { PUT(y, 0, segments_load(x[0], n[0])); }
PROBE(segments_deal) { PUT(y, 0, segments_deal(GET(vu8, x[0], 0), (size_t)n[0])); }
PROBE(segments_shuffle) { PUT(y, 0, segments_shuffle(GET(vu8, x[0], 0), GET(vu8, x[1], 0))); }
PROBE(u16_low_bytes) { PUT(y, 0, u16_low_bytes(GET(vu16, x[0], 0), GET(vu16, x[0], 1))); }
PROBE(u8_store_piece) { u8_store_piece(y, GET(vu8, x[0], 0), (size_t)n[0], (size_t)n[1]); }

PROBE(segment_store) {
  SIMD_UNROLLED
  for (int segment = 0; segment < SIMD_SEGMENTS; segment++) {
    if (segment == n[0]) segment_store(y, GET(vu8, x[0], 0), segment);
  }
}

// These two zip n[0] vectors, in pieces of n[1] bytes.
IN_PLACE(segments_zip, vu8, 2, segments_zip(&v[0], &v[1], (size_t)n[1]))
IN_PLACE(zip_all, vu8, most_zipped,
         n[0] == 2   ? zip_all(v, 2, n[1])
         : n[0] == 4 ? zip_all(v, 4, n[1])
         : n[0] == 8 ? zip_all(v, 8, n[1])
                     : zip_all(v, 16, n[1]))

#endif
