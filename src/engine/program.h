// What the map engine runs. A step is a map kernel with its parameters, an instruction is a step
// with the registers that it works on, and a program is a list of instructions.
#pragma once

#include "microkernels/datatypes.h"
#include "microkernels/loops/map_kernel.h"

struct lutra_step {
  const struct lutra_kernel* kernel;
  struct lutra_kernel_params params;
};

static inline size_t count_inputs(const struct lutra_kernel* kernel) {
  return 1 + (kernel->key.b != lutra_datatype_invalid) + (kernel->key.c != lutra_datatype_invalid);
}

// The time for an element, roughly, where copying a byte takes 1. It decides when threads pay.
static inline size_t cost_of(const struct lutra_kernel* kernel) {
  const struct lutra_kernel_key key = kernel->key;
  return kernel->cost + size_of(key.a) + size_of(key.b) + size_of(key.c) + size_of(key.y);
}

// On dense data, with one or two inputs, in the default floating-point environment.
static inline void run_step(const struct lutra_step* step, size_t count, const void* a,
                            const void* b, void* y) {
  map_function(step->kernel)(count, a, b, NULL, y, &step->params, &lutra_one_row);
}

enum {
  lutra_most_operands = LUTRA_FUSED_MAX_INPUTS + LUTRA_FUSED_MAX_OUTPUTS,
  // An output may need a copy.
  lutra_most_instructions = LUTRA_FUSED_MAX_STEPS + LUTRA_FUSED_MAX_OUTPUTS,
  // Each live temporary is written by one instruction and read by a later one, which reads up to
  // three.
  lutra_most_temporaries = 2 * lutra_most_instructions / 3 + 1,
};

// A register holds one tile of a tensor. The inputs come first, then the outputs, which complete
// the operands, and then the temporaries.
struct lutra_instruction {
  const struct lutra_step* step;
  // An input that the kernel lacks is the same as its first.
  uint8_t inputs[lutra_most_kernel_inputs], output;
};

// `tiles` is by register.
static inline void execute(const struct lutra_instruction* instruction, size_t count,
                           char* const tiles[], char* y, const struct lutra_rows* rows) {
  const uint8_t* inputs = instruction->inputs;
  map_function(instruction->step->kernel)(count, tiles[inputs[0]], tiles[inputs[1]],
                                          tiles[inputs[2]], y, &instruction->step->params, rows);
}

struct lutra_program {
  const struct lutra_instruction* instructions;
  uint8_t length, inputs, operands, temporaries;
  uint8_t element_sizes[lutra_most_operands], temporary_element_size;
  // A bit for each input that no kernel of a single input reads. It may be passed as one element.
  uint16_t may_repeat;
  // The sum of its kernels' cost_of.
  uint32_t cost;
};

// What a program of one step points to.
struct lutra_single_step {
  struct lutra_step step;
  struct lutra_instruction instruction;
};

// The step is filled in.
static inline void make_program_of_step(struct lutra_program* program,
                                        struct lutra_single_step* single) {
  // NOLINTNEXTLINE(clang-analyzer-core.*): the caller has filled in the step.
  const struct lutra_kernel* kernel = single->step.kernel;
  const uint8_t inputs = (uint8_t)count_inputs(kernel);
  single->instruction =
      (struct lutra_instruction){&single->step, {0, inputs > 1, inputs > 2 ? 2 : 0}, inputs};
  program->instructions = &single->instruction;
  program->length = 1;
  program->inputs = inputs;
  program->operands = inputs + 1;
  program->temporaries = program->temporary_element_size = 0;
  program->may_repeat = inputs == 1 ? 0 : (1u << inputs) - 1;
  program->cost = (uint32_t)cost_of(kernel);
  program->element_sizes[0] = (uint8_t)size_of(kernel->key.a);
  program->element_sizes[1] = (uint8_t)size_of(kernel->key.b);
  program->element_sizes[2] = (uint8_t)size_of(kernel->key.c);
  program->element_sizes[inputs] = (uint8_t)size_of(kernel->key.y);
}

// For the kernels that read none.
extern const struct lutra_kernel_params lutra_no_params;
