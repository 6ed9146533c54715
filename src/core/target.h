// What an operator is run for: which kernels, and how to treat memory. It is a value that each
// operator copies when it is created, and passes down.
#pragma once

#include "microkernels/kernel.h"

struct lutra_target {
  enum lutra_isa_id isa;
  // Whether such tensors are also written past the caches.
  bool streams;
  // From this many bytes in all its tensors, an operator prefetches them.
  size_t least_prefetched_size;
};
