#include "src/operators/elementwise/elementwise.h"

#include "src/platform/float_env.h"

enum lutra_status lutra_run_plan(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct lutra_elementwise* op = (const struct lutra_elementwise*)base;
  lutra_run_map(&op->plan, &op->program, &base->target, base->addresses, threadpool);
  return lutra_status_success;
}

// Fast path for a few adjacent elements, where the map engine would take as long as the kernel.
enum lutra_status lutra_run_one_call(const struct lutra_operator* base, pthreadpool_t threadpool) {
  (void)threadpool;
  const struct lutra_elementwise* op = (const struct lutra_elementwise*)base;
  const struct lutra_instruction* instruction = op->program.instructions;
  const struct lutra_float_env saved = enter_default_float_env();
  execute(instruction, op->plan.elements, base->addresses, base->addresses[instruction->output],
          &lutra_one_row);
  leave_default_float_env(saved);
  return lutra_status_success;
}

void lutra_view_of_operand(const void* owner, size_t tensor, struct lutra_view* view) {
  const struct lutra_map_plan* plan = &((const struct lutra_elementwise*)owner)->plan;
  view->loops = plan->loops;
  memcpy(view->strides, plan->strides[tensor], sizeof view->strides);
}

enum lutra_status lutra_reshape_broadcast(struct lutra_elementwise* op,
                                          const struct lutra_operand operands[]) {
  const struct lutra_program* program = &op->program;
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  // As with the tensors, an operator that has no shape yet can take them at once.
  ptrdiff_t spare[lutra_most_operands][LUTRA_MAX_DIMS];
  ptrdiff_t(*strides)[LUTRA_MAX_DIMS] =
      op->base.stage == lutra_stage_created ? op->plan.strides : spare;
  for (size_t i = 0; i < program->operands; i++) {
    const struct lutra_given_strides given = {.plain = operands[i].strides};
    const size_t size = program->element_sizes[i];
    // NOLINTNEXTLINE(clang-analyzer-core.*): the caller describes every operand.
    LUTRA_RETURN_IF_ERROR(measure_strides(&next, i, size, operands[i].shape, given, strides[i]));
  }
  // NOLINTNEXTLINE(clang-analyzer-core.*): every program has an output.
  const struct lutra_shape* shape = operands[program->inputs].shape;
  const size_t elements = count_elements(shape, 0, shape->rank);
  bool is_dense = true;
  for (size_t i = 0; i < program->operands; i++)
    is_dense &= !next.tensors[i].has_strides &&
                next.tensors[i].span == elements * program->element_sizes[i];
  if (is_dense) {
    plan_dense_map(&op->plan, program, &op->base.target, elements);
  } else {
    loop_over_shape(&op->plan.loops, shape);
    if (strides == spare) memcpy(op->plan.strides, spare, program->operands * sizeof *strides);
    lutra_plan_map(&op->plan, program, &op->base.target);
  }
  lutra_commit_plan(&next, shape);
  return lutra_status_success;
}

enum lutra_status lutra_reshape_layouts(struct lutra_elementwise* op,
                                        const struct lutra_layout input_layouts[],
                                        const size_t* const* output_strides) {
  const size_t inputs = op->program.inputs;
  struct lutra_shape shapes[LUTRA_FUSED_MAX_INPUTS], common = {0};
  struct lutra_operand operands[lutra_most_operands];
  for (size_t i = 0; i < inputs; i++) {
    const struct lutra_layout* layout = &input_layouts[i];
    LUTRA_RETURN_IF_ERROR(lutra_blame(
        "input", i,
        lutra_check_shape("num_dims", "shape", layout->num_dims, layout->shape, &shapes[i])));
    const struct lutra_shape earlier = common;
    LUTRA_RETURN_IF_ERROR(lutra_broadcast_shapes(op->base.list->roles[i].name, &shapes[i],
                                                 "the earlier inputs' shape", &earlier, &common));
    operands[i] = (struct lutra_operand){&shapes[i], layout->strides};
  }
  for (size_t i = 0; inputs + i < op->program.operands; i++) {
    operands[inputs + i] =
        (struct lutra_operand){&common, output_strides == NULL ? NULL : output_strides[i]};
  }
  return lutra_reshape_broadcast(op, operands);
}
