// Builds the lookup table of an 8-bit unary operator, or finds a faster kernel with the same
// results.
#pragma once

#include "microkernels/unary/kernels.h"
#include "src/engine/program.h"
#include "src/operators/unary/code_map.h"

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
