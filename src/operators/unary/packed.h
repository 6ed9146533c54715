// A convert that has 4 bits on one side or both. Its step takes a byte for each such element, so
// the elements go in pieces, which are unpacked before it and packed after it.
#pragma once

#include "src/core/footprint.h"
#include "src/core/target.h"
#include "src/engine/program.h"

struct lutra_packed_rows {
  enum lutra_datatype datatypes[2];
  // A dense tensor is one row.
  size_t rows, channels;
  // The input and the output.
  struct lutra_gapped_rows tensors[2];
};

// Fills in all but the datatypes, unless it fails.
enum lutra_status lutra_reshape_packed(struct lutra_packed_rows* packed, size_t batch_size,
                                       size_t channels, size_t input_stride, size_t output_stride);

enum lutra_status lutra_check_packed_addresses(const struct lutra_packed_rows* packed,
                                               const void* input, const void* output);

void lutra_run_packed(const struct lutra_packed_rows* packed, const struct lutra_step* step,
                      const struct lutra_target* target, const void* input, void* output,
                      pthreadpool_t threadpool);
