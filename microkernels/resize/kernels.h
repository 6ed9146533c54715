// The kernels of bilinear resize. A key's a is the datatype of the images.
//
// Both give a * (1 - weight) + b * weight in fp32, with each step rounded. Where the weight is 0
// they give a, and do not read b.
#pragma once

#include "microkernels/kernel.h"

// Each has the function type of its name.
enum lutra_resize_operation { lutra_resize_across, lutra_resize_down };

// A row of fp32 has room for this many more elements, which the kernels may read and write.
enum { lutra_resize_slack = 32 };

// A place in the input: `weight` of the way from this pixel to the next.
struct lutra_resize_place {
  uint32_t pixel;
  float weight;
};

// Interpolates a row of the input at places that do not go back. Any byte up to `end` may be read.
typedef void lutra_resize_across_fn(size_t count, const struct lutra_resize_place* places,
                                    size_t channels, const char* input, const char* end,
                                    float* row);

// Interpolates between two such rows, and rounds to the datatype.
typedef void lutra_resize_down_fn(size_t count, const float* upper, const float* lower,
                                  float weight, char* output);
