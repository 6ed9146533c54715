#include "microkernels/simd/byte_pairs.h"
#include "test/simd/probe.h"

#if SIMD_LANES > 1

PROBE(segments_load) { PUT(y, 0, segments_load(x[0], n[0])); }
PROBE(segments_shuffle) { PUT(y, 0, segments_shuffle(GET(vu8, x[0], 0), GET(vu8, x[1], 0))); }

PROBE(segment_store) {
  SIMD_UNROLLED
  for (int segment = 0; segment < SIMD_SEGMENTS; segment++) {
    if (segment == n[0]) segment_store(y, GET(vu8, x[0], 0), segment);
  }
}

// These two zip n[0] vectors, in pieces of n[1] bytes.
PROBE(segments_zip) {
  vu8 pair[] = {GET(vu8, x[0], 0), GET(vu8, x[0], 1)};
  segments_zip(&pair[0], &pair[1], (size_t)n[1]);
  memcpy(y, pair, sizeof pair);
}

PROBE(u16_low_bytes) { PUT(y, 0, u16_low_bytes(GET(vu16, x[0], 0), GET(vu16, x[0], 1))); }

PROBE(u8_zip) {
  vu8 pair[] = {GET(vu8, x[0], 0), GET(vu8, x[0], 1)};
  u8_zip(&pair[0], &pair[1]);
  memcpy(y, pair, sizeof pair);
}

PROBE(zip_all) {
  vu8 vectors[most_zipped];
  memcpy(vectors, x[0], (size_t)n[0] * sizeof(vu8));
  SIMD_UNROLLED
  for (int shift = 1; shift <= 4; shift++) {
    if (n[0] == 1 << shift) zip_all(vectors, 1 << shift, (size_t)n[1]);
  }
  memcpy(y, vectors, (size_t)n[0] * sizeof(vu8));
}

#if SIMD_SEGMENT > 16
PROBE(u8_store_piece) { u8_store_piece(y, GET(vu8, x[0], 0), (size_t)n[0], (size_t)n[1]); }
#endif

#endif
