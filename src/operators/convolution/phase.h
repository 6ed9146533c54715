// Which input pixels each output pixel reads. filter.h explains phases.
#pragma once

#include "src/operators/convolution/filter.h"

// One phase along the height or the width. Its output i reads with its tap t the input at
// origin + i * stride + t * tap_step, which is padding unless it is from 0 to extent - 1. The
// arithmetic wraps, so that padding before the image is a large number too.
struct lutra_phase_axis {
  size_t outputs, taps, origin, stride, tap_step, extent;
  // Where its outputs are in the whole output, and its taps in the whole window: the first, and the
  // distance to the next. The last is the distance in the window from one index to the next.
  size_t first_output, output_step, first_tap, tap_period, tap_pitch;
  // The outputs that read no padding.
  size_t first_whole, end_whole;
};

struct lutra_phase {
  struct lutra_phase_axis down, across;
  // Its first group's, in the filter.
  size_t part;
  // Of the whole output.
  size_t output_height, output_width;
};

// `axes` are the filter's, with an image's sizes. There is a phase for each of this many first rows
// or columns of the output.
static inline size_t count_output_phases(const struct lutra_filter* filter,
                                         const struct lutra_window_axis* axis) {
  return filter->is_transposed ? size_min(axis->stride, axis->outputs) : 1;
}

// The phase that starts at this row and column. If it is a single column, it is described as a row.
struct lutra_phase lutra_find_phase(const struct lutra_filter* filter,
                                    const struct lutra_window_axis axes[2], size_t row,
                                    size_t column);

static inline size_t count_phase_pixels(const struct lutra_phase* phase) {
  return phase->down.outputs * phase->across.outputs;
}

// Neighbouring pixels of a phase, which are in one row and have the same taps in the image.
struct lutra_pixel_run {
  size_t image, y, x, count;
};

// The run that starts with this pixel of the phase, counted through the batch.
static inline struct lutra_pixel_run first_run(const struct lutra_phase* phase, size_t pixel) {
  const size_t row = pixel / phase->across.outputs;
  return (struct lutra_pixel_run){row / phase->down.outputs, row % phase->down.outputs,
                                  pixel % phase->across.outputs, 0};
}

// Steps past the run's pixels, and takes up to `most` of the next. Unless it `minds_padding`, a run
// goes on to the end of the row.
static inline void next_run(const struct lutra_phase* phase, size_t most, bool minds_padding,
                            struct lutra_pixel_run* run) {
  const struct lutra_phase_axis* across = &phase->across;
  run->x += run->count;
  if (run->x == across->outputs) run->x = 0, run->y++;
  if (run->y == phase->down.outputs) run->y = 0, run->image++;
  const bool is_whole = run->x >= across->first_whole && run->x < across->end_whole;
  const size_t end = !minds_padding ? across->outputs : is_whole ? across->end_whole : run->x + 1;
  run->count = size_min(end - run->x, most);
}

static inline size_t input_index(const struct lutra_phase_axis* axis, size_t output, size_t tap) {
  return axis->origin + output * axis->stride + tap * axis->tap_step;
}

// The run's first pixel, counted through the whole output.
static inline size_t output_pixel(const struct lutra_phase* phase, struct lutra_pixel_run run) {
  const size_t y = phase->down.first_output + run.y * phase->down.output_step;
  return (run.image * phase->output_height + y) * phase->output_width + phase->across.first_output +
         run.x * phase->across.output_step;
}
