// Slides a window over a batch of images. The channels are columns, and a window's pixels their
// rows.
#pragma once

#include "microkernels/pooling/kernels.h"
#include "src/engine/reduction/reduction.h"

// The height or the width. A tap is one of a window's positions.
struct lutra_window_axis {
  size_t extent, taps, stride, dilation, before, after;
  size_t outputs;
};

struct lutra_windows {
  // From create.
  struct lutra_method method;
  bool is_max, counts_padding;
  // An output whose window has no pixel of the image.
  uint32_t empty_output;
  // NULL unless there is a kernel for this very window.
  lutra_slide_fn* slide;
  // From reshape.
  struct lutra_window_axis down, across;
  size_t batch_size, channels;
  // The output pixels of one step.
  size_t step_pixels;
  // A worker has its scratch, its results and a line, which is for a max that is first taken down
  // the window.
  struct lutra_workspace workspace;
  size_t results_offset, line_offset, workspace_size;
  bool has_line;
};

// Fills in all that follows `channels`. The tensors are not empty, and their sizes do not overflow.
enum lutra_status lutra_plan_windows(struct lutra_windows* windows, pthreadpool_t threadpool);

void lutra_run_windows(const struct lutra_windows* windows, void* workspace, const void* input,
                       void* output, pthreadpool_t threadpool);
