// Convolution in which each output channel comes from the input channel in its place.
#pragma once

#include "src/operators/convolution/job.h"

struct lutra_depthwise_plan {
  const struct lutra_kernel* kernel;
  // NULL unless the kernel reads stacks.
  lutra_stack_rows_fn* stack_rows;
  // The most pixels whose sums a worker has room for, and the bytes of each.
  size_t most_pixels, sum_stride;
  // The bytes of the stacks that so many pixels read from one stack's rows.
  size_t stacks_size;
  // A worker's memory has a run's taps, a pixel of padding, the stacks, the sums, and scratch to
  // finish them.
  struct lutra_workspace workspace;
  size_t padding_offset, stacks_offset, sums_offset, finish_offset;
};

const struct lutra_kernel* lutra_depthwise_kernel(const struct lutra_convolution_layer* layer,
                                                  const struct lutra_target* target);

// The output is not empty.
enum lutra_status lutra_plan_depthwise(const struct lutra_convolution_layer* layer,
                                       const struct lutra_convolution_shape* shape,
                                       const struct lutra_target* target, pthreadpool_t threadpool,
                                       struct lutra_depthwise_plan* plan, size_t* workspace_size);

void lutra_run_depthwise(const struct lutra_depthwise_plan* plan,
                         const struct lutra_convolution_job* job, const struct lutra_phase* phase,
                         pthreadpool_t threadpool);
