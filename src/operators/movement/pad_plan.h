// How a constant pad is done: each row of the input is written with the padding before it.
#pragma once

#include "src/operators/movement/mover.h"

struct lutra_pad_plan {
  enum lutra_distance distance;
  uint64_t padding;
  size_t input_size, output_size;
  // Where the input's first element goes.
  size_t first_offset;
  // The input's dimensions, the innermost first, without those that merge. The first counts bytes,
  // and there are at least two.
  size_t rank;
  struct {
    size_t extent, output_stride;
  } dimensions[LUTRA_MAX_DIMS + 1];
};

// The output's size has been checked. `padding` is as in struct lutra_padded_rows.
void lutra_plan_pad(const struct lutra_mover* mover, size_t element_size, uint64_t padding,
                    size_t rank, const size_t shape[], const size_t before[], const size_t after[],
                    struct lutra_pad_plan* plan);

// The output is not empty.
void lutra_run_pad(const struct lutra_mover* mover, const struct lutra_pad_plan* plan,
                   const char* input, char* output, pthreadpool_t threadpool);
