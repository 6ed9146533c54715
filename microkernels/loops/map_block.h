// The loop of the map kernels that load their own inputs, a block at a time. It takes any mix of
// element sizes from 4 to 64 bits, and so serves where the lanes of map32.h would not.
#pragma once

#include "microkernels/loops/cursor.h"

// Reads map_block_length elements from each input, and leaves the output's bytes in y.
typedef void block_fn(const char* a, const char* b, const char* c, vu32 y[],
                      const struct lutra_kernel_params* params);

struct block_kernel {
  struct map_types types;
  block_fn* compute;
  const struct lutra_kernel_params* params;
};

// The most that a block takes of one operand: 64-bit elements, or 32-bit ones beside 4-bit ones.
enum { most_block_vectors = 2 * SIMD_BLOCK_VECTORS };

// As many as make whole vectors of every operand. A 4-bit operand is a or y, and does not repeat.
SIMD_INLINE size_t map_block_length(struct map_types types) {
  return bits_of(types.a) == 4 || bits_of(types.y) == 4 ? 2 * SIMD_BLOCK : SIMD_BLOCK;
}

// Copies fewer bytes than a block has into one, and pads it with zeros.
SIMD_SHARED const char* pad_block(const char* source, size_t size, vu32 block[]) {
  for (size_t i = 0, offset = 0; i < most_block_vectors; i++, offset += sizeof(vu32)) {
    if (SIMD_LANES == 1 || offset >= size) block[i] = u32(0);
    if (SIMD_LANES > 1 && offset < size) block[i] = load_up_to(source + offset, size - offset);
  }
  if (SIMD_LANES == 1) memcpy(block, source, size);
  return (const char*)block;
}

SIMD_SHARED void store_part_of_block(char* destination, size_t size, const vu32 block[]) {
  if (SIMD_LANES == 1) memcpy(destination, block, size);
  for (size_t offset = 0; SIMD_LANES > 1 && offset < size; offset += sizeof(vu32))
    store_up_to(destination + offset, block[offset / sizeof(vu32)], size - offset);
}

SIMD_INLINE void put_block(struct map_types types, char* destination, const vu32 y[],
                           bool streams) {
  const size_t size = bytes_of(types.y, map_block_length(types));
  if (SIMD_LANES == 1) memcpy(destination, y, size);
  SIMD_UNROLLED
  for (size_t i = 0; SIMD_LANES > 1 && i < size / sizeof(vu32); i++)
    u32_put(destination + i * sizeof(vu32), y[i], streams);
}

SIMD_INLINE void map_whole_blocks(struct block_kernel kernel, struct map_cursor at, size_t blocks) {
  const struct map_types types = kernel.types;
  const size_t length = map_block_length(types);
  for (; blocks != 0; blocks--, at = map_after(at, types, length)) {
    vu32 y[most_block_vectors];
    kernel.compute(at.a, at.b, at.c, y, kernel.params);
    if (map_look_ahead(at, types, length)) {
      put_block(types, at.y, y, true);
    } else {
      put_block(types, at.y, y, false);
    }
  }
}

SIMD_INLINE const char* padded_input(enum lutra_datatype type, const char* source, size_t mask,
                                     size_t count, vu32 block[]) {
  if (type == lutra_datatype_invalid || mask == 0) return source;
  return pad_block(source, bytes_of(type, count), block);
}

// An input that does not repeat leaves its `copies` free, so its padded last block goes there.
SIMD_INLINE void block_row(struct block_kernel kernel, struct map_cursor at, size_t count,
                           struct map_copies copies) {
  const struct map_types types = kernel.types;
  const size_t length = map_block_length(types), rest = count % length;
  // The last block overlaps the one before where it can. It is read first, in case y is an input.
  const bool overlaps = count >= length && length == SIMD_BLOCK;
  struct map_cursor last = map_after(at, types, count - (overlaps ? length : rest));
  vu32 tail[most_block_vectors];
  if (rest != 0) {
    if (!overlaps) {
      last.a = padded_input(types.a, last.a, last.a_mask, rest, copies.a);
      last.b = padded_input(types.b, last.b, last.b_mask, rest, copies.b);
      last.c = padded_input(types.c, last.c, last.c_mask, rest, copies.c);
    }
    kernel.compute(last.a, last.b, last.c, tail, kernel.params);
  }
  map_whole_blocks(kernel, at, count / length);
  if (rest == 0) return;
  if (overlaps) {
    put_block(types, last.y, tail, false);
    return;
  }
  // With an odd count of 4-bit elements, the last byte's upper half is 0.
  if (bits_of(types.y) == 4 && rest % 2 != 0) ((uint8_t*)tail)[rest / 2] &= 15;
  store_part_of_block(last.y, bytes_of(types.y, rest), tail);
}

SIMD_INLINE void map_block(struct map_types types, block_fn* compute, struct map_operands operands,
                           const struct lutra_kernel_params* params) {
  // The compiler cannot tell that the stores leave the original alone, and would reload it.
  const struct lutra_kernel_params copy = *params;
  vu32 a[map_copied_vectors], b[map_copied_vectors], c[map_copied_vectors];
  const struct map_copies copies = {a, b, c};
  size_t row = 0;
  do {
    block_row((struct block_kernel){types, compute, &copy},
              map_row(operands, types, row, map_block_length(types), copies), operands.count,
              copies);
  } while (++row != operands.rows->count);
}
