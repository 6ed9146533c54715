// Checks a binary operator's arguments, and turns them into a step: a kernel with its parameters.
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

// For 8-bit codes the choice of kernel depends only on the scales, so that every ISA computes the
// same way. *swaps tells whether the kernel takes b first.
enum lutra_status lutra_make_binary_step(struct lutra_step* step, const struct lutra_target* target,
                                         const struct lutra_binary* binary, bool* swaps);
