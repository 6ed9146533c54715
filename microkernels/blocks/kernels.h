// What the kernels of GGUF's block formats look like to their callers. docs/quantization.md has the
// formats.
#pragma once

#include "microkernels/kernel.h"

// The variant is the format.
enum lutra_blocks_operation { lutra_blocks_quantize, lutra_blocks_dequantize };

// The most blocks in one call. Their scales are found together, and their floats then stay in L1.
enum { lutra_most_blocks = 32 };

// Between dense fp32 and from 1 to lutra_most_blocks blocks.
typedef void lutra_blocks_fn(size_t count, const void* input, void* output);

// A block is its scale, and then its codes.
static inline size_t block_scale_size(enum lutra_block_format format) {
  return format == lutra_block_format_mxfp4 ? 1 : 2;
}

static inline size_t block_codes_size(enum lutra_block_format format) {
  return format == lutra_block_format_q8_0 ? LUTRA_BLOCK_ELEMENTS : LUTRA_BLOCK_ELEMENTS / 2;
}

static inline size_t packed_block_size(enum lutra_block_format format) {
  return block_scale_size(format) + block_codes_size(format);
}
