// The public calls of the binary operators.
#include "src/operators/binary/binary_step.h"
#include "src/operators/binary/scalar_operand.h"
#include "src/operators/elementwise/elementwise.h"
#include "src/operators/elementwise/lookup.h"
#include "src/platform/float_env.h"

enum { a_operand, b_operand, y_operand, operand_count };

static const struct lutra_tensor_role roles[operand_count] = {
    {.name = "a"},
    {.name = "b"},
    {"output", .is_output = true, .in_place = 1 << a_operand | 1 << b_operand}};

static const struct lutra_family family = {
    "a binary", sizeof(struct lutra_single_elementwise), {operand_count, roles, NULL}};

static enum lutra_status init(struct lutra_single_elementwise* op,
                              const struct lutra_binary* binary) {
  bool swaps;
  LUTRA_RETURN_IF_ERROR(
      lutra_make_binary_step(&op->single.step, &op->elementwise.base.target, binary, &swaps));
  finish_single_step(op);
  op->single.instruction.inputs[0] = swaps ? b_operand : a_operand;
  op->single.instruction.inputs[1] = swaps ? a_operand : b_operand;
  return lutra_status_success;
}

static bool is_single_byte(const struct lutra_elementwise* op, size_t operand) {
  return op->base.tensors[operand].span == 1;
}

// If one operand is a single 8-bit element, the result is a function of the other operand's byte.
static enum lutra_status run_as_table(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct lutra_elementwise* op = (const struct lutra_elementwise*)base;
  const bool varies_a = is_single_byte(op, b_operand);
  uint8_t constant[256], table[256];
  memset(constant, *(const uint8_t*)base->addresses[varies_a ? b_operand : a_operand],
         sizeof constant);
  const struct lutra_float_env saved = enter_default_float_env();
  char* tiles[] = {(char*)constant, (char*)constant};
  tiles[varies_a ? a_operand : b_operand] = (char*)lutra_every_byte;
  execute(op->program.instructions, 256, tiles, (char*)table, &lutra_one_row);
  leave_default_float_env(saved);
  lutra_look_up(&base->target, table, op->plan.elements,
                base->addresses[varies_a ? a_operand : b_operand], base->addresses[y_operand],
                threadpool);
  return lutra_status_success;
}

static bool is_better_as_table(const struct lutra_elementwise* op) {
  // With fewer elements, computing the table's 256 entries costs more than it saves.
  enum { least_elements = 1024 };
  return (is_single_byte(op, a_operand) || is_single_byte(op, b_operand)) &&
         op->plan.elements >= least_elements &&
         op->program.cost > cost_of(table_kernel(&op->base.target, lutra_table_lut));
}

// The scalar's value may change between runs, so the kernel is chosen here.
static enum lutra_status run_with_scalar(const struct lutra_operator* base,
                                         pthreadpool_t threadpool) {
  const struct lutra_single_elementwise* op = (const struct lutra_single_elementwise*)base;
  struct lutra_single_step special = op->single;
  if (!lutra_try_specializing(&special.step, &base->target, base->addresses[b_operand]))
    return lutra_run_plan(base, threadpool);
  special.instruction.step = &special.step;
  struct lutra_program program = op->elementwise.program;
  program.instructions = &special.instruction;
  program.cost = (uint32_t)cost_of(special.step.kernel);
  lutra_run_map(&op->elementwise.plan, &program, &base->target, base->addresses, threadpool);
  return lutra_status_success;
}

static bool may_gain_by_scalar(const struct lutra_elementwise* op) {
  // Preparing a divisor takes as long as dividing this many elements.
  enum { least_divided = 256 };
  const struct lutra_step* step = op->program.instructions->step;
  return op->plan.elements >= (is_float(step->kernel->key.a) ? 2 : least_divided) &&
         op->base.tensors[b_operand].span == op->base.tensors[b_operand].element_size &&
         lutra_may_specialize(step, &op->base.target);
}

static enum lutra_status reshape(struct lutra_elementwise* op, size_t num_a_dims,
                                 const size_t* a_shape, size_t num_b_dims, const size_t* b_shape) {
  struct lutra_shape a, b, y;
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_a_dims", "a_shape", num_a_dims, a_shape, &a));
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_b_dims", "b_shape", num_b_dims, b_shape, &b));
  LUTRA_RETURN_IF_ERROR(lutra_broadcast_shapes("a_shape", &a, "b_shape", &b, &y));
  const struct lutra_operand operands[operand_count] = {{&a, NULL}, {&b, NULL}, {&y, NULL}};
  LUTRA_RETURN_IF_ERROR(lutra_reshape_broadcast(op, operands));
  if (is_better_as_table(op)) op->base.run = run_as_table;
  if (may_gain_by_scalar(op)) op->base.run = run_with_scalar;
  return lutra_status_success;
}

enum lutra_status lutra_create_binary_elementwise_nd(
    enum lutra_binary_operator type, enum lutra_datatype datatype,
    const struct lutra_quantization_params* a_quantization,
    const struct lutra_quantization_params* b_quantization,
    const struct lutra_quantization_params* output_quantization, uint32_t flags,
    lutra_operator_t* op_out) {
  const struct lutra_binary binary = {
      type, datatype, a_quantization, b_quantization, output_quantization, flags};
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init((struct lutra_single_elementwise*)op, &binary), op_out);
}

enum lutra_status lutra_reshape_binary_elementwise_nd(lutra_operator_t op, size_t num_a_dims,
                                                      const size_t* a_shape, size_t num_b_dims,
                                                      const size_t* b_shape,
                                                      pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape((struct lutra_elementwise*)op, num_a_dims, a_shape, num_b_dims, b_shape);
}

enum lutra_status lutra_setup_binary_elementwise_nd(lutra_operator_t op, const void* a,
                                                    const void* b, void* output) {
  return lutra_setup_operator(op, &family, (const void* const[]){a, b, output});
}

enum lutra_status lutra_run_binary_elementwise_nd(
    enum lutra_binary_operator type, enum lutra_datatype datatype,
    const struct lutra_quantization_params* a_quantization,
    const struct lutra_quantization_params* b_quantization,
    const struct lutra_quantization_params* output_quantization, uint32_t flags, size_t num_a_dims,
    const size_t* a_shape, size_t num_b_dims, const size_t* b_shape, const void* a, const void* b,
    void* output, pthreadpool_t threadpool) {
  const struct lutra_binary binary = {
      type, datatype, a_quantization, b_quantization, output_quantization, flags};
  struct lutra_single_elementwise op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.elementwise.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, &binary));
  LUTRA_RETURN_IF_ERROR(reshape(&op.elementwise, num_a_dims, a_shape, num_b_dims, b_shape));
  return lutra_run_once(&op.elementwise.base, (const void*[]){a, b, output}, threadpool);
}
