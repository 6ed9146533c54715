// The map kernels that apply, replace or help to build a table of 256 bytes.
#pragma once

#include "microkernels/loops/map_kernel.h"

enum lutra_table_operation {
  lutra_table_lut,
  // An affine function of the codes. The bent one has another slope below the origin, as leaky_relu
  // does.
  lutra_table_affine,
  lutra_table_affine_bent,
  lutra_table_code_bound,
  lutra_table_bent_line,
};
