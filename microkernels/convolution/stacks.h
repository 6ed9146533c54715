// Interleaves some rows of an image, for the depthwise kernel on stacks.
#pragma once

#include "microkernels/convolution/kernels.h"
#include "microkernels/simd/dot.h"
#include "microkernels/simd/interleave.h"

enum {
  stack_height = SIMD_DOT_IN_HALVES ? 2 : 4,
  stacked_code_size = lutra_stack_size / stack_height,
  // The codes of a stack go to the dot product as weights do. That adds this much to a signed code.
  stack_raise = 0x80 ^ SIMD_DOT_SIGN_BIT,
};

SIMD_INLINE vi32 add_stack_products(vi32 sums, vu32 codes, vu32 weights) {
#if SIMD_DOT_IN_HALVES
  return (vi32)KEPT_IN_REGISTER((vu32)sums + dot_pairs(codes, weights));
#else
  return dot_add_lanes(sums, codes, weights);
#endif
}

SIMD_INLINE uint8_t stacked_padding(const struct lutra_stacking* stacking) {
  return (uint8_t)(stacking->zero_point + stack_raise);
}

// Up to a block of each row's codes.
SIMD_INLINE void stack_block(const struct lutra_stacking* stacking, size_t offset, size_t count,
                             char* stacks) {
  vu8 x[lutra_stack_size];
  SIMD_UNROLLED
  for (size_t i = 0; i < lutra_stack_size; i++) {
    const bool is_low_byte = i % stacked_code_size == 0;
    const char* row = stacking->rows[i / stacked_code_size];
    x[i] = u8(is_low_byte ? stacked_padding(stacking) : 0);
    if (!is_low_byte || row == NULL) continue;
    x[i] = count == SIMD_BLOCK ? u8_load(row + offset) : u8_load_partial(row + offset, count);
    x[i] ^= (uint8_t)(stacking->flip ^ stack_raise);
#if SIMD_LANES > 1
    x[i] = segments_deal(x[i], lutra_stack_size);
#endif
  }
#if SIMD_LANES > 1
  zip_all(x, lutra_stack_size, 1);
#endif
  SIMD_UNROLLED
  for (size_t i = 0; i < lutra_stack_size; i++) u8_store(stacks + i * SIMD_BLOCK, x[i]);
}

SIMD_INLINE char* pad_stacks(const struct lutra_stacking* stacking, size_t pixels, char* stacks) {
  const size_t size = pixels * stacking->channels * lutra_stack_size;
  const vu32 padding =
      u32(stacked_padding(stacking) * (stack_height == 2 ? 0x00010001u : 0x01010101u));
  for (size_t i = 0; i < size; i += sizeof padding) u32_store(stacks + i, padding);
  return stacks + size;
}

// Each piece may spill into the place of the next.
SIMD_SHARED void stack_rows(const struct lutra_stacking* shared) {
  // The compiler cannot tell that the stores leave the original alone.
  const struct lutra_stacking stacking = *shared;
  const bool is_dense = stacking.stride == stacking.channels;
  const size_t pieces = is_dense ? 1 : stacking.pixels,
               length = is_dense ? stacking.pixels * stacking.channels : stacking.channels;
  char* stacks = pad_stacks(&stacking, stacking.before, stacking.stacks);
  for (size_t piece = 0; piece < pieces; piece++, stacks += length * lutra_stack_size) {
    const size_t offset = piece * stacking.stride;
    size_t i = 0;
    for (; length - i >= SIMD_BLOCK; i += SIMD_BLOCK)
      stack_block(&stacking, offset + i, SIMD_BLOCK, stacks + i * lutra_stack_size);
    if (i != length) stack_block(&stacking, offset + i, length - i, stacks + i * lutra_stack_size);
  }
  pad_stacks(&stacking, stacking.after, stacks);
}
