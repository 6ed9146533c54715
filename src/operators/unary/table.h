// The table of a unary operator, and the cheaper kernels that give the same entries.
#pragma once

#include "microkernels/unary/kernels.h"
#include "src/engine/program.h"
#include "src/operators/unary/recoding.h"

// An operator that has a form in double.
struct lutra_real_function {
  const struct lutra_unary_descriptor* descriptor;
  float parameters[2];
};

// Each entry is the function in double, rounded once. `estimate` is the same in fp32, or NULL for
// convert.
void lutra_tabulate(uint8_t table[256], const struct lutra_recoding* recoding,
                    const struct lutra_real_function* function, const struct lutra_step* estimate);

// For a convert that has bool on one side or both.
void lutra_tabulate_with_bool(uint8_t table[256], const struct lutra_recoding* recoding);

// For convert and clamp: if both sides are quantized alike, makes the step a clamp of the codes.
bool lutra_try_clamp_step(struct lutra_step* step, const struct lutra_recoding* recoding,
                          const struct lutra_real_function* function);

// For an operator whose slope is 1 above zero, and lower_slope below: if there are too few elements
// to repay a table, makes the step compute each.
bool lutra_try_line_step(struct lutra_step* step, const struct lutra_recoding* recoding,
                         float lower_slope, size_t expected_elements);

// Replaces a table step by a multiplication, if one gives every entry and is worth the search.
// The operator's slope is 1 above zero, and lower_slope below.
void lutra_try_affine_step(struct lutra_step* step, const struct lutra_recoding* recoding,
                           float lower_slope, size_t expected_elements);
