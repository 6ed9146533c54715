// NumPy's basic indexing, as the strides of a copy.
#pragma once

#include "tools/cli/tensor.h"

struct slice {
  size_t rank;
  size_t shape[tensor_max_rank];
  ptrdiff_t strides[tensor_max_rank];
  // The number of the tensor's element that comes first.
  size_t start;
};

// What tensor[text] is in NumPy, for indices, START:STOP:STEP, ... and None. Dies on a mistake.
struct slice parse_slice(const char* text, const struct tensor* tensor);
