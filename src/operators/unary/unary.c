// The public calls of the unary, convert and table operators.
#include "src/engine/convert_kernel.h"
#include "src/operators/elementwise/lookup.h"
#include "src/operators/unary/packed.h"
#include "src/operators/unary/unary_step.h"

_Static_assert(sizeof(struct lutra_unary_state) < 2000, "the docs promise under 2 kB");

enum { input_tensor, output_tensor, tensor_count };

static const struct lutra_tensor_role roles[tensor_count] = {
    {.name = "input"}, {"output", .is_output = true, .in_place = 1 << input_tensor}};

static const struct lutra_family family = {
    "a unary", sizeof(struct lutra_unary_state), {tensor_count, roles, NULL}};

static enum lutra_status init_unary(struct lutra_unary_state* op, const struct lutra_unary* unary,
                                    size_t expected_elements) {
  const struct lutra_target* target = &op->mapped.elementwise.base.target;
  LUTRA_RETURN_IF_ERROR(
      lutra_make_unary_step(&op->mapped.single.step, target, unary, expected_elements));
  finish_single_step(&op->mapped);
  op->datatypes[0] = unary->input_datatype;
  op->datatypes[1] = unary->output_datatype;
  op->unpack = unpack_kernel(target, unary->input_datatype);
  op->pack = pack_kernel(target, unary->output_datatype);
  return lutra_status_success;
}

static enum lutra_status init_lut(struct lutra_unary_state* op, const void* table, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(check_pointer("table", table));
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  make_lookup_step(&op->mapped.single.step, &op->mapped.elementwise.base.target, table);
  finish_single_step(&op->mapped);
  op->unpack = op->pack = NULL;
  return lutra_status_success;
}

static enum lutra_status reshape_mapped(struct lutra_elementwise* op, size_t batch_size,
                                        size_t channels, size_t input_stride,
                                        size_t output_stride) {
  const size_t input_size = op->program.element_sizes[0],
               output_size = op->program.element_sizes[1];
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(
      measure_rows(&next, input_tensor, input_size, batch_size, channels, input_stride));
  LUTRA_RETURN_IF_ERROR(
      measure_rows(&next, output_tensor, output_size, batch_size, channels, output_stride));
  if (batch_size == 1 || (input_stride == channels && output_stride == channels)) {
    plan_dense_map(&op->plan, &op->program, &op->base.target, batch_size * channels);
  } else {
    op->plan.loops = (struct lutra_loops){2, {channels, batch_size}};
    op->plan.strides[input_tensor][0] = (ptrdiff_t)input_size;
    op->plan.strides[input_tensor][1] = (ptrdiff_t)(input_stride * input_size);
    op->plan.strides[output_tensor][0] = (ptrdiff_t)output_size;
    op->plan.strides[output_tensor][1] = (ptrdiff_t)(output_stride * output_size);
    lutra_plan_map(&op->plan, &op->program, &op->base.target);
  }
  lutra_commit_plan(&next, &(struct lutra_shape){2, {batch_size, channels}});
  return lutra_status_success;
}

static enum lutra_status reshape(struct lutra_unary_state* op, size_t batch_size, size_t channels,
                                 size_t input_stride, size_t output_stride) {
  if (op->unpack != NULL || op->pack != NULL)
    return lutra_reshape_packed(op, batch_size, channels, input_stride, output_stride);
  return reshape_mapped(&op->mapped.elementwise, batch_size, channels, input_stride, output_stride);
}

static enum lutra_status run_eagerly(struct lutra_unary_state* op, size_t batch_size,
                                     size_t channels, size_t input_stride, size_t output_stride,
                                     pthreadpool_t threadpool, const void* input, void* output) {
  LUTRA_RETURN_IF_ERROR(reshape(op, batch_size, channels, input_stride, output_stride));
  return lutra_run_once(&op->mapped.elementwise.base, (const void*[]){input, output}, threadpool);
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
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init_unary((struct lutra_unary_state*)op, &unary, SIZE_MAX),
                                op_out);
}

enum lutra_status lutra_reshape_unary_elementwise_nc(lutra_operator_t op, size_t batch_size,
                                                     size_t channels, size_t input_stride,
                                                     size_t output_stride,
                                                     pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape((struct lutra_unary_state*)op, batch_size, channels, input_stride, output_stride);
}

enum lutra_status lutra_setup_unary_elementwise_nc(lutra_operator_t op, const void* input,
                                                   void* output) {
  return lutra_setup_operator(op, &family, (const void* const[]){input, output});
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
  struct lutra_unary_state op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.mapped.elementwise.base, &family));
  LUTRA_RETURN_IF_ERROR(init_unary(&op, &unary, batch_size * channels));
  return run_eagerly(&op, batch_size, channels, input_stride, output_stride, threadpool, input,
                     output);
}

enum lutra_status lutra_create_lut_nc(const void* table, uint32_t flags, lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init_lut((struct lutra_unary_state*)op, table, flags), op_out);
}

enum lutra_status lutra_run_lut_nc(const void* table, uint32_t flags, size_t batch_size,
                                   size_t channels, size_t input_stride, size_t output_stride,
                                   pthreadpool_t threadpool, const void* input, void* output) {
  struct lutra_unary_state op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.mapped.elementwise.base, &family));
  LUTRA_RETURN_IF_ERROR(init_lut(&op, table, flags));
  return run_eagerly(&op, batch_size, channels, input_stride, output_stride, threadpool, input,
                     output);
}
