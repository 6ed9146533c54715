// 3 x 3 convolution by Winograd's method, which microkernels/convolution/kernels.h outlines. The
// tiles start at each image's corner, so an image's results do not depend on its batch.
#pragma once

#include "src/operators/convolution/job.h"

struct lutra_winograd_plan {
  size_t side;
  const struct lutra_winograd_weights* weights;
  // Of an image.
  size_t tiles_down, tiles_across;
  // Its rows are the tiles. A worker takes a block of them at a time.
  struct lutra_partition partition;
  size_t block_tiles;
  // For floats, all workers share each input pixel's largest magnitude. Each has a block's input
  // points, its sums for one strip, a pixel of padding, and room for a tile's windows, results and
  // scratch.
  struct lutra_workspace workspace;
  size_t input_point_stride, sum_point_stride;
  size_t sums_offset, padding_offset, windows_offset, results_offset, finish_offset;
};

// The side of the tiles that suit the filter and the image, or 0 if the direct method does. For
// floats it is the same on every CPU and for any batch, since it decides the bits.
size_t lutra_choose_winograd(const struct lutra_convolution_layer* layer,
                             const struct lutra_convolution_shape* shape);

// Also transforms the filter's weights, unless that has been done. The output is not empty.
enum lutra_status lutra_plan_winograd(const struct lutra_convolution_layer* layer,
                                      const struct lutra_convolution_shape* shape,
                                      const struct lutra_target* target, size_t side,
                                      pthreadpool_t threadpool, struct lutra_winograd_plan* plan,
                                      size_t* workspace_size);

void lutra_run_winograd(const struct lutra_winograd_plan* plan,
                        const struct lutra_convolution_job* job, const struct lutra_phase* phase,
                        pthreadpool_t threadpool);
