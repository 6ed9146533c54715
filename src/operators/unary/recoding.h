// An operator from 8-bit codes to 8-bit codes is a table, indexed by a code's byte.
#pragma once

#include "microkernels/datatypes.h"
#include "src/operators/elementwise/convert_kernel.h"

// The two sides of such an operator, checked.
struct lutra_recoding {
  const struct lutra_target* target;
  enum lutra_datatype input_datatype, output_datatype;
  struct lutra_quantization_params input, output;
};

// The code's distance from the zero point.
static inline int32_t steps_of_byte(uint8_t byte, const struct lutra_recoding* recoding) {
  const int32_t code = byte > highest_code(recoding->input_datatype) ? byte - 256 : byte;
  return code - recoding->input.zero_point;
}
