// The map kernels that change an element's datatype.
#pragma once

#include "microkernels/loops/map_kernel.h"

enum lutra_convert_operation {
  // From a float to a code, the variant is a lutra_rounding. From a float to an integer, it is 0 or
  // lutra_rounding_toward_zero. The kernels for small floats apply no scale. There is no kernel
  // from
  // a datatype to itself, which is a copy, nor between two of one byte, which is a table lookup.
  lutra_convert_per_tensor,
  // Between fp32 and a datatype that takes a scale. b is each element's scale, and for a code c is
  // its zero point. A code's limits are those of params->y, whose zero point is 0.
  lutra_convert_scaled,
  // The same to codes of up to 16 bits, for lutra_rounding_reciprocal. b is the scale's inverse.
  lutra_convert_by_inverse,
  // Between bits4 and bytes. A code is unpacked to the byte of its value.
  lutra_convert_packing,
  // Runs the kernels in params->composed in turn, for datatypes of any size up to 32 bits.
  lutra_convert_composed,
  // A lutra_runs_fn, to 8-bit codes. The variant is lutra_convert_scaled or
  // lutra_convert_by_inverse,
  // and the results are that operation's.
  lutra_convert_runs,
};

// Adjacent runs, each with one scale and one zero point.
struct lutra_runs {
  // The elements of all the runs, a multiple of SIMD_BLOCK, and of one run, a multiple of
  // SIMD_LANES.
  size_t elements, length;
  const float *input, *scales;
  // NULL for 0.
  const uint8_t* zero_points;
  char* output;
};

typedef void lutra_runs_fn(const struct lutra_runs* runs, const struct lutra_kernel_params* params);
