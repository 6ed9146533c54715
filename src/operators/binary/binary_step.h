// From a binary operator's description to its step.
#pragma once

#include "src/core/target.h"
#include "src/engine/program.h"

// The arguments of create.
struct lutra_binary {
  enum lutra_binary_operator type;
  enum lutra_datatype datatype;
  const struct lutra_quantization_params* a_quantization;
  const struct lutra_quantization_params* b_quantization;
  const struct lutra_quantization_params* output_quantization;
  uint32_t flags;
};

// Checks the description and chooses the kernel. For 8-bit codes the choice rests on the scales
// alone, so that every ISA computes the same way.
enum lutra_status lutra_make_binary_step(struct lutra_step* step, const struct lutra_target* target,
                                         const struct lutra_binary* binary);
