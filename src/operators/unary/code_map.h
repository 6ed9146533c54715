// An operator from 8-bit codes to 8-bit codes is a table, indexed by a code's byte.
#pragma once

#include "microkernels/datatypes.h"
#include "src/engine/convert_kernel.h"

// The datatypes and the checked quantizations of such an operator.
struct lutra_code_map {
  const struct lutra_target* target;
  enum lutra_datatype input_datatype, output_datatype;
  struct lutra_quantization_params input, output;
};

// The input code that this byte stores, minus the zero point.
static inline int32_t steps_of_byte(uint8_t byte, const struct lutra_code_map* map) {
  const int32_t code = byte > highest_code(map->input_datatype) ? byte - 256 : byte;
  return code - map->input.zero_point;
}
