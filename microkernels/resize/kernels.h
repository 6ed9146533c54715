// The kernels of bilinear resize. A key's a is the datatype of the images.
//
// Both give a * (1 - weight) + b * weight in fp32, with each step rounded. On a pixel they give a,
// and do not read b.
#pragma once

#include "microkernels/kernel.h"

// Each has the function type of its name.
enum lutra_resize_operation { lutra_resize_across, lutra_resize_down };

// A row of fp32 has room for this many more elements, which the kernels may read and write.
enum { lutra_resize_slack = 32 };

// A place in the input: on a pixel, or between it and the next.
struct lutra_resize_place {
  uint32_t pixel;
  bool is_between;
  // 1 - weight, and weight.
  float weights[2];
};

// A row of the input, or a blend of it and the next, which is `pitch` bytes after it.
struct lutra_resize_row {
  // Where to interpolate it. They do not go back.
  size_t count;
  const struct lutra_resize_place* places;
  size_t channels, pitch;
  // Its pixel is ignored.
  struct lutra_resize_place down;
  // Any byte up to `end` may be read.
  const char *input, *end;
};

typedef void lutra_resize_across_fn(const struct lutra_resize_row* from, float* row);

// Interpolates between two such rows, and rounds to the datatype.
typedef void lutra_resize_down_fn(size_t count, const float* upper, const float* lower,
                                  const struct lutra_resize_place* place, char* output);
