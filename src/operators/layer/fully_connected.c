// The public calls of the fully connected layer.
#include "src/core/operator.h"
#include "src/engine/gemm/floats.h"
#include "src/operators/layer/output.h"
#include "src/platform/float_env.h"

enum {
  input_tensor = lutra_layer_input_tensor,
  residual_tensor = lutra_layer_residual_tensor,
  output_tensor = lutra_layer_output_tensor,
  workspace_tensor = lutra_layer_workspace_tensor
};

struct fully_connected {
  struct lutra_operator base;
  // From create, but for the reader's chunks.
  struct lutra_weights_reader reader;
  struct lutra_layer_input input;
  struct lutra_layer_output output;
  struct lutra_layer_columns columns;
  // From reshape. The strides count bytes.
  struct lutra_gemm gemm;
  size_t input_stride, output_stride;
};

static const struct lutra_family family = {"a fully_connected",
                                           sizeof(struct fully_connected),
                                           {lutra_layer_tensor_count, lutra_layer_roles, NULL}};

// Not inlined, so that its arithmetic stays within the default floating-point environment.
__attribute__((noinline)) static enum lutra_status init_layer(struct fully_connected* op,
                                                              lutra_weights_t weights,
                                                              const struct lutra_layer* layer,
                                                              uint32_t flags, bool is_eager) {
  const struct lutra_target* target = &op->base.target;
  LUTRA_RETURN_IF_ERROR(lutra_init_layer_input(&op->input, &op->reader, target, weights, layer));
  LUTRA_RETURN_IF_ERROR(lutra_init_layer_output(&op->output, &op->input, &op->reader, target, layer,
                                                flags, lutra_finish_codes_as_double));
  const bool keeps_bias = !is_eager || layer->bias_datatype != lutra_datatype_fp32;
  // At most one of the two is not 0.
  const size_t size = (keeps_bias ? kept_bias_size(layer, weights->columns) : 0) +
                      layer_columns_size(&op->output, weights->columns);
  if (size != 0) LUTRA_RETURN_IF_ERROR(lutra_allocate(size, &op->base.owned));
  if (keeps_bias) lutra_keep_bias(&op->output, target, layer, weights->columns, op->base.owned);
  return lutra_init_layer_columns(&op->columns, &op->output, &op->input, &op->reader, 0,
                                  op->base.owned);
}

static enum lutra_status init(struct fully_connected* op, lutra_weights_t weights,
                              const struct lutra_layer* layer, uint32_t flags, bool is_eager) {
  LUTRA_RETURN_IF_ERROR(check_pointer("weights", weights));
  LUTRA_RETURN_IF_ERROR(check_pointer("layer", layer));
  const struct lutra_float_env saved = enter_default_float_env();
  const enum lutra_status status = init_layer(op, weights, layer, flags, is_eager);
  leave_default_float_env(saved);
  LUTRA_RETURN_IF_ERROR(status);
  op->base.list = lutra_layer_tensors(&op->output);
  op->base.kernel_name = op->reader.direct->name;
  if (!is_eager) retain_weights(&op->base, weights);
  return lutra_status_success;
}

static void locate(const void* job, struct lutra_gemm_matrices* matrices) {
  const struct fully_connected* op = job;
  char* const* addresses = op->base.addresses;
  // An input without channels may be NULL.
  matrices->a = op->gemm.depth == 0 ? addresses[output_tensor] : addresses[input_tensor];
  matrices->a_stride = op->gemm.depth == 0 ? 0 : (ptrdiff_t)op->input_stride;
  matrices->output = addresses[output_tensor];
  matrices->output_stride = op->output_stride;
  matrices->is_a_plain =
      are_plain_rows(op->input.datatype, &op->reader, matrices->a, (size_t)matrices->a_stride);
  let_tiles_finish(&op->output, &op->columns, addresses[residual_tensor], matrices);
}

static void load_rows(const void* job, const struct lutra_gemm_matrices* matrices,
                      struct lutra_range rows, char* buffer) {
  const struct fully_connected* op = job;
  const size_t stride = (size_t)matrices->a_stride;
  lutra_load_layer_rows(
      &op->input, &op->reader,
      (struct lutra_input_rows){rows.end - rows.begin, matrices->a + rows.begin * stride, stride,
                                buffer, op->gemm.row_size, matrices->is_a_plain});
}

