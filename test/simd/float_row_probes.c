#include "microkernels/simd/narrow_lanes.h"
#include "microkernels/simd/pairs.h"
#include "test/simd/probe.h"

#if SIMD_HAS_FLOAT

#define LOAD(primitive, size) \
  LANEWISE(primitive, 32, primitive((const char*)x[0] + i * SIMD_LANES * (size)))

#define STORE(primitive)                                 \
  PROBE(primitive) {                                     \
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)      \
      primitive((char*)y + i * SIMD_LANES * 2, A(vu32)); \
  }

LOAD(u32_load_u8, 1)
LOAD(u32_load_upper16, 2)
LOAD(u32_load_f16, 2)
STORE(u32_store_upper16)
STORE(u32_store_f16)

// Each of the three gives the split pairs, those joined again, and the numbers in the pairs' order.
#define PAIRS(primitive)                                      \
  PROBE(primitive) {                                          \
    vf32 low = GET(vf32, x[0], 0), high = GET(vf32, x[0], 1); \
    f32_split_pairs(&low, &high);                             \
    PUT(y, 0, low);                                           \
    PUT(y, 1, high);                                          \
    f32_join_pairs(&low, &high);                              \
    PUT(y, 2, low);                                           \
    PUT(y, 3, high);                                          \
    PUT(y, 4, f32_in_pair_order(GET(vf32, x[0], 0)));         \
  }

PAIRS(f32_split_pairs)
PAIRS(f32_join_pairs)
PAIRS(f32_in_pair_order)

#endif
