// The map kernels that change an element's datatype.
#pragma once

#include "microkernels/loops/map_kernel.h"

// From a float to a code, the variant is a lutra_rounding, and to an integer 0 or
// lutra_rounding_toward_zero. There is no kernel to the same datatype, which is a copy, nor between
// datatypes of one byte, which is a table.
enum lutra_convert_operation {
  lutra_convert_per_tensor,
  // b is each element's struct lutra_channel.
  lutra_convert_per_channel,
};

struct lutra_channel {
  // The scale, or its inverse for lutra_rounding_reciprocal.
  float scale;
  // Counted from the datatype's lowest code.
  uint8_t zero_point, min, max, unused;
};
