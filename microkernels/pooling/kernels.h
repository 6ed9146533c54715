// Pooling uses the reductions' band kernels. These are faster ones for the usual max pooling.
#pragma once

#include "microkernels/reduce/kernels.h"

enum lutra_pooling_operation {
  // lutra_reduce_band_fn, for codes.
  lutra_pooling_max_band,
  // lutra_slide_fn, whose variant is the stride.
  lutra_pooling_slide,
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
