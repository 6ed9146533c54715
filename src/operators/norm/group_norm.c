// The public calls of group norm.
#include "src/core/operator.h"
#include "src/operators/norm/arguments.h"
#include "src/operators/norm/groups.h"

enum { input_tensor, weight_tensor, bias_tensor, output_tensor, workspace_tensor, tensor_count };

static const struct lutra_tensor_role roles[tensor_count] = {
    {.name = "input"},
    {"weight", .is_optional = true},
    {"bias", .is_optional = true},
    {"output", .is_output = true, .in_place = 1 << input_tensor},
    LUTRA_WORKSPACE_ROLE};

struct group_norm {
  struct lutra_operator base;
  size_t weight_size;
  struct lutra_group_normalizer normalizer;
};

static const struct lutra_family family = {
    "a group norm", sizeof(struct group_norm), {tensor_count, roles, NULL}};

static enum lutra_status init(struct group_norm* op, enum lutra_datatype datatype, size_t groups,
                              float epsilon, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(check_norm_arguments(datatype, epsilon, flags));
  if (groups == 0) return LUTRA_FAIL(invalid_parameter, "groups is 0; it must be at least 1");
  const enum lutra_datatype weight_datatype = flags != 0 ? lutra_datatype_fp32 : datatype;
  op->weight_size = size_of(weight_datatype);
  op->base.kernel_name = lutra_prepare_group_normalizer(&op->normalizer, &op->base.target, datatype,
                                                        weight_datatype, groups, epsilon);
  return lutra_status_success;
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  char* const* at = base->addresses;
  const struct lutra_group_tensors tensors = {at[input_tensor], at[weight_tensor], at[bias_tensor],
                                              at[output_tensor], at[workspace_tensor]};
  lutra_normalize_groups(&((const struct group_norm*)base)->normalizer, &tensors, threadpool);
  return lutra_status_success;
}

static enum lutra_status reshape(struct group_norm* op, size_t batch_size, size_t pixels,
                                 size_t channels, pthreadpool_t threadpool) {
  struct lutra_group_normalizer normalizer = op->normalizer;
  if (channels % normalizer.groups != 0) {
    return LUTRA_FAIL(invalid_parameter, "channels is %zu; it must be a multiple of groups, %zu",
                      channels, normalizer.groups);
  }
  const struct lutra_shape shape = {3, {batch_size, pixels, channels}};
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, input_tensor, normalizer.element_size, &shape));
  next.tensors[output_tensor] = next.tensors[input_tensor];
  next.tensors[weight_tensor] = dense_tensor(op->weight_size, channels * op->weight_size);
  next.tensors[bias_tensor] = next.tensors[weight_tensor];
  normalizer.batch_size = batch_size;
  normalizer.pixels = pixels;
  normalizer.channels = channels;
  if (!is_empty_tensor(&next, output_tensor))
    LUTRA_RETURN_IF_ERROR(lutra_plan_groups(&normalizer, &next.workspace_size, threadpool));
  op->normalizer = normalizer;
  lutra_commit_reshape(&next, &shape, run);
  return lutra_status_success;
}

enum lutra_status lutra_create_group_norm_nwc(enum lutra_datatype datatype, size_t groups,
                                              float epsilon, uint32_t flags,
                                              lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init((struct group_norm*)op, datatype, groups, epsilon, flags),
                                op_out);
}

enum lutra_status lutra_reshape_group_norm_nwc(lutra_operator_t op, size_t batch_size,
                                               size_t pixels, size_t channels,
                                               size_t* workspace_size, pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(check_pointer("workspace_size", workspace_size));
  const enum lutra_status status =
      reshape((struct group_norm*)op, batch_size, pixels, channels, threadpool);
  return report_workspace(op, status, workspace_size);
}

enum lutra_status lutra_setup_group_norm_nwc(lutra_operator_t op, void* workspace,
                                             const void* input, const void* weight,
                                             const void* bias, void* output) {
  return lutra_setup_operator(op, &family,
                              (const void* const[]){input, weight, bias, output, workspace});
}

enum lutra_status lutra_run_group_norm_nwc(enum lutra_datatype datatype, size_t groups,
                                           float epsilon, uint32_t flags, size_t batch_size,
                                           size_t pixels, size_t channels, const void* input,
                                           const void* weight, const void* bias, void* output,
                                           pthreadpool_t threadpool) {
  struct group_norm op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, datatype, groups, epsilon, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op, batch_size, pixels, channels, threadpool));
  return lutra_run_once(&op.base, (const void*[]){input, weight, bias, output, NULL}, threadpool);
}
