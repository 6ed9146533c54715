// A filter's weights at the points of Winograd's tiles.
#pragma once

#include "src/operators/convolution/job.h"

static inline size_t count_points(size_t side) { return (side + 2) * (side + 2); }

// Of the input at one point, or of a column of weights: fp32, or for codes int16.
static inline size_t point_size(const struct lutra_filter* filter) {
  return filter->input_channels * (has_codes(filter->parts[0]) ? sizeof(int16_t) : sizeof(float));
}

// The strip that starts at this column, at its first point. The next point's follows it.
static inline struct lutra_strip winograd_strip(const struct lutra_filter* filter,
                                                const char* panels, size_t side, size_t column) {
  const size_t panel_size = point_size(filter) * lutra_panel_columns;
  return (struct lutra_strip){
      .lines = panels + column / lutra_panel_columns * count_points(side) * panel_size,
      .panel_stride = (ptrdiff_t)panel_size,
      .line_stride = lutra_panel_line_size,
      .panels = size_min(divide_up(filter->output_channels - column, lutra_panel_columns),
                         lutra_strip_panels),
      .depth = filter->input_channels};
}

// The first call for a side computes them, and the filter keeps them. Threads may call it at once.
enum lutra_status lutra_find_winograd_weights(struct lutra_filter* filter,
                                              const struct lutra_target* target, size_t side,
                                              pthreadpool_t threadpool,
                                              const struct lutra_winograd_weights** weights);

// For a filter of codes: whether tiles of this side give the exact sums for every input.
bool lutra_is_winograd_exact(struct lutra_filter* filter, size_t side);
