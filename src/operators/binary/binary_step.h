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
// *swaps tells whether the kernel takes b first.
enum lutra_status lutra_make_binary_step(struct lutra_step* step, const struct lutra_target* target,
                                         const struct lutra_binary* binary, bool* swaps);

bool lutra_is_float_pow(const struct lutra_step* step, const struct lutra_target* target);

// For pow on floats with one exponent throughout. If that is 2, 1/2 or -1, returns a kernel that
// gives the same bits from the base alone, and otherwise NULL.
const struct lutra_kernel* lutra_plain_power_kernel(const struct lutra_target* target,
                                                    enum lutra_datatype datatype,
                                                    const void* exponent);
