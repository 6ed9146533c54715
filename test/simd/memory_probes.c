#include "test/simd/probe.h"

#define LOAD(primitive, bits) \
  LANEWISE(primitive, bits, primitive((const char*)x[0] + i * sizeof(vu##bits)))

#define STORE(primitive, type, bits, ...)                                       \
  PROBE(primitive) {                                                            \
    for (size_t i = 0; i < (size_t)SIMD_BLOCK * (bits) / 8 / sizeof(type); i++) \
      primitive((char*)y + i * sizeof(type), A(type), ##__VA_ARGS__);           \
  }

LOAD(u8_load, 8)
LOAD(u16_load, 16)
LOAD(u32_load, 32)
LOAD(i32_load, 32)
STORE(u8_store, vu8, 8)
STORE(u16_store, vu16, 16)
STORE(u32_store, vu32, 32)
STORE(i32_store, vi32, 32)
STORE(u32_put, vu32, 32, n[0])

PROBE(u8_load_partial) { PUT(y, 0, u8_load_partial(x[0], (size_t)n[0])); }
PROBE(u8_store_partial) { u8_store_partial(y, GET(vu8, x[0], 0), (size_t)n[0]); }
PROBE(load_low_bytes) { PUT(y, 0, load_low_bytes(x[0], (size_t)n[0])); }
PROBE(store_low_bytes) { store_low_bytes(y, GET(uint64_t, x[0], 0), (size_t)n[0]); }
PROBE(prefetch) { prefetch(x[0]); }

#ifdef SIMD_HAS_MASKED_MEMORY
PROBE(i32_load_masked) { PUT(y, 0, i32_load_masked(x[0], to_mask(GET(vi32, x[1], 0)))); }
PROBE(i32_store_masked) { i32_store_masked(y, GET(vi32, x[0], 0), to_mask(GET(vi32, x[1], 0))); }
#endif
