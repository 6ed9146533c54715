// Resizes images in strips of columns, which are narrow enough that two of their rows stay in L1.
#pragma once

#include "microkernels/resize/kernels.h"
#include "microkernels/take/kernels.h"
#include "src/core/workspace.h"
#include "src/engine/parallel.h"

// The height or the width: of the input, and of the output.
struct lutra_resize_axis {
  size_t extent, outputs;
};

struct lutra_resizer {
  // From create.
  enum lutra_interpolation interpolation;
  enum lutra_alignment alignment;
  enum lutra_datatype datatype;
  // From reshape.
  size_t batch_size, channels;
  struct lutra_resize_axis down, across;
  // From planning. Nearest has only the last kernel, and bilinear the other two.
  lutra_resize_across_fn* blend_across;
  lutra_resize_down_fn* blend_down;
  lutra_pick_fn* pick;
  size_t strip_pixels;
  struct lutra_partition partition;
  // A worker's memory has the places of a strip's pixels, and for bilinear two rows of fp32.
  struct lutra_workspace workspace;
  size_t row_offsets[2];
};

const char* lutra_resize_kernel_name(const struct lutra_resizer* resizer, lutra_features features);

// The tensors are not empty, and their sizes do not overflow.
enum lutra_status lutra_plan_resize(struct lutra_resizer* resizer, lutra_features features,
                                    size_t* workspace_size, pthreadpool_t threadpool);

void lutra_run_resize(const struct lutra_resizer* resizer, void* workspace, const char* input,
                      char* output, pthreadpool_t threadpool);
