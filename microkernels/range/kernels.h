// What the kernels that find a tensor's range look like to their callers.
#pragma once

#include "microkernels/kernel.h"

enum lutra_range_operation { lutra_range_finite };

// The bits of the largest finite magnitudes on each side of zero.
struct lutra_reach {
  uint32_t below, above;
};

// Widens `reach` to take in the finite ones of `count` floats.
typedef void lutra_range_fn(size_t count, const void* x, struct lutra_reach* reach);
