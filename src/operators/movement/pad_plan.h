// How a constant pad is done: each row of the input is written with the padding before it.
#pragma once

#include "src/operators/movement/mover.h"

struct lutra_pad_plan {
  enum lutra_distance distance;
  // From create. As in struct lutra_padded_rows.
  uint64_t padding;
  size_t input_size, output_size;
  // Where the input's first element goes.
  size_t first_offset;
  // The input is rows of this many bytes that stay adjacent. `rows` has at least one dimension, and
  // says where in the output each one goes.
  size_t row_size;
  struct lutra_view rows;
};

// The output's size has been checked, and is not 0.
void lutra_plan_pad(const struct lutra_mover* mover, size_t element_size,
                    const struct lutra_shape* input, const size_t before[], const size_t after[],
                    struct lutra_pad_plan* plan);

void lutra_run_pad(const struct lutra_mover* mover, const struct lutra_pad_plan* plan,
                   const char* input, char* output, pthreadpool_t threadpool);
