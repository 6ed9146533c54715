// The public calls of the fused operator.
#include <stdio.h>

#include "src/core/workspace.h"
#include "src/operators/elementwise/elementwise.h"
#include "src/operators/fused/hoist.h"
#include "src/platform/float_env.h"

// It owns the graph's nodes and copies, the instructions, and the kernel name.
struct fused {
  struct lutra_elementwise elementwise;
  struct lutra_graph graph;
  struct lutra_instruction* hoisted_instructions;
  struct lutra_hoisting hoisting;
  struct lutra_tensor_role roles[lutra_most_tensors];
  struct lutra_tensor_list list;
};

static const struct lutra_family family = {.name = "a fused", .size = sizeof(struct fused)};

static const char* const input_names[LUTRA_FUSED_MAX_INPUTS] = {
    "input 0", "input 1", "input 2", "input 3", "input 4", "input 5", "input 6", "input 7"};
static const char* const output_names[LUTRA_FUSED_MAX_OUTPUTS] = {"output 0", "output 1",
                                                                  "output 2", "output 3"};

static void list_tensors(struct fused* op, size_t inputs, size_t outputs) {
  for (size_t i = 0; i < inputs; i++)
    op->roles[i] = (struct lutra_tensor_role){.name = input_names[i]};
  for (size_t i = 0; i < outputs; i++) {
    op->roles[inputs + i] = (struct lutra_tensor_role){output_names[i], .is_output = true,
                                                       .in_place = (1U << inputs) - 1};
  }
  op->list = (struct lutra_tensor_list){inputs + outputs, op->roles, lutra_view_of_operand};
  op->elementwise.base.list = &op->list;
}

// The room for each kernel's name, with the '+' or the terminator after it.
enum { name_size = 64 };

static void join_kernel_names(const struct lutra_program* program, char* name) {
  for (size_t i = 0; i < program->length; i++) {
    name += sprintf(name, i == 0 ? "%.*s" : "+%.*s", name_size - 1,
                    program->instructions[i].step->kernel->name);
  }
}

// Not inlined, so that its arithmetic stays within the default floating-point environment.
__attribute__((noinline)) static enum lutra_status compile(struct fused* whole,
                                                           const struct lutra_fused* fused,
                                                           uint32_t flags) {
  struct lutra_elementwise* op = &whole->elementwise;
  LUTRA_RETURN_IF_ERROR(lutra_check_fused(fused));
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  const size_t length = fused->num_steps + fused->num_outputs;
  size_t size = 0;
  // A joined node replaces at least two steps.
  carve(&size, fused->num_steps + fused->num_steps / 2, sizeof(struct lutra_node));
  const size_t copies = carve(&size, fused->num_outputs, sizeof(struct lutra_step));
  // The main program, and those of a plan that hoists.
  const size_t programs =
      carve(&size, (lutra_most_hoisted + 2) * length, sizeof(struct lutra_instruction));
  const size_t names = carve(&size, length, name_size);
  LUTRA_RETURN_IF_ERROR(lutra_allocate(size, &op->base.owned));
  char *memory = op->base.owned, *name = memory + names;
  struct lutra_graph* graph = &whole->graph;
  graph->nodes = (struct lutra_node*)memory;
  graph->copies = (struct lutra_step*)(memory + copies);
  struct lutra_instruction* first = (struct lutra_instruction*)(memory + programs);
  whole->hoisted_instructions = first + length;
  LUTRA_RETURN_IF_ERROR(lutra_build_graph(fused, &op->base.target, graph));
  lutra_collapse_tables(graph, &op->base.target);
  lutra_join_steps(graph, &op->base.target, graph->nodes + fused->num_steps);
  struct lutra_subgraph subgraph = {
      (uint8_t)graph->inputs, (uint8_t)graph->output_count, {0, 1, 2, 3, 4, 5, 6, 7}, {0}};
  memcpy(subgraph.outputs, graph->outputs, graph->output_count);
  lutra_schedule(graph, &subgraph, first, &op->program);
  join_kernel_names(&op->program, name);
  op->base.kernel_name = name;
  list_tensors(whole, fused->num_inputs, fused->num_outputs);
  return lutra_status_success;
}

