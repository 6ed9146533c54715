// A convert to or from a 4-bit datatype. Its step takes a whole byte for each such element, so the
// tensor is processed in pieces, which are unpacked before the step and packed after it.
#pragma once

#include "src/core/operator.h"
#include "src/engine/program.h"

struct lutra_packed_rows {
  enum lutra_datatype datatypes[2];
  // A dense tensor is one row.
  size_t rows, channels;
  // In bytes, from one row to the next: of the input and of the output.
  size_t pitches[2];
};

// Fills in all but the datatypes, and measures the tensors, unless it fails.
enum lutra_status lutra_reshape_packed(struct lutra_packed_rows* packed, struct lutra_reshape* next,
                                       size_t batch_size, size_t channels, size_t input_stride,
                                       size_t output_stride);

void lutra_run_packed(const struct lutra_operator* op, const struct lutra_packed_rows* packed, const struct lutra_step* step, pthreadpool_t threadpool);
