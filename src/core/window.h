// The geometry of a window that slides over an image, as in pooling and convolution.
#pragma once

#include "src/core/checks.h"

enum { lutra_height_axis, lutra_width_axis };

// With this limit, adding a few of a window's sizes to an image's cannot overflow.
#define LUTRA_LARGEST_SPAN ((size_t)SIZE_MAX / 8)

// The height or the width. A tap is one of a window's positions.
struct lutra_window_axis {
  // From create. The span is the distance from the first tap to past the last.
  size_t taps, stride, dilation, before, after, span;
  // From reshape: the sizes of the input and of the output.
  size_t extent, outputs;
};

// Checks all but the padding's size beside the span.
enum lutra_status lutra_read_window(const struct lutra_window* window,
                                    struct lutra_window_axis* down,
                                    struct lutra_window_axis* across);

// Counts the windows that fit an image's height or width, which is called `name`. If it rounds up,
// the last may reach past the padding.
enum lutra_status lutra_place_windows(const char* name, size_t extent, bool rounds_up,
                                      struct lutra_window_axis* axis);
