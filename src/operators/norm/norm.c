// The public calls of normalize.
#include "src/core/operator.h"
#include "src/operators/norm/arguments.h"
#include "src/operators/norm/normalizer.h"
#include "src/platform/float_env.h"

enum {
  input_tensor,
  residual_tensor,
  weight_tensor,
  bias_tensor,
  sum_tensor,
  output_tensor,
  workspace_tensor,
  tensor_count
};

static const struct lutra_tensor_role roles[tensor_count] = {
    {.name = "input"},
    {"residual", .is_optional = true},
    {"weight", .is_optional = true},
    {"bias", .is_optional = true},
    {"sum", .is_output = true, .is_optional = true,
     .in_place = 1 << input_tensor | 1 << residual_tensor},
    {"output", .is_output = true, .in_place = 1 << input_tensor},
    LUTRA_WORKSPACE_ROLE};

struct norm {
  struct lutra_operator base;
  // From create.
  struct lutra_normalizer normalizer;
  // From reshape.
  struct lutra_axis axis;
};

static const struct lutra_family family = {
    "a normalize", sizeof(struct norm), {tensor_count, roles, NULL}};

// A row takes about as long as copying it three times. Splitting one among threads needs more work
// to pay off, as they synchronize after each of the two passes.
static const struct lutra_axis_costs costs = {
    .least_share = 32768, .least_part = 65536, .most_parts = 32};

enum { chunk_scratch_size = sizeof(float) * 2 * lutra_chunk_lanes, most_stacked_chunks = 12 };

static const char* const norm_names[] = {
    [lutra_norm_layer] = "layer", [lutra_norm_rms] = "rms", [lutra_norm_l2] = "l2"};

const char* lutra_norm_name(enum lutra_norm type) {
  return name_among(LUTRA_NAMES(norm_names), type);
}

static enum lutra_status init(struct norm* op, enum lutra_norm type, enum lutra_datatype datatype,
                              float epsilon, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(lutra_check_enumerator("type", type, LUTRA_NAMES(norm_names)));
  LUTRA_RETURN_IF_ERROR(check_norm_arguments(datatype, epsilon, flags));
  lutra_prepare_normalizer(&op->normalizer, op->base.target.features, type, datatype,
                           flags != 0 ? lutra_datatype_fp32 : datatype, epsilon);
  op->base.kernel_name = op->normalizer.kernel_name;
  return lutra_status_success;
}

// This needs no plan, and bypasses the axis engine, which would take a fifth of its time.
static bool is_one_short_row(size_t rows, size_t channels) {
  return rows == 1 && channels <= lutra_chunk_length;
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct norm* op = (const struct norm*)base;
  char* const* at = base->addresses;
  const size_t* extents = base->output_shape.extents;
  const bool is_short = is_one_short_row(extents[0], extents[1]);
  const struct lutra_norm_job job = {&op->normalizer, extents[1], is_short ? 1 : op->axis.parts,
                                     at[weight_tensor], at[bias_tensor]};
  char* const rows[] = {[lutra_norm_input] = at[input_tensor],
                        [lutra_norm_residual] = at[residual_tensor],
                        [lutra_norm_sum] = at[sum_tensor],
                        [lutra_norm_output] = at[output_tensor]};
  if (is_short) {
    const struct lutra_axis_rows row = {
        .count = 1, .data = {rows[0], rows[1], rows[2], rows[3]}, .stride = 1};
    const struct lutra_float_env saved = enter_default_float_env();
    lutra_normalize_rows(&job, &row);
    leave_default_float_env(saved);
  } else {
    lutra_run_axis(&op->axis, &base->target, rows, at[workspace_tensor], lutra_normalize_rows, &job,
                   threadpool);
  }
  return lutra_status_success;
}

static enum lutra_status reshape(struct norm* op, size_t batch_size, size_t channels,
                                 size_t input_stride, size_t output_stride,
                                 pthreadpool_t threadpool) {
  const size_t size = op->normalizer.element_size, weight_size = op->normalizer.weight_size;
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(
      measure_rows(&next, input_tensor, size, batch_size, channels, input_stride));
  LUTRA_RETURN_IF_ERROR(
      measure_rows(&next, output_tensor, size, batch_size, channels, output_stride));
  LUTRA_RETURN_IF_ERROR(
      measure_rows(&next, residual_tensor, size, batch_size, channels, input_stride));
  LUTRA_RETURN_IF_ERROR(measure_rows(&next, sum_tensor, size, batch_size, channels, input_stride));
  next.tensors[weight_tensor] = dense_tensor(weight_size, channels * weight_size);
  next.tensors[bias_tensor] = dense_tensor(weight_size, channels * weight_size);
  if (!is_empty_tensor(&next, output_tensor) && !is_one_short_row(batch_size, channels)) {
    struct lutra_axis axis = {
        .outer = batch_size,
        .inner = 1,
        .most_on_stack = (size_t)most_stacked_chunks * chunk_scratch_size,
        .tensors = {[lutra_norm_input] = {size, channels, input_stride, false, false},
                    [lutra_norm_residual] = {size, channels, input_stride, false, false},
                    [lutra_norm_sum] = {size, channels, input_stride, true, false},
                    [lutra_norm_output] = {size, channels, output_stride, true, false}}};
    lutra_share_axis(&axis, costs, threadpool);
    const size_t chunks =
        channels <= lutra_chunk_length ? 0 : divide_up(channels, lutra_chunk_length);
    LUTRA_RETURN_IF_ERROR(
        lutra_size_axis_workspace(&axis, chunks * chunk_scratch_size, &next.workspace_size));
    op->axis = axis;
  }
  lutra_commit_reshape(&next, &(struct lutra_shape){2, {batch_size, channels}}, run);
  return lutra_status_success;
}

enum lutra_status lutra_create_normalize_nc(enum lutra_norm type, enum lutra_datatype datatype,
                                            float epsilon, uint32_t flags,
                                            lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init((struct norm*)op, type, datatype, epsilon, flags), op_out);
}

enum lutra_status lutra_reshape_normalize_nc(lutra_operator_t op, size_t batch_size,
                                             size_t channels, size_t input_stride,
                                             size_t output_stride, size_t* workspace_size,
                                             pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(check_pointer("workspace_size", workspace_size));
  const enum lutra_status status =
      reshape((struct norm*)op, batch_size, channels, input_stride, output_stride, threadpool);
  return report_workspace(op, status, workspace_size);
}

enum lutra_status lutra_setup_normalize_nc(lutra_operator_t op, void* workspace, const void* input,
                                           const void* residual, const void* weight,
                                           const void* bias, void* sum, void* output) {
  return lutra_setup_operator(
      op, &family, (const void* const[]){input, residual, weight, bias, sum, output, workspace});
}

enum lutra_status lutra_run_normalize_nc(enum lutra_norm type, enum lutra_datatype datatype,
                                         float epsilon, uint32_t flags, size_t batch_size,
                                         size_t channels, size_t input_stride, size_t output_stride,
                                         const void* input, const void* residual,
                                         const void* weight, const void* bias, void* sum,
                                         void* output, pthreadpool_t threadpool) {
  struct norm op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, type, datatype, epsilon, flags));
  LUTRA_RETURN_IF_ERROR(
      reshape(&op, batch_size, channels, input_stride, output_stride, threadpool));
  return lutra_run_once(&op.base, (const void*[]){input, residual, weight, bias, sum, output, NULL},
                        threadpool);
}
