// The parts of the lifecycle that the unary, binary, select and fused operators share.
#pragma once

#include "src/core/operator.h"
#include "src/engine/map.h"

// The start of each of those families' structs.
struct lutra_elementwise {
  struct lutra_operator base;
  // From create.
  struct lutra_program program;
  // From reshape. An operand is the tensor with the same index.
  struct lutra_map_plan plan;
};

struct lutra_single_elementwise {
  struct lutra_elementwise elementwise;
  struct lutra_single_step single;
};

// The last part of a create that has filled in the step.
static inline void finish_single_step(struct lutra_single_elementwise* op) {
  make_program_of_step(&op->elementwise.program, &op->single);
  op->elementwise.base.kernel_name = op->single.step.kernel->name;
}

// Runs the plan with the map engine.
lutra_run_fn lutra_run_plan;
// The same for a plan that is a single call of its kernel.
lutra_run_fn lutra_run_one_call;

// For the family's list of tensors.
lutra_view_fn lutra_view_of_operand;

// The last part of a reshape that has made the plan.
ALWAYS_INLINE void lutra_commit_plan(const struct lutra_reshape* next,
                                     const struct lutra_shape* output_shape) {
  const struct lutra_map_plan* plan = &((const struct lutra_elementwise*)next->op)->plan;
  const bool is_one_call = plan->walk == lutra_walk_one_row &&
                           plan->elements <= lutra_few_elements && plan->repeats == 0;
  lutra_commit_reshape(next, output_shape, is_one_call ? lutra_run_one_call : lutra_run_plan);
}

// A tensor as the caller describes it. The strides count elements, and are NULL if it is dense.
struct lutra_operand {
  const struct lutra_shape* shape;
  const size_t* strides;
};

// Reshapes for the program's operands, whose shapes broadcast to that of the outputs.
enum lutra_status lutra_reshape_broadcast(struct lutra_elementwise* op,
                                          const struct lutra_operand operands[]);

// The same from the caller's layouts. output_strides, or any entry of it, is NULL for dense.
enum lutra_status lutra_reshape_layouts(struct lutra_elementwise* op,
                                        const struct lutra_layout input_layouts[],
                                        const size_t* const* output_strides);
