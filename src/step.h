// A step is one elementwise computation, ready to run, and a program is a list of them.
#pragma once

#include "microkernels/kernel.h"

struct lutra_step {
  const struct lutra_kernel* kernel;
  // In a program: the registers that it reads and writes. A unary step's b is its a.
  uint8_t a, b, y;
  struct lutra_kernel_params params;
};

// On dense data, in the default floating-point environment.
static inline void run_step(const struct lutra_step* step, size_t count, const void* a,
                            const void* b, void* y) {
  step->kernel->elementwise(count, a, b, y, &step->params, &lutra_one_row);
}

enum {
  lutra_most_operands = LUTRA_FUSED_MAX_INPUTS + LUTRA_FUSED_MAX_OUTPUTS,
  // A value that waits needs a later step to use it, unless it is an output.
  lutra_most_temporaries = (LUTRA_FUSED_MAX_STEPS + LUTRA_FUSED_MAX_OUTPUTS) / 2 + 1,
};

// A register holds one tile of a tensor. The inputs come first, then the outputs, which complete
// the operands, and then the temporaries.
struct lutra_program {
  const struct lutra_step* steps;
  uint8_t step_count, inputs, operands, temporaries;
  uint8_t element_sizes[lutra_most_operands];
  // A bit for each input that only binary steps read, and that may so be passed as one element.
  uint16_t may_repeat;
  // As in struct lutra_kernel.
  uint16_t cost;
};

// The program of an operator that is not fused.
static inline void make_program_of_step(struct lutra_program* program, struct lutra_step* step) {
  const struct lutra_kernel* kernel = step->kernel;
  const uint8_t inputs = kernel->b_size == 0 ? 1 : 2;
  step->a = 0;
  step->b = inputs - 1;
  step->y = inputs;
  *program = (struct lutra_program){.steps = step,
                                    .step_count = 1,
                                    .inputs = inputs,
                                    .operands = inputs + 1,
                                    .element_sizes = {kernel->a_size, kernel->b_size},
                                    .may_repeat = inputs == 2 ? 3 : 0,
                                    .cost = kernel->cost};
  program->element_sizes[inputs] = kernel->y_size;
}
