// Slides a window over a batch of images. Each output pixel is a reduction down the columns of a
// matrix, whose columns are the channels and whose rows are the pixels in the window.
#pragma once

#include "microkernels/pooling/kernels.h"
#include "src/core/target.h"
#include "src/engine/program.h"
#include "src/engine/reduction/reduction.h"
#include "src/operators/pooling/geometry.h"

struct lutra_windows {
  // From create.
  struct lutra_target target;
  struct lutra_method method;
  bool is_max, counts_padding;
  // The bits of an output whose window has no pixel of the image.
  uint32_t empty_output;
  // NULL unless there is a kernel for exactly this window.
  lutra_slide_fn* slide;
  struct lutra_window_axis down, across;
  // From reshape. A pitch counts the bytes from one pixel to the next.
  size_t batch_size, channels, input_pitch, output_pitch;
  // A row of outputs is computed in tiles of this many pixels.
  size_t tile_pixels;
  // A separable max is taken down the window first, into a row of maxima, and then across. A
  // worker's memory has the reduction's scratch, the results before they are finished, those
  // maxima, and perhaps a window's taps as a row for each channel.
  struct lutra_workspace workspace;
  size_t results_offset, maxima_offset, taps_offset, workspace_size;
  bool is_separable, pads_maxima, has_rows;
};

// Fills in all that follows `output_pitch`. The tensors are not empty, and their sizes do not
// overflow.
enum lutra_status lutra_plan_windows(struct lutra_windows* windows, pthreadpool_t threadpool);

// `clamp` may be NULL.
void lutra_run_windows(const struct lutra_windows* windows, const struct lutra_step* clamp,
                       void* workspace, const void* input, void* output, pthreadpool_t threadpool);
