// Writes a row of fp32, fp16 or bf16 from a function that gives one vector of it at a time.
#pragma once

#include "microkernels/loops/block.h"

// `count` elements from `first` on, and zeros after them. The count is at most SIMD_LANES, and the
// compiler has to know whether it is less.
SIMD_INLINE vf32 floats_load(enum lutra_datatype type, const void* row, size_t first,
                             size_t count) {
  const char* address = (const char*)row + first * size_of(type);
  if (SIMD_LANES > 1 && count < SIMD_LANES) return f32_from_bits(lanes_load(type, address, count));
  return f32_load(type, address);
}

// With vectors, a NaN must have a clear lower half, as it does if every operand was bf16 or a
// number. The scalar ISA runs on any CPU, and Hexagon's own NaN is all ones.
SIMD_INLINE vu32 round_to_bf16(vu32 bits) {
  return SIMD_LANES == 1 ? round_any_upper16(bits) : round_upper16(bits);
}

SIMD_INLINE void floats_store(enum lutra_datatype type, void* row, size_t first, size_t count,
                              vf32 x) {
  char* address = (char*)row + first * size_of(type);
  if (SIMD_LANES > 1 && count < SIMD_LANES) {
    lanes_store(type, address, f32_bits(x), count, NULL);
  } else if (type == lutra_datatype_fp32) {
    u32_put(address, f32_bits(x), false);
  } else if (type == lutra_datatype_fp16) {
    u32_store_f16(address, f32_bits(x));
  } else {
    u32_store_upper16(address, round_to_bf16(f32_bits(x)));
  }
}

// Gives what belongs at `first`, with a count as for floats_load.
typedef vf32 float_source(const void* context, size_t first, size_t count);

SIMD_INLINE void write_float_block(enum lutra_datatype type, void* row, size_t first,
                                   float_source* source, const void* context) {
  vu32 block[SIMD_BLOCK_VECTORS];
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
    block[i] = f32_bits(source(context, first + i * SIMD_LANES, SIMD_LANES));
    if (type == lutra_datatype_bf16) block[i] = round_to_bf16(block[i]);
  }
  char* address = (char*)row + first * size_of(type);
  if (type == lutra_datatype_bf16) {
    block_store_upper16(address, block);
  } else {
    block_put(type, address, block, NULL, false);
  }
}

// The source may read the row that is being written. `in_blocks` unrolls the loop, for long rows.
SIMD_INLINE void write_float_row(enum lutra_datatype type, void* row, size_t length, bool in_blocks,
                                 float_source* source, const void* context) {
  if (SIMD_LANES > 1 && length < SIMD_LANES) {
    floats_store(type, row, 0, length, source(context, 0, length));
    return;
  }
  // The last vector overlaps the one before it, so it is computed before that one is stored.
  const bool overlaps = length % SIMD_LANES != 0;
  const vf32 last = overlaps ? source(context, length - SIMD_LANES, SIMD_LANES) : f32(0);
  size_t done = 0;
  if (in_blocks && SIMD_LANES > 1) {
    for (; done < length / SIMD_BLOCK * SIMD_BLOCK; done += SIMD_BLOCK)
      write_float_block(type, row, done, source, context);
  }
  for (; done < length / SIMD_LANES * SIMD_LANES; done += SIMD_LANES)
    floats_store(type, row, done, SIMD_LANES, source(context, done, SIMD_LANES));
  if (overlaps) floats_store(type, row, length - SIMD_LANES, SIMD_LANES, last);
}
