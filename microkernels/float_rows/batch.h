// The rows that a kernel of softmax or of a norm takes.
#pragma once

#include "microkernels/kernel.h"

enum {
  // The most elements that such a kernel adds up. A longer row goes in chunks of this length.
  lutra_chunk_length = 4096,
  // The sum of a chunk, which is not yet folded, is this many floats: see math/pairwise_sum.h.
  lutra_chunk_lanes = 32,
};

struct lutra_row_batch {
  // The first row has `length` elements, at least 1, and each of the others `growth` more.
  size_t count, length, growth;
  const char *a, *b;
  char* y;
  // The bytes from one row to the next.
  size_t a_pitch, b_pitch, y_pitch;
};

// Some of the rows, in a batch of their own.
static inline struct lutra_row_batch slice_rows(struct lutra_row_batch rows, size_t first,
                                                size_t count) {
  rows.count = count;
  rows.length += first * rows.growth;
  rows.a += first * rows.a_pitch;
  if (rows.b != NULL) rows.b += first * rows.b_pitch;
  rows.y += first * rows.y_pitch;
  return rows;
}

// One chunk of a single row, whose tensors' elements have these sizes.
static inline struct lutra_row_batch slice_chunk(struct lutra_row_batch row, size_t chunk,
                                                 size_t a_size, size_t b_size, size_t y_size) {
  const size_t first = chunk * lutra_chunk_length;
  row.length = size_min(row.length - first, lutra_chunk_length);
  row.a += first * a_size;
  if (row.b != NULL) row.b += first * b_size;
  row.y += first * y_size;
  return row;
}

// The sum of a row from those of its chunks, which it overwrites.
typedef float lutra_merge_chunks_fn(size_t count, float* chunks);
