// What the kernels that find a tensor's range look like to their callers.
#pragma once

#include "microkernels/kernel.h"

// The first two are lutra_range_fn, and the last is lutra_quantize_row_fn.
enum lutra_range_operation { lutra_range_finite, lutra_range_any, lutra_range_and_quantize };

// The bits of the largest finite magnitudes on each side of zero.
struct lutra_reach {
  uint32_t below, above;
};

// Widens `reach` to take in `count` floats: the finite ones, or any infinity and NaN too.
typedef void lutra_range_fn(size_t count, const void* x, struct lutra_reach* reach);

struct lutra_row_pair {
  // At least a block.
  size_t length;
  // The codes are right if the first row is finite, and within the range that they were chosen for.
  const char *input, *later;
  char* output;
  struct lutra_quantization_params quantization;
  float inverse_scale;
};

// Quantizes by lutra_rounding_reciprocal, and returns the reach of the later row. That takes in any
// infinity or NaN.
typedef struct lutra_reach lutra_quantize_row_fn(const struct lutra_row_pair* pair);
