// The softmax of fp32, fp16 and bf16.
#pragma once

#include "microkernels/softmax/kernels.h"
#include "src/operators/softmax/tile.h"

struct lutra_float_softmax {
  // NULL if the input is the logits.
  lutra_softmax_logits_fn* logits;
  // From the input, which is NULL where the logits come first. Then from the logits, in a window
  // without an offset and in one with.
  lutra_softmax_weights_fn *direct_weights, *weights, *offset_weights;
  // From the logits, with a window for each row.
  lutra_softmax_weights_fn* weights_in_own_windows;
  lutra_softmax_sums_fn* sums;
  lutra_merge_chunks_fn* merge;
  lutra_softmax_maxima_fn* maxima;
  lutra_softmax_factors_fn* factors;
  lutra_softmax_results_fn* results;
  const char* kernel_name;
  size_t input_size, mask_size, output_size;
  float scale;
  bool is_log;
  // The result for a column that is not kept, in a row with a NaN, and in a row of -inf.
  struct lutra_filler unused, invalid, masked;
};

// The flags are softmax's.
void lutra_prepare_float_softmax(struct lutra_float_softmax* softmax, lutra_features features,
                                 enum lutra_datatype input, enum lutra_datatype mask,
                                 enum lutra_datatype output, float scale, uint32_t flags);

// A tile's scratch starts with these bytes, which are a multiple of 64. Its weights follow, unless
// they go to the output, and then lutra_short_row_slack.
static inline size_t chunk_scratch_size(size_t width) {
  return round_up(divide_up(width, lutra_chunk_length) * (lutra_chunk_lanes + 1) * sizeof(float),
                  64);
}

// A tile that is wider than a chunk has one row.
void lutra_run_float_softmax(const struct lutra_float_softmax* softmax,
                             const struct lutra_softmax_tile* tile);
