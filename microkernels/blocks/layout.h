// What quantize and dequantize share. Here a "block" is the format's, and a "run" is SIMD_BLOCK
// elements.
#pragma once

#include "microkernels/blocks/kernels.h"
#include "microkernels/loops/block.h"

enum {
  block_vectors = LUTRA_BLOCK_ELEMENTS / SIMD_LANES,
  // A stride is what the loops take at a time: whole blocks and whole runs.
  stride_elements = SIMD_BLOCK > LUTRA_BLOCK_ELEMENTS ? SIMD_BLOCK : LUTRA_BLOCK_ELEMENTS,
  stride_blocks = stride_elements / LUTRA_BLOCK_ELEMENTS,
};

// With 4 bits, byte j holds codes j and j + 16.
typedef uint64_t half_block __attribute__((vector_size(LUTRA_BLOCK_ELEMENTS / 2)));

SIMD_INLINE void pack_block(const uint8_t* codes, uint8_t* packed) {
  half_block halves[2];
  memcpy(&halves[0], codes, sizeof *halves);
  memcpy(&halves[1], codes + sizeof *halves, sizeof *halves);
  halves[0] |= halves[1] << 4;
  memcpy(packed, &halves[0], sizeof *halves);
}

#define WITH_VARIANT_lutra_blocks_fn(name, function, format)        \
  static void name(size_t count, const void* input, void* output) { \
    function(format, count, input, output);                         \
  }
