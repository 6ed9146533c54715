// What the kernels of GGUF's block formats look like to their callers.
#pragma once

#include "microkernels/blocks/formats.h"

// The first two are lutra_blocks_fn, and the others have the function type of their name. For the
// first three, the variant is the format.
enum lutra_blocks_operation {
  lutra_blocks_quantize,
  lutra_blocks_dequantize,
  lutra_blocks_decode,
  lutra_blocks_quantize_activations,
};

// Of LUTRA_BLOCK_ELEMENTS each. Their scales are found side by side, and their floats stay in L1.
enum { lutra_most_blocks = 32 };

// Between dense fp32 and at least one block, with no more elements than lutra_most_blocks have.
typedef void lutra_blocks_fn(size_t count, const void* input, void* output);

// Where the parts of formats.h go. The codes are adjacent, and the others `stride` elements apart.
// A part that the format lacks is not written.
struct lutra_block_parts {
  uint8_t* codes;
  uint16_t *scales, *offsets;
  int8_t *scale_multipliers, *offset_multipliers;
  size_t stride;
};

// A format with a table gets the places in it, and not the codes.
typedef void lutra_decode_blocks_fn(size_t count, const void* blocks,
                                    const struct lutra_block_parts* parts);

// From 1 to lutra_most_blocks blocks. It may write the codes and the scales of that many. A block
// with a NaN or an infinity gets a scale of NaN.
typedef void lutra_quantize_activations_fn(size_t count, const float* input, int8_t* codes,
                                           float* scales);
