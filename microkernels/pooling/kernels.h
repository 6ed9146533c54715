// Pooling uses the reductions' band kernels. These are faster ones for the usual max pooling.
#pragma once

#include "microkernels/reduce/kernels.h"

enum lutra_pooling_operation {
  // lutra_reduce_band_fn, for codes.
  lutra_pooling_max_band,
  // lutra_slide_fn, whose variant is the stride.
  lutra_pooling_slide,
  // lutra_argmax_windows_fn.
  lutra_pooling_argmax,
};

// A row of max pooling, with windows that are lutra_slide_width pixels wide and that have no
// padding at either side. Neighbouring windows share the max of the columns that both have.
enum { lutra_slide_width = 3 };
struct lutra_slide {
  size_t pixels, channels;
  // From 1 to lutra_slide_width.
  size_t rows, row_pitch;
  const char* input;
  char* output;
};

// The channels must fill at least one vector. Returns false if the band kernels have to compute the
// outputs instead, because of a NaN or a -0.
typedef bool lutra_slide_fn(const struct lutra_slide* slide);

// Neighbouring windows of one image, each with `rows` by `columns` taps, and at least one. A place
// is the number of one of the image's pixels, and the steps count places.
struct lutra_argmax_windows {
  size_t pixels, channels, rows, columns;
  // The place of the first window's first tap, and the step to the next window's.
  size_t first, stride;
  size_t row_step, column_step;
  const char* image;
  char *output, *indices;
  // 4 or 8.
  size_t index_size;
};

// Gives each window's max and its place: that of the first of equal ones, or of the last NaN.
typedef void lutra_argmax_windows_fn(const struct lutra_argmax_windows* at);
