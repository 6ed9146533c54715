// An operator from 8-bit codes to 8-bit codes is a lookup table, indexed by a code's byte. These
// functions build that table, or find a faster kernel with the same results.
#pragma once

#include "microkernels/unary/kernels.h"
#include "src/engine/convert_kernel.h"
#include "src/engine/program.h"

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

// The function that the table samples: the descriptor's double-precision form, with its parameters.
struct lutra_real_function {
  const struct lutra_unary_descriptor* descriptor;
  float parameters[2];
};

// Each entry is the function in double, rounded once. `estimate` is the fp32 step of the same
// function, which settles most entries faster. It is NULL for convert.
void lutra_tabulate(uint8_t table[256], const struct lutra_code_map* map,
                    const struct lutra_real_function* function, const struct lutra_step* estimate);

// For a convert that has bool on one side or both.
void lutra_tabulate_with_bool(uint8_t table[256], const struct lutra_code_map* map);

// For requantize and leaky_relu under a LUTRA_FLAG_ARITHMETIC_* flag. They are in requantize.c.
void lutra_tabulate_framework_requantize(uint8_t table[256], const struct lutra_code_map* map,
                                         uint32_t flag);
// Returns false where TFLite's ratios overflow.
bool lutra_tabulate_tflite_leaky_relu(uint8_t table[256], const struct lutra_code_map* map,
                                      float slope);

// For convert and clamp: if the input and output have the same quantization, makes the step a clamp
// of the codes.
bool lutra_try_clamp_step(struct lutra_step* step, const struct lutra_code_map* map,
                          const struct lutra_real_function* function);

// For an operator whose slope is 1 above zero, and lower_slope below: if there are too few elements
// to be worth building a table, makes the step compute each element directly.
bool lutra_try_direct_step(struct lutra_step* step, const struct lutra_code_map* map,
                           float lower_slope, size_t expected_elements);

// Replaces a table step by a multiplication, if one reproduces every entry and is worth the search.
// The operator's slope is 1 above zero, and lower_slope below.
void lutra_try_affine_step(struct lutra_step* step, const struct lutra_code_map* map,
                           float lower_slope, size_t expected_elements);
