// The public calls of the binary operators.
#include <string.h>

#include "src/binary_step.h"
#include "src/dispatch.h"
#include "src/elementwise.h"
#include "src/float_env.h"
#include "src/table.h"

static enum lutra_status init(struct lutra_operator* op, const struct lutra_binary* binary) {
  LUTRA_RETURN_IF_ERROR(begin_operator(op, lutra_family_binary));
  const uint64_t saved = enter_default_float_env();
  const enum lutra_status status = lutra_make_binary_step(&op->step, binary);
  leave_default_float_env(saved);
  if (status == lutra_status_success) finish_single_step(op);
  return status;
}

enum { a_operand, b_operand, y_operand, operand_count };

static bool is_one_code(const struct lutra_operator* op, size_t operand) {
  return op->footprints[operand].span == 1;
}

// With one operand a single code, the operator is a function of the other's byte.
static enum lutra_status run_as_table(const struct lutra_operator* op, pthreadpool_t threadpool) {
  const bool varies_a = is_one_code(op, b_operand);
  uint8_t constant[256], table[256];
  memset(constant, *(const uint8_t*)op->addresses[varies_a ? b_operand : a_operand],
         sizeof constant);
  const uint64_t saved = enter_default_float_env();
  run_step(&op->step, 256, varies_a ? lutra_every_byte : constant,
           varies_a ? constant : lutra_every_byte, table);
  leave_default_float_env(saved);
  lutra_look_up(table, op->loop.elements, op->addresses[varies_a ? a_operand : b_operand],
                op->addresses[y_operand], threadpool);
  return lutra_status_success;
}

static bool is_better_as_table(const struct lutra_operator* op) {
  // Enough to repay the 256 results that make the table.
  enum { least_elements = 1024 };
  return (is_one_code(op, a_operand) || is_one_code(op, b_operand)) &&
         op->loop.elements >= least_elements && op->step.kernel->cost > best_kernels()->lut.cost;
}

static enum lutra_status reshape(struct lutra_operator* op, size_t num_a_dims,
                                 const size_t* a_shape, size_t num_b_dims, const size_t* b_shape) {
  struct lutra_shape a, b, y;
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_a_dims", "a_shape", num_a_dims, a_shape, &a));
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_b_dims", "b_shape", num_b_dims, b_shape, &b));
  LUTRA_RETURN_IF_ERROR(lutra_broadcast_shapes("a_shape", &a, "b_shape", &b, &y));
  const struct lutra_operand operands[operand_count] = {
      {"a", &a, NULL}, {"b", &b, NULL}, {"output", &y, NULL}};
  LUTRA_RETURN_IF_ERROR(lutra_reshape_broadcast(op, operands));
  if (is_better_as_table(op)) op->run = run_as_table;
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
  struct lutra_operator op;
  LUTRA_RETURN_IF_ERROR(init(&op, &binary));
  return lutra_publish_operator(&op, op_out);
}

enum lutra_status lutra_reshape_binary_elementwise_nd(lutra_operator_t op, size_t num_a_dims,
                                                      const size_t* a_shape, size_t num_b_dims,
                                                      const size_t* b_shape,
                                                      pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, lutra_family_binary));
  return reshape(op, num_a_dims, a_shape, num_b_dims, b_shape);
}

enum lutra_status lutra_setup_binary_elementwise_nd(lutra_operator_t op, const void* a,
                                                    const void* b, void* output) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, lutra_family_binary));
  return lutra_setup_elementwise(op, (const void* const[]){a, b, output});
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
  struct lutra_operator op;
  LUTRA_RETURN_IF_ERROR(init(&op, &binary));
  LUTRA_RETURN_IF_ERROR(reshape(&op, num_a_dims, a_shape, num_b_dims, b_shape));
  LUTRA_RETURN_IF_ERROR(lutra_setup_elementwise(&op, (const void* const[]){a, b, output}));
  return lutra_run_operator(&op, threadpool);
}
