// A convolution's shape and packed weights.
//
// The weights are in parts, each of which is a fully connected layer's. There is one for each group
// and phase. A plain convolution has one phase. In a transposed one, an output pixel is reached by
// only some of the taps, and the pixels that have the same taps make a phase. Its last phase is for
// the pixels that no tap reaches.
#pragma once

#include "microkernels/convolution/kernels.h"
#include "src/core/window.h"
#include "src/operators/weights/weights.h"

// The weights at the points of one size of Winograd's tiles.
struct lutra_winograd_weights {
  // Of the allocation, which starts with this struct.
  size_t size;
  // By strip, then by point, then by panel.
  char* panels;
  // A tile of floats is computed directly if its largest input is above this, or is more than this
  // many times the largest in one of its windows.
  float largest_input, largest_ratio;
};

struct lutra_filter {
  // The caller's, and one for each operator.
  atomic_size_t references;
  // Of the allocation, which starts with this struct.
  size_t size;
  struct lutra_window_axis axes[2];
  size_t output_padding[2];
  bool is_transposed;
  size_t groups, input_channels, output_channels;
  // Along each axis, a phase has the taps that are this far apart, from the one of its number on.
  size_t tap_periods[2];
  // A depthwise filter has a single part, and also these: [taps, output channels], padded to whole
  // strips. They are the weights in fp32, and for codes their steps in int32.
  const char *tap_values, *tap_steps;
  // The steps in stacks of 2 and of 4: [stacks down, the window's width, output channels], padded
  // likewise. NULL if the weights have zero points, or if stacks do not suit the window.
  const char* tap_stacks[2];
  // For tiles of 2 and of 4, once a reshape has needed them.
  _Atomic(struct lutra_winograd_weights*) winograd[2];
  // For codes: the largest sum of the magnitudes of a column's steps. 0 until it has been needed.
  atomic_size_t largest_norm;
  // By phase, and then by group.
  size_t part_count;
  lutra_weights_t parts[];
};

static inline bool is_depthwise(const struct lutra_filter* filter) {
  return filter->groups > 1 && filter->groups == filter->input_channels;
}

// Of the phases that have taps.
static inline size_t count_phases(const struct lutra_filter* filter, size_t axis) {
  return size_min(filter->tap_periods[axis], filter->axes[axis].taps);
}

static inline size_t count_phase_taps(const struct lutra_filter* filter, size_t axis,
                                      size_t phase) {
  return divide_up(filter->axes[axis].taps - phase, filter->tap_periods[axis]);
}

// Down the window.
static inline size_t count_stacks(const struct lutra_filter* filter, size_t height) {
  return divide_up(filter->axes[0].taps, height);
}

static inline const char* find_tap_stacks(const struct lutra_filter* filter, size_t height) {
  return filter->tap_stacks[height / 4];
}

static inline size_t tap_weights_size(const struct lutra_filter* filter) {
  return round_up(filter->output_channels, lutra_strip_columns) * sizeof(float);
}
