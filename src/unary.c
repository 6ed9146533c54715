// The public calls of the unary, convert and table operators.
#include <string.h>

#include "src/checks.h"
#include "src/dispatch.h"
#include "src/elementwise.h"
#include "src/float_env.h"
#include "src/unary_step.h"

static enum lutra_status init_unary(struct lutra_operator* op, const struct lutra_unary* unary,
                                    size_t expected_elements) {
  LUTRA_RETURN_IF_ERROR(begin_operator(op, lutra_family_unary));
  const uint64_t saved = enter_default_float_env();
  const enum lutra_status status = lutra_make_unary_step(&op->step, unary, expected_elements);
  leave_default_float_env(saved);
  if (status == lutra_status_success) finish_single_step(op);
  return status;
}

static enum lutra_status init_lut(struct lutra_operator* op, const void* table, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(check_pointer("table", table));
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  LUTRA_RETURN_IF_ERROR(begin_operator(op, lutra_family_unary));
  op->step.kernel = &best_kernels()->lut;
  memcpy(op->step.params.table, table, sizeof op->step.params.table);
  finish_single_step(op);
  return lutra_status_success;
}

static enum lutra_status reshape(struct lutra_operator* op, size_t batch_size, size_t channels,
                                 size_t input_stride, size_t output_stride) {
  const struct lutra_kernel* kernel = op->step.kernel;
  struct lutra_footprint input, output;
  LUTRA_RETURN_IF_ERROR(
      strided_footprint("input", kernel->a_size, batch_size, channels, input_stride, &input));
  LUTRA_RETURN_IF_ERROR(
      strided_footprint("output", kernel->y_size, batch_size, channels, output_stride, &output));
  op->footprints[0] = input;
  op->footprints[1] = output;
  op->output_shape.rank = 2;
  op->output_shape.extents[0] = batch_size;
  op->output_shape.extents[1] = channels;
  if (batch_size == 1 || (input_stride == channels && output_stride == channels)) {
    plan_dense_loop(&op->loop, &op->program, batch_size * channels);
  } else {
    op->loop.rank = 2;
    op->loop.dimensions[0] = (struct lutra_dimension){channels, {kernel->a_size, kernel->y_size}};
    op->loop.dimensions[1] = (struct lutra_dimension){
        batch_size, {input_stride * kernel->a_size, output_stride * kernel->y_size}};
    lutra_plan_loop(&op->loop, &op->program);
  }
  lutra_finish_reshape(op);
  return lutra_status_success;
}

static enum lutra_status run_once(struct lutra_operator* op, size_t batch_size, size_t channels,
                                  size_t input_stride, size_t output_stride,
                                  pthreadpool_t threadpool, const void* input, void* output) {
  LUTRA_RETURN_IF_ERROR(reshape(op, batch_size, channels, input_stride, output_stride));
  LUTRA_RETURN_IF_ERROR(lutra_setup_elementwise(op, (const void* const[]){input, output}));
  return op->run(op, threadpool);
}

enum lutra_status lutra_create_unary_elementwise_nc(
    enum lutra_unary_operator type, enum lutra_datatype input_datatype,
    enum lutra_datatype output_datatype, const union lutra_unary_params* params,
    const struct lutra_quantization_params* input_quantization,
    const struct lutra_quantization_params* output_quantization, uint32_t flags,
    lutra_operator_t* op_out) {
  const struct lutra_unary unary = {type,   input_datatype,     output_datatype,
                                    params, input_quantization, output_quantization,
                                    flags};
  struct lutra_operator op;
  LUTRA_RETURN_IF_ERROR(init_unary(&op, &unary, SIZE_MAX));
  return lutra_publish_operator(&op, op_out);
}

enum lutra_status lutra_reshape_unary_elementwise_nc(lutra_operator_t op, size_t batch_size,
                                                     size_t channels, size_t input_stride,
                                                     size_t output_stride,
                                                     pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, lutra_family_unary));
  return reshape(op, batch_size, channels, input_stride, output_stride);
}

enum lutra_status lutra_setup_unary_elementwise_nc(lutra_operator_t op, const void* input,
                                                   void* output) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, lutra_family_unary));
  return lutra_setup_elementwise(op, (const void* const[]){input, output});
}

enum lutra_status lutra_run_unary_elementwise_nc(
    enum lutra_unary_operator type, enum lutra_datatype input_datatype,
    enum lutra_datatype output_datatype, const union lutra_unary_params* params,
    const struct lutra_quantization_params* input_quantization,
    const struct lutra_quantization_params* output_quantization, uint32_t flags, size_t batch_size,
    size_t channels, size_t input_stride, size_t output_stride, pthreadpool_t threadpool,
    const void* input, void* output) {
  const struct lutra_unary unary = {type,   input_datatype,     output_datatype,
                                    params, input_quantization, output_quantization,
                                    flags};
  struct lutra_operator op;
  LUTRA_RETURN_IF_ERROR(init_unary(&op, &unary, batch_size * channels));
  return run_once(&op, batch_size, channels, input_stride, output_stride, threadpool, input,
                  output);
}

enum lutra_status lutra_create_lut_nc(const void* table, uint32_t flags, lutra_operator_t* op_out) {
  struct lutra_operator op;
  LUTRA_RETURN_IF_ERROR(init_lut(&op, table, flags));
  return lutra_publish_operator(&op, op_out);
}

enum lutra_status lutra_run_lut_nc(const void* table, uint32_t flags, size_t batch_size,
                                   size_t channels, size_t input_stride, size_t output_stride,
                                   pthreadpool_t threadpool, const void* input, void* output) {
  struct lutra_operator op;
  LUTRA_RETURN_IF_ERROR(init_lut(&op, table, flags));
  return run_once(&op, batch_size, channels, input_stride, output_stride, threadpool, input,
                  output);
}
