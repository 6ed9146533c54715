#include "src/operators/elementwise/elementwise.h"

#include "src/platform/float_env.h"

enum lutra_status lutra_run_plan(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct lutra_elementwise* op = (const struct lutra_elementwise*)base;
  lutra_run_map(&op->plan, &op->program, &base->target, op->addresses, threadpool);
  return lutra_status_success;
}

// On a few elements, the way to the kernel would take as long as the kernel.
static enum lutra_status run_kernel(const struct lutra_operator* base, pthreadpool_t threadpool) {
  (void)threadpool;
  const struct lutra_elementwise* op = (const struct lutra_elementwise*)base;
  const struct lutra_instruction* instruction = op->program.instructions;
  const struct lutra_float_env saved = enter_default_float_env();
  execute(instruction, op->plan.elements, op->addresses, op->addresses[instruction->output],
          &lutra_one_row);
  leave_default_float_env(saved);
  return lutra_status_success;
}

void lutra_finish_reshape(struct lutra_elementwise* op) {
  const struct lutra_map_plan* plan = &op->plan;
  const bool has_few = plan->elements != 0 && plan->elements <= lutra_few_elements;
  op->base.run = plan->walk == lutra_walk_one_row && has_few && plan->repeats == 0 ? run_kernel
                                                                                   : lutra_run_plan;
  op->base.stage = lutra_stage_reshaped;
}

static enum lutra_status measure_strided(const struct lutra_operand* operand, size_t element_size,
                                         bool is_output, struct lutra_footprint* footprint) {
  const struct lutra_shape* shape = operand->shape;
  struct lutra_lattice lattice = lattice_of_bytes(element_size);
  size_t span = element_size;
  bool repeats = false;
  for (size_t d = 0; d < shape->rank; d++) {
    if (shape->extents[d] == 1) continue;
    size_t stride;
    if (!size_multiply_add(operand->strides[d], element_size, 0, &stride) ||
        !size_multiply_add(shape->extents[d] - 1, stride, span, &span)) {
      return LUTRA_FAIL(invalid_parameter,
                        "the size of %s overflows: its stride in dimension %zu is %zu",
                        operand->name, d, operand->strides[d]);
    }
    lutra_repeat_lattice(&lattice, shape->extents[d], stride);
    repeats |= stride == 0;
  }
  if (is_output && (repeats || !lutra_is_lattice_distinct(&lattice))) {
    return LUTRA_FAIL(
        invalid_parameter,
        "the strides of %s let it overlap itself; each stride must be greater than the "
        "last offset that the dimensions with smaller strides address",
        operand->name);
  }
  footprint->span = span;
  return lutra_status_success;
}

static void describe_operand(struct lutra_map_plan* plan, size_t index,
                             const struct lutra_operand* operand, size_t element_size) {
  size_t dense_stride = 1;
  for (size_t d = 0; d < plan->rank; d++) {
    const size_t extent = extent_from_end(operand->shape, d);
    size_t stride = extent == 1 ? 0 : dense_stride;
    if (extent != 1 && operand->strides != NULL)
      stride = operand->strides[operand->shape->rank - 1 - d];
    plan->dimensions[d].strides[index] = stride * element_size;
    dense_stride *= extent;
  }
}

enum lutra_status lutra_reshape_broadcast(struct lutra_elementwise* op,
                                          const struct lutra_operand operands[]) {
  const struct lutra_program* program = &op->program;
  struct lutra_footprint footprints[lutra_most_operands];
  for (size_t i = 0; i < program->operands; i++) {
    const size_t size = program->element_sizes[i];
    LUTRA_RETURN_IF_ERROR(
        lutra_dense_footprint(operands[i].name, size, operands[i].shape, &footprints[i]));
    if (operands[i].strides != NULL && footprints[i].span != 0)
      LUTRA_RETURN_IF_ERROR(
          measure_strided(&operands[i], size, i >= program->inputs, &footprints[i]));
  }
  // NOLINTNEXTLINE(clang-analyzer-core.*): every program has an output.
  op->base.output_shape = *operands[program->inputs].shape;
  op->plan.rank = op->base.output_shape.rank;
  for (size_t d = 0; d < op->plan.rank; d++)
    op->plan.dimensions[d].extent = extent_from_end(&op->base.output_shape, d);
  for (size_t i = 0; i < program->operands; i++) {
    op->footprints[i] = footprints[i];
    describe_operand(&op->plan, i, &operands[i], program->element_sizes[i]);
  }
  lutra_plan_map(&op->plan, program, &op->base.target);
  lutra_finish_reshape(op);
  return lutra_status_success;
}

