// Reduces columns: takes a reducer's band kernel down them, a block that fits the cache at a time.
#pragma once

#include "src/engine/reduction/reducer.h"

// `items` runs of `width` adjacent columns, as in struct lutra_reduce_band.
struct lutra_columns {
  size_t items, width, input_pitch, output_pitch;
  const char *input, *end;
  // Gets the reducer's results.
  char* output;
  // A column is the `length` elements of this view that start at `first`, `step` apart.
  const struct lutra_view* view;
  size_t first, step, length;
  // Whether a float sum's column is one lane of a row, and not all of it.
  bool is_lane;
};

// The bytes of scratch for columns of up to this length. It must be aligned for any vector.
size_t lutra_column_scratch_size(const struct lutra_reducer* reducer, size_t length);

void lutra_reduce_columns(const struct lutra_reducer* reducer, const struct lutra_columns* columns,
                          char* scratch);
