// Convolution in which each output channel comes from the input channel in its place.
#pragma once

#include "src/operators/convolution/job.h"

struct lutra_depthwise_plan {
  const struct lutra_kernel* kernel;
  // The most pixels whose sums a worker has room for, and the bytes of each.
  size_t most_pixels, sum_stride;
  // A worker's memory has a run's taps, a pixel of padding, the sums, and scratch to finish them.
  struct lutra_workspace workspace;
  size_t padding_offset, sums_offset, finish_offset;
};

// The output is not empty.
enum lutra_status lutra_plan_depthwise(const struct lutra_convolution_layer* layer,
                                       const struct lutra_convolution_shape* shape,
                                       const struct lutra_target* target, pthreadpool_t threadpool,
                                       struct lutra_depthwise_plan* plan, size_t* workspace_size);

void lutra_run_depthwise(const struct lutra_depthwise_plan* plan,
                         const struct lutra_convolution_job* job, const struct lutra_phase* phase,
                         pthreadpool_t threadpool);
