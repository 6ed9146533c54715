// The parts of the lifecycle that the unary, binary, per-channel and fused operators share.
#pragma once

#include "src/operator.h"

// The last part of a create that has filled op->step.
static inline void finish_single_step(struct lutra_operator* op) {
  make_program_of_step(&op->program, &op->step);
  op->kernel_name = op->step.kernel->name;
}

// The last part of a reshape that has planned op->loop.
void lutra_finish_reshape(struct lutra_operator* op);

// A tensor as the caller describes it. The strides count elements, and are NULL if it is dense.
struct lutra_operand {
  const char* name;
  const struct lutra_shape* shape;
  const size_t* strides;
};

// Reshapes for the program's operands, whose shapes broadcast to that of the outputs.
enum lutra_status lutra_reshape_broadcast(struct lutra_operator* op,
                                          const struct lutra_operand operands[]);

// `addresses` is by operand.
enum lutra_status lutra_setup_elementwise(struct lutra_operator* op, const void* const addresses[]);
