// Writes the results, so that files appear whole and together, or not at all.
#pragma once

#include "tools/cli/tensor.h"

enum { max_outputs = 2 };

struct output {
  const char* path;
  const struct tensor* tensor;
};

// As .npy files. Those that share a pipe or a descriptor follow one another. Dies on any failure.
void write_outputs(const struct output* outputs, size_t count);