enum lutra_status lutra_reshape_layouts(struct lutra_elementwise* op,
                                        const char* const input_names[],
                                        const char* const output_names[],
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
    LUTRA_RETURN_IF_ERROR(lutra_broadcast_shapes(input_names[i], &shapes[i],
                                                 "the earlier inputs' shape", &earlier, &common));
    operands[i] = (struct lutra_operand){input_names[i], &shapes[i], layout->strides};
  }
  for (size_t i = 0; inputs + i < op->program.operands; i++) {
    operands[inputs + i] = (struct lutra_operand){
        output_names[i], &common, output_strides == NULL ? NULL : output_strides[i]};
  }
  return lutra_reshape_broadcast(op, operands);
}

static bool have_one_layout(const struct lutra_elementwise* op, size_t a, size_t b) {
  bool is_same = op->program.element_sizes[a] == op->program.element_sizes[b];
  for (size_t d = 0; d < op->plan.rank; d++)
    is_same &= op->plan.dimensions[d].strides[a] == op->plan.dimensions[d].strides[b];
  return is_same;
}

static struct lutra_lattice lattice_of(const struct lutra_elementwise* op, size_t operand) {
  struct lutra_lattice lattice = lattice_of_bytes(op->program.element_sizes[operand]);
  for (size_t d = 0; d < op->plan.rank; d++) {
    const struct lutra_dimension* dimension = &op->plan.dimensions[d];
    lutra_repeat_lattice(&lattice, dimension->extent, dimension->strides[operand]);
  }
  return lattice;
}

// For an output and an earlier operand whose spans meet.
__attribute__((noinline)) static enum lutra_status check_overlap(const struct lutra_elementwise* op,
                                                                 const void* const addresses[],
                                                                 size_t output, size_t other) {
  const bool is_input = other < op->program.inputs;
  if (is_input && addresses[output] == addresses[other] && have_one_layout(op, output, other))
    return lutra_status_success;
  const struct lutra_lattice first = lattice_of(op, output), second = lattice_of(op, other);
  if (!lutra_lattices_meet(&first, addresses[output], &second, addresses[other]))
    return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter, "%s (%p) overlaps %s (%p); they must be apart%s",
                    op->footprints[output].name, addresses[output], op->footprints[other].name,
                    addresses[other],
                    is_input ? ", or have the same address, shape, strides and element size" : "");
}

enum lutra_status lutra_setup_elementwise(struct lutra_elementwise* op,
                                          const void* const addresses[]) {
  LUTRA_RETURN_IF_ERROR(check_reshaped(&op->base));
  const size_t operands = op->program.operands;
  for (size_t i = 0; i < operands && op->plan.elements != 0; i++) {
    LUTRA_RETURN_IF_ERROR(check_address(&op->footprints[i], addresses[i]));
    for (size_t j = 0; i >= op->program.inputs && j < i; j++) {
      if (spans_meet(&op->footprints[i], addresses[i], &op->footprints[j], addresses[j]))
        LUTRA_RETURN_IF_ERROR(check_overlap(op, addresses, i, j));
    }
  }
  // Every program has two, and a loop here would become a call of memcpy.
  op->addresses[0] = (char*)addresses[0];
  op->addresses[1] = (char*)addresses[1];
  if (operands > 2) memcpy(op->addresses + 2, addresses + 2, (operands - 2) * sizeof *addresses);
  op->base.stage = lutra_stage_set_up;
  return lutra_status_success;
}