static lutra_tiles_fn* load_strip(const void* job, const struct lutra_gemm_matrices* matrices,
                                  struct lutra_tiles* tiles, char* scratch) {
  (void)matrices;
  return lutra_read_strip(&((const struct fully_connected*)job)->reader, tiles, scratch);
}

static void finish(const void* job, const struct lutra_gemm_matrices* matrices,
                   const struct lutra_gemm_block* block) {
  const struct fully_connected* op = job;
  const size_t stride = matrices->output_stride;
  lutra_finish_layer(&op->output, &op->columns, block,
                     layer_rows_at(op->base.addresses, block->rows.begin * stride, stride));
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct fully_connected* op = (const struct fully_connected*)base;
  lutra_run_gemm(&op->gemm, op, base->addresses[workspace_tensor], threadpool);
  return lutra_status_success;
}

static enum lutra_status reshape(struct fully_connected* op, size_t batch_size, size_t input_stride,
                                 size_t output_stride, pthreadpool_t threadpool) {
  const struct lutra_weights* weights = op->reader.weights;
  const size_t input_size = size_of(op->input.datatype), output_size = size_of(op->output.datatype);
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(
      measure_rows(&next, input_tensor, input_size, batch_size, weights->depth, input_stride));
  LUTRA_RETURN_IF_ERROR(
      measure_rows(&next, output_tensor, output_size, batch_size, weights->columns, output_stride));
  next.tensors[residual_tensor] = next.tensors[output_tensor];
  if (!is_empty_tensor(&next, output_tensor)) {
    struct lutra_weights_reader reader = op->reader;
    lutra_plan_reading(&reader, batch_size);
    static const struct lutra_gemm_client client = {locate, load_rows, load_strip, finish};
    struct lutra_gemm gemm = describe_layer_product(&client, &op->output, &reader, batch_size);
    if (reader.operation == lutra_matmul_float_tiles && op->input.datatype == lutra_datatype_fp32)
      gemm.row_size = 0;
    LUTRA_RETURN_IF_ERROR(lutra_plan_gemm(&gemm, threadpool, &next.workspace_size));
    op->reader = reader;
    op->gemm = gemm;
  }
  // With one row, a stride may be anything.
  op->input_stride = batch_size > 1 ? input_stride * input_size : 0;
  op->output_stride = batch_size > 1 ? output_stride * output_size : 0;
  lutra_commit_reshape(&next, &(struct lutra_shape){2, {batch_size, weights->columns}}, run);
  return lutra_status_success;
}

enum lutra_status lutra_create_fully_connected_nc(lutra_weights_t weights,
                                                  const struct lutra_layer* layer, uint32_t flags,
                                                  lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init((struct fully_connected*)op, weights, layer, flags, false),
                                op_out);
}

enum lutra_status lutra_reshape_fully_connected_nc(lutra_operator_t op, size_t batch_size,
                                                   size_t input_stride, size_t output_stride,
                                                   size_t* workspace_size,
                                                   pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(check_pointer("workspace_size", workspace_size));
  return report_workspace(
      op, reshape((struct fully_connected*)op, batch_size, input_stride, output_stride, threadpool),
      workspace_size);
}

enum lutra_status lutra_setup_fully_connected_nc(lutra_operator_t op, void* workspace,
                                                 const void* input, const void* residual,
                                                 void* output) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(lutra_check_residual(&((struct fully_connected*)op)->output, residual));
  return lutra_setup_operator(op, &family,
                              (const void* const[]){input, residual, output, workspace});
}

enum lutra_status lutra_run_fully_connected_nc(lutra_weights_t weights,
                                               const struct lutra_layer* layer, uint32_t flags,
                                               size_t batch_size, size_t input_stride,
                                               size_t output_stride, const void* input,
                                               const void* residual, void* output,
                                               pthreadpool_t threadpool) {
  struct fully_connected op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  enum lutra_status status = init(&op, weights, layer, flags, true);
  if (status == lutra_status_success) status = lutra_check_residual(&op.output, residual);
  if (status == lutra_status_success)
    status = reshape(&op, batch_size, input_stride, output_stride, threadpool);
  if (status == lutra_status_success)
    status = lutra_run_once(&op.base, (const void*[]){input, residual, output, NULL}, threadpool);
  lutra_deallocate(op.base.owned);
  return status;
}
