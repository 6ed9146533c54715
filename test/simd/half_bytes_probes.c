// The block loop on elements of 4 bits, around functions that are plain loops.
#include "microkernels/loops/map_block.h"
#include "test/simd/probe.h"

SIMD_INLINE void unpack_block(const char* a, const char* b, const char* c, vu32 y[],
                              const struct lutra_kernel_params* params) {
  for (size_t i = 0; i < 2 * (size_t)SIMD_BLOCK; i++)
    PUT(y, i, (uint32_t)(a[i / 2] >> i % 2 * 4 & 15));
}

SIMD_INLINE void pack_block(const char* a, const char* b, const char* c, vu32 y[],
                            const struct lutra_kernel_params* params) {
  // Inverted, so that padding would show in the output.
  for (size_t i = 0; i < SIMD_BLOCK; i++)
    PUT(y, i, (uint8_t) ~(GET(uint32_t, a, 2 * i) | GET(uint32_t, a, 2 * i + 1) << 4));
}

// n is the count of elements, and whether to pack them.
PROBE(map_block) {
  const struct map_operands operands = {(size_t)n[0], x[0], NULL, NULL, y, &lutra_one_row};
  const struct lutra_kernel_params params = {0};
  if (n[1]) {
    map_block((struct map_types){.a = lutra_datatype_bits32, .y = lutra_datatype_bits4}, pack_block,
              operands, &params);
  } else {
    map_block((struct map_types){.a = lutra_datatype_bits4, .y = lutra_datatype_bits32},
              unpack_block, operands, &params);
  }
}