// The caller frees what the operator owns, even on failure.
static enum lutra_status init(struct fused* op, const struct lutra_fused* fused, uint32_t flags) {
  const struct lutra_float_env saved = enter_default_float_env();
  const enum lutra_status status = compile(op, fused, flags);
  leave_default_float_env(saved);
  return status;
}

static enum lutra_status run_hoisting(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct fused* op = (const struct fused*)base;
  lutra_run_hoisting(&op->elementwise, &op->hoisting, threadpool);
  return lutra_status_success;
}

static enum lutra_status reshape(struct fused* op, const struct lutra_layout* input_layouts,
                                 const size_t* const* output_strides) {
  LUTRA_RETURN_IF_ERROR(check_pointer("input_layouts", input_layouts));
  LUTRA_RETURN_IF_ERROR(lutra_reshape_layouts(&op->elementwise, input_layouts, output_strides));
  if (lutra_plan_hoisting(&op->graph, &op->elementwise.plan, op->hoisted_instructions,
                          &op->hoisting))
    op->elementwise.base.run = run_hoisting;
  return lutra_status_success;
}

static enum lutra_status setup(struct lutra_elementwise* op, const void* const* input_data,
                               void* const* output_data) {
  LUTRA_RETURN_IF_ERROR(check_pointer("input_data", input_data));
  LUTRA_RETURN_IF_ERROR(check_pointer("output_data", output_data));
  const size_t inputs = op->program.inputs;
  const void* addresses[lutra_most_operands];
  for (size_t i = 0; i < op->program.operands; i++)
    addresses[i] = i < inputs ? input_data[i] : output_data[i - inputs];
  return lutra_setup_operator(&op->base, &family, addresses);
}

enum lutra_status lutra_create_fused_elementwise_nd(size_t num_inputs,
                                                    const struct lutra_fused_input* inputs,
                                                    size_t num_steps,
                                                    const struct lutra_fused_step* steps,
                                                    size_t num_outputs, const uint32_t* outputs,
                                                    uint32_t flags, lutra_operator_t* op_out) {
  const struct lutra_fused fused = {num_inputs, num_steps, num_outputs, inputs, steps, outputs};
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init((struct fused*)op, &fused, flags), op_out);
}

enum lutra_status lutra_reshape_fused_elementwise_nd(lutra_operator_t op,
                                                     const struct lutra_layout* input_layouts,
                                                     const size_t* const* output_strides,
                                                     pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape((struct fused*)op, input_layouts, output_strides);
}

enum lutra_status lutra_setup_fused_elementwise_nd(lutra_operator_t op,
                                                   const void* const* input_data,
                                                   void* const* output_data) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return setup((struct lutra_elementwise*)op, input_data, output_data);
}

enum lutra_status lutra_run_fused_elementwise_nd(
    size_t num_inputs, const struct lutra_fused_input* inputs, size_t num_steps,
    const struct lutra_fused_step* steps, size_t num_outputs, const uint32_t* outputs,
    uint32_t flags, const struct lutra_layout* input_layouts, const size_t* const* output_strides,
    const void* const* input_data, void* const* output_data, pthreadpool_t threadpool) {
  const struct lutra_fused fused = {num_inputs, num_steps, num_outputs, inputs, steps, outputs};
  struct fused op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.elementwise.base, &family));
  enum lutra_status status = init(&op, &fused, flags);
  if (status == lutra_status_success) status = reshape(&op, input_layouts, output_strides);
  if (status == lutra_status_success) status = setup(&op.elementwise, input_data, output_data);
  if (status == lutra_status_success) status = lutra_run_operator(&op.elementwise.base, threadpool);
  lutra_deallocate(op.elementwise.base.owned);
  return status;
}
