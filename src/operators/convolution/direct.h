// Convolution as a matrix product. A row of it is one window of the input. The driver asks for a
// block of rows at a time, so they never all exist at once.
#pragma once

#include "src/operators/convolution/job.h"

struct lutra_direct_plan {
  struct lutra_weights_reader reader;
  // For the phase with the most pixels and the part with the most taps. The others fit it too.
  struct lutra_gemm gemm;
  // Where a row has room for its window's codes, before they take the form that the tiles read.
  size_t window_offset;
};

// The output is not empty.
enum lutra_status lutra_plan_direct(const struct lutra_convolution_layer* layer,
                                    const struct lutra_convolution_shape* shape,
                                    pthreadpool_t threadpool, struct lutra_direct_plan* plan,
                                    size_t* workspace_size);

void lutra_run_direct(const struct lutra_direct_plan* plan, const struct lutra_convolution_job* job,
                      const struct lutra_phase* phase, pthreadpool_t threadpool);

// Copies the windows of a run in one group of channels, to rows that are `pitch` apart.
void lutra_copy_windows(const struct lutra_convolution_job* job, const struct lutra_phase* phase,
                        struct lutra_pixel_run run, size_t group, char* rows, size_t pitch);
