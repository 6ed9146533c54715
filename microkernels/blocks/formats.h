// GGUF's block formats, as data. docs/quantization.md describes them.
//
// Each expands without loss to unsigned codes. An element is scale * (code - zero point) + offset,
// where the scale and the offset are a float for each block, perhaps times a signed byte for each
// group of 16 or 32 elements.
#pragma once

#include "microkernels/kernel.h"

struct lutra_block_format_row {
  const char* name;
  // A block's bytes and elements, and a group's elements.
  uint16_t size, elements;
  uint8_t group;
  // Of what is stored for an element, which is the code or its place in the table.
  uint8_t bits;
  uint8_t zero_point;
  bool has_offsets;
  const uint8_t* table;
};

// The zero point added to the levels of IQ4, and to fp4's values, which are doubled to be whole.
static const uint8_t lutra_iq4_codes[16] = {1,   24,  45,  63,  79,  93,  106, 118,
                                            129, 141, 153, 166, 181, 197, 217, 241};
static const uint8_t lutra_fp4_codes[16] = {16, 17, 18, 19, 20, 22, 24, 28,
                                            16, 15, 14, 13, 12, 10, 8,  4};

static const struct lutra_block_format_row lutra_block_formats[] = {
    [lutra_block_format_q8_0] = {"q8_0", 34, 32, 32, 8, 128, false, NULL},
    [lutra_block_format_q4_0] = {"q4_0", 18, 32, 32, 4, 8, false, NULL},
    [lutra_block_format_mxfp4] = {"mxfp4", 17, 32, 32, 4, 16, false, lutra_fp4_codes},
    [lutra_block_format_q4_1] = {"q4_1", 20, 32, 32, 4, 0, true, NULL},
    [lutra_block_format_q5_0] = {"q5_0", 22, 32, 32, 5, 16, false, NULL},
    [lutra_block_format_q5_1] = {"q5_1", 24, 32, 32, 5, 0, true, NULL},
    [lutra_block_format_q4_k] = {"q4_k", 144, 256, 32, 4, 0, true, NULL},
    [lutra_block_format_q5_k] = {"q5_k", 176, 256, 32, 5, 0, true, NULL},
    [lutra_block_format_q6_k] = {"q6_k", 210, 256, 16, 6, 32, false, NULL},
    [lutra_block_format_iq4_nl] = {"iq4_nl", 18, 32, 32, 4, 128, false, lutra_iq4_codes},
    [lutra_block_format_iq4_xs] = {"iq4_xs", 136, 256, 32, 4, 128, false, lutra_iq4_codes},
};

enum { lutra_block_format_count = sizeof lutra_block_formats / sizeof lutra_block_formats[0] };

ALWAYS_INLINE bool has_multipliers(enum lutra_block_format format) {
  return lutra_block_formats[format].elements != lutra_block_formats[format].group;
}

// Of the floats, once they are decoded. MXFP4's exponents become bf16.
ALWAYS_INLINE enum lutra_datatype block_float_datatype(enum lutra_block_format format) {
  return format == lutra_block_format_mxfp4 ? lutra_datatype_bf16 : lutra_datatype_fp16;
}
