// From a unary operator's description to its step.
#pragma once

#include "src/core/target.h"
#include "src/engine/program.h"

// The arguments of create.
struct lutra_unary {
  enum lutra_unary_operator type;
  enum lutra_datatype input_datatype, output_datatype;
  const union lutra_unary_params* params;
  const struct lutra_quantization_params* input_quantization;
  const struct lutra_quantization_params* output_quantization;
  uint32_t flags;
};

// What the operator gives for this input unless it is told otherwise. The operator may not exist.
enum lutra_datatype lutra_usual_unary_output(enum lutra_unary_operator type,
                                             enum lutra_datatype input);

// Checks the description and chooses the kernel. That takes an element of 4 bits as a byte.
// expected_elements changes no result: it only bounds the time spent looking for a faster kernel.
enum lutra_status lutra_make_unary_step(struct lutra_step* step, const struct lutra_target* target,
                                        const struct lutra_unary* unary, size_t expected_elements);
