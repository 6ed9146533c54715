// All that a reduction computes with, whatever the shape.
#pragma once

#include "src/engine/reduction/reducer.h"

struct lutra_method;

// Turns results into outputs. It may overwrite the results, and read lutra_result_slack more of
// them.
typedef void lutra_finish_fn(const struct lutra_method* method, size_t count, void* results,
                             char* output);
enum { lutra_result_slack = 128 };

// A row that is reduced in chunks leaves `count` partial results: one for each chunk, or 32 in
// turn, each of which covers every 32nd element of the chunk.
struct lutra_partials {
  const char* results;
  // In bytes, from one to the next.
  size_t count, pitch;
  size_t chunk_length, lanes;
  // The row itself.
  const char* input;
  const struct lutra_view* row;
};

// Gives one output.
typedef void lutra_merge_fn(const struct lutra_method* method,
                            const struct lutra_partials* partials, char* output);

struct lutra_method {
  const char* kernel_name;
  struct lutra_reducer reducer;
  // Partial results go to `merge`, or if that is NULL to `merger` and then as any results do.
  struct lutra_reducer merger;
  lutra_merge_fn* merge;
  // NULL if the results are the outputs.
  lutra_finish_fn* finish;
  size_t output_size;
  // For those functions.
  lutra_reduce_finish_fn* finish_kernel;
  struct lutra_sum_rescale rescale;
  enum lutra_datatype input_datatype;
  // For qint16, in place of finish_kernel: to fp32 where the results are codes, and from fp32.
  const struct lutra_kernel *dequantize, *quantize;
  struct lutra_quantization_params input_codes, output_codes;
  // For codes: each element adds `origin` too much to a result. What is left is multiplied by
  // `ratio` and divided by `divisor`, as is a float sum if no kernel can divide it exactly.
  int32_t origin;
  size_t length;
  double ratio, divisor;
};

// From int32 to int64, for results that are not negative.
static inline void widen_results(const struct lutra_method* method, size_t count, void* results,
                                 char* output) {
  (void)method;
  for (size_t i = 0; i < count; i++) ((any64*)output)[i] = ((const any32*)results)[i];
}
