// What the methods of softmax take at a time: a few rows of adjacent elements, or one long one.
#pragma once

#include "microkernels/float_rows/batch.h"
#include "src/engine/parallel.h"

enum { lutra_most_tile_rows = 128, lutra_most_softmax_parts = 32 };

struct lutra_softmax_tile {
  // The input, the mask and the output. A row's length counts the columns that it keeps.
  struct lutra_row_batch rows;
  // Of a whole row.
  size_t width;
  // Aligned to 64 bytes.
  char* scratch;
  // Whether the output holds the weights until the results replace them. It is then fp32, and apart
  // from the input.
  bool weighs_in_output;
  // How many tasks a long row is shared out as.
  size_t parts;
  pthreadpool_t threadpool;
};

static inline size_t longest_row(const struct lutra_row_batch* rows) {
  return rows->length + (rows->count - 1) * rows->growth;
}

// An element of 1, 2 or 4 bytes.
struct lutra_filler {
  size_t size;
  uint32_t bits;
};

// Fills the output's rows from each one's length to the width.
static inline void fill_rest(const struct lutra_row_batch* rows, size_t width,
                             struct lutra_filler filler) {
  for (size_t i = 0, first = rows->length; i < rows->count && first < width; i++) {
    char* row = rows->y + i * rows->y_pitch;
    if (filler.size == 1 || filler.bits == 0) {
      memset(row + first * filler.size, (uint8_t)filler.bits, (width - first) * filler.size);
    } else if (filler.size == 2) {
      for (size_t j = first; j < width; j++) ((any16*)row)[j] = (uint16_t)filler.bits;
    } else {
      for (size_t j = first; j < width; j++) ((any32*)row)[j] = filler.bits;
    }
    first += rows->growth;
  }
}

static inline void fill_rows(struct lutra_row_batch rows, size_t width,
                             struct lutra_filler filler) {
  rows.length = rows.growth = 0;
  fill_rest(&rows, width, filler);
}
