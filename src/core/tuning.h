// The numbers that differ between CPUs. They change how fast an operator is, and never its result.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct lutra_tuning {
  // From this many bytes in all its tensors, an operator prefetches them.
  size_t least_prefetched_size;
  // Whether such tensors are also written past the caches.
  bool streams;
};

struct lutra_tuning lutra_tune_for_this_cpu(void);
