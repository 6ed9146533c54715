// The arguments that describe a unary operator.
#pragma once

#include "include/lutra.h"

struct lutra_unary {
  enum lutra_unary_operator type;
  enum lutra_datatype input_datatype, output_datatype;
  const union lutra_unary_params* params;
  const struct lutra_quantization_params* input_quantization;
  const struct lutra_quantization_params* output_quantization;
  uint32_t flags;
};
