// What the kernels of copy, transpose, pad and concatenate look like to their callers. Sizes and
// strides count bytes, and strides may be negative.
#pragma once

#include "microkernels/kernel.h"

enum lutra_movement_operation {
  // lutra_move_fn: copies each row.
  lutra_movement_move_rows,
  // lutra_move_fn: fills each row with the one element that its source has.
  lutra_movement_fill_rows,
  // lutra_move_fn: the source's columns become the destination's rows, which bypass the caches.
  // Those rows are whole cache lines, and the source's have at least 16 bytes.
  lutra_movement_stream_transposed,
  // Each of these has the function type of its name.
  lutra_movement_shuffle_blocks,
  lutra_movement_pad_rows,
  lutra_movement_join_rows,
};

enum { lutra_line_size = 64 };

// Where the tensors are in the memory hierarchy.
enum lutra_distance {
  lutra_distance_near,
  // Worth prefetching.
  lutra_distance_far,
  // Also worth writing past the caches. The destination is then aligned to its elements, and other
  // threads are sure to see it only after a store fence.
  lutra_distance_streamed,
};

// At least one row, of at least one element.
struct lutra_move {
  size_t rows, row_size, element_size;
  const char* source;
  ptrdiff_t source_stride;
  char* destination;
  ptrdiff_t destination_stride;
  enum lutra_distance distance;
};

typedef void lutra_move_fn(const struct lutra_move* move);

enum {
  lutra_most_block_size = 128,
  lutra_most_windows = 4,
  lutra_most_pieces = 16,
  // In a shuffle, for a byte that comes from another window.
  lutra_other_window = 0x80,
};

// A rearrangement of the bytes of small blocks, which lie one after another in the destination.
// Neither a block of the source nor the run of them has a gap. The kernel's tile.columns is the
// size of its segments, or 0 if it has no vectors.
struct lutra_block_shuffle {
  ptrdiff_t block_size, source_stride;
  // For each byte of a block, where it is in the source's block.
  int8_t sources[lutra_most_block_size];
  // The same for vectors. A period is a number of blocks. It is written in pieces of one segment,
  // each put together from `windows` segments of the source.
  ptrdiff_t period, pieces, windows;
  // A period's segments may reach into this many blocks after it.
  ptrdiff_t spare_blocks;
  int16_t window_starts[lutra_most_pieces][lutra_most_windows];
  // A segment of indices for each window of each piece.
  uint8_t shuffles[lutra_most_block_size * lutra_most_windows];
};

typedef void lutra_shuffle_blocks_fn(const struct lutra_block_shuffle* shuffle, size_t blocks,
                                     const char* source, char* destination);

// Eight bytes of copies of an element, which may have any alignment.
static inline uint64_t repeat_in_word(const void* element, size_t size) {
  uint8_t byte;
  uint16_t half;
  uint32_t word;
  uint64_t whole;
  if (size == 1) return memcpy(&byte, element, 1), byte * UINT64_C(0x0101010101010101);
  if (size == 2) return memcpy(&half, element, 2), half * UINT64_C(0x0001000100010001);
  if (size == 4) return memcpy(&word, element, 4), word * UINT64_C(0x0000000100000001);
  return memcpy(&whole, element, 8), whole;
}

// Dense rows, which may be none, and the padding that goes before the first and between them.
struct lutra_padded_rows {
  size_t lead, rows, row_size, gap;
  // From repeat_in_word.
  uint64_t padding;
  enum lutra_distance distance;
};

typedef void lutra_pad_rows_fn(const struct lutra_padded_rows* rows, const char* source,
                               char* destination);

// One input's part of each row of a dense destination. Its size is not 0.
struct lutra_part {
  const char* source;
  ptrdiff_t stride;
  size_t size;
};

struct lutra_joined_rows {
  const struct lutra_part* parts;
  // row_size is the sum of the parts' sizes.
  size_t part_count, row_size;
  enum lutra_distance distance;
};

// The destination is that of row `first`.
typedef void lutra_join_rows_fn(const struct lutra_joined_rows* joined, size_t first, size_t rows,
                                char* destination);
