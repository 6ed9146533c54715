// Where a pooling's windows lie in its images.
#pragma once

#include "src/core/window.h"
#include "src/engine/parallel.h"

enum lutra_status lutra_read_pooling_window(const struct lutra_window* window,
                                            struct lutra_window_axis* down,
                                            struct lutra_window_axis* across);

// Fills in the axis's extent and outputs. `name` is the extent's.
enum lutra_status lutra_place_pooling_windows(const char* name, size_t extent, bool rounds_up,
                                              struct lutra_window_axis* axis);

// The most of a window's taps that can be in the image.
static inline size_t most_taps(const struct lutra_window_axis* axis) {
  return size_min(axis->taps, divide_up(axis->extent, axis->dilation));
}

// The part of one window along an axis that is in the image.
struct lutra_clipped {
  size_t first, taps;
  // How many taps are in the image or its padding.
  size_t padded_taps;
};

// How many of a window's taps are less than `distance` from its start.
static inline size_t taps_within(const struct lutra_window_axis* axis, size_t distance) {
  return size_min(axis->dilation == 1 ? distance : divide_up(distance, axis->dilation), axis->taps);
}

static inline struct lutra_clipped clip_window(const struct lutra_window_axis* axis,
                                               size_t output) {
  // From the start of the padding.
  const size_t start = output * axis->stride, end = axis->before + axis->extent;
  const size_t skipped = taps_within(axis, axis->before - size_min(start, axis->before));
  return (struct lutra_clipped){.first = start + skipped * axis->dilation - axis->before,
                                .taps = taps_within(axis, end - size_min(start, end)) - skipped,
                                .padded_taps = taps_within(axis, end + axis->after - start)};
}

// The outputs whose windows do not reach past either edge of the image.
static inline struct lutra_range whole_windows(const struct lutra_window_axis* axis) {
  const size_t end = axis->before + axis->extent;
  return (struct lutra_range){divide_up(axis->before, axis->stride),
                              end < axis->span ? 0 : (end - axis->span) / axis->stride + 1};
}

// How many windows, from this output up to `end`, are clipped like the first.
static inline size_t count_alike(struct lutra_range whole, size_t output, size_t end) {
  return output >= whole.begin && output < whole.end ? size_min(whole.end, end) - output : 1;
}
