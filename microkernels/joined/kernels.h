// The map kernels that do an fp32 activation and the steps around it at once. Each gives the bits
// of those steps. The variant is the activation's lutra_unary_operator.
#pragma once

#include "microkernels/loops/map_kernel.h"

enum lutra_joined_operation {
  // f(a) * b
  lutra_joined_gated,
  // f(a) * b * c
  lutra_joined_gated_twice,
  // f(a + b)
  lutra_joined_biased,
  // f(a + b) + c
  lutra_joined_residual,
};
