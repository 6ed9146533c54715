// The public calls of softmax.
#include <math.h>

#include "src/core/operator.h"
#include "src/engine/convert_kernel.h"
#include "src/operators/softmax/tiling.h"
#include "src/platform/float_env.h"

enum {
  input_tensor = lutra_softmax_input,
  mask_tensor = lutra_softmax_mask,
  output_tensor = lutra_softmax_output,
  workspace_tensor,
  tensor_count
};

struct softmax {
  struct lutra_operator base;
  // From create.
  struct lutra_softmax_method method;
  bool is_causal;
  // From reshape.
  struct lutra_softmax_plan plan;
};

static const struct lutra_tensor_role roles[tensor_count] = {
    {.name = "input"},
    {.name = "mask"},
    {"output", .is_output = true, .in_place = 1 << input_tensor},
    LUTRA_WORKSPACE_ROLE};

static const struct lutra_family family = {
    "a softmax", sizeof(struct softmax), {tensor_count, roles, NULL}};

// What create is given.
struct settings {
  enum lutra_datatype input, output, mask;
  float scale;
  const struct lutra_quantization_params *input_quantization, *output_quantization;
  uint32_t flags;
};

static enum lutra_status check_settings(const struct settings* given) {
  LUTRA_RETURN_IF_ERROR(check_datatype("input_datatype", given->input,
                                       lutra_floats | lutra_byte_codes | DATATYPE(qint16)));
  const bool has_codes = is_in_set(given->input, lutra_byte_codes);
  LUTRA_RETURN_IF_ERROR(check_datatype("output_datatype", given->output,
                                       has_codes                ? lutra_byte_codes
                                       : is_float(given->input) ? lutra_floats
                                                                : DATATYPE(qint16)));
  if (given->mask != lutra_datatype_invalid) {
    LUTRA_RETURN_IF_ERROR(
        check_datatype("mask_datatype", given->mask, lutra_floats | DATATYPE(bool)));
    if (has_codes)
      return LUTRA_FAIL(unsupported_parameter,
                        "mask_datatype is %s; an 8-bit softmax takes no mask",
                        lutra_datatype_name(given->mask));
  }
  if (!isfinite(given->scale))
    return LUTRA_FAIL(invalid_parameter, "scale is %g; it must be finite", given->scale);
  return check_known_flags(
      given->flags, LUTRA_FLAG_LOG | LUTRA_FLAG_CAUSAL | LUTRA_FLAG_MASKED_ROWS_ZERO,
      "softmax takes LUTRA_FLAG_LOG, LUTRA_FLAG_CAUSAL and LUTRA_FLAG_MASKED_ROWS_ZERO");
}

// Not inlined, so that it stays within the default floating-point environment.
__attribute__((noinline)) static enum lutra_status choose_method(struct softmax* op,
                                                                 const struct settings* given) {
  LUTRA_RETURN_IF_ERROR(check_settings(given));
  struct lutra_softmax_method* method = &op->method;
  const lutra_features features = op->base.target.features;
  op->is_causal = (given->flags & LUTRA_FLAG_CAUSAL) != 0;
  method->input_size = size_of(given->input);
  method->mask_size = size_of(given->mask);
  method->output_size = size_of(given->output);
  method->has_codes = is_in_set(given->input, lutra_byte_codes);
  LUTRA_RETURN_IF_ERROR(lutra_check_quantization("input_quantization", given->input,
                                                 given->input_quantization, &method->input_codes));
  LUTRA_RETURN_IF_ERROR(lutra_check_quantization(
      "output_quantization", given->output, given->output_quantization, &method->output_codes));
  const enum lutra_datatype fp32 = lutra_datatype_fp32;
  const bool widens = given->input == lutra_datatype_qint16;
  method->dequantize = widens ? convert_kernel(&op->base.target, given->input, fp32, 0) : NULL;
  method->quantize = widens ? convert_kernel(&op->base.target, fp32, given->output, 0) : NULL;
  if (!method->has_codes) {
    lutra_prepare_float_softmax(&method->floats, features, widens ? fp32 : given->input,
                                given->mask, widens ? fp32 : given->output, given->scale,
                                given->flags);
    op->base.kernel_name = method->floats.kernel_name;
    return lutra_status_success;
  }
  lutra_prepare_code_softmax(&method->codes, features, given->input, given->output, given->scale,
                             &method->input_codes, &method->output_codes, given->flags);
  op->base.kernel_name = method->codes.kernel_name;
  return lutra_status_success;
}

static enum lutra_status init(struct softmax* op, const struct settings* given) {
  const struct lutra_float_env saved = enter_default_float_env();
  const enum lutra_status status = choose_method(op, given);
  leave_default_float_env(saved);
  return status;
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct softmax* op = (const struct softmax*)base;
  const struct lutra_softmax_job job = {&op->method, &op->plan, &base->target,
                                        base->addresses[mask_tensor]};
  lutra_run_axis(&op->plan.axis, &base->target, base->addresses, base->addresses[workspace_tensor],
                 lutra_softmax_rows, &job, threadpool);
  return lutra_status_success;
}

static enum lutra_status check_broadcast(const struct lutra_shape* mask,
                                         const struct lutra_shape* input) {
  bool fits = mask->rank <= input->rank;
  for (size_t d = 0; d < mask->rank; d++)
    fits &= extent_from_end(mask, d) == 1 || extent_from_end(mask, d) == extent_from_end(input, d);
  if (fits) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "the mask's shape is [%s]; it must broadcast to the input's, [%s]",
                    lutra_describe_shape(mask).text, lutra_describe_shape(input).text);
}

static enum lutra_status measure_mask(struct lutra_reshape* next, size_t element_size,
                                      const struct lutra_layout* layout,
                                      const struct lutra_shape* input, size_t axis,
                                      struct lutra_softmax_plan* plan) {
  next->tensors[mask_tensor] = dense_tensor(0, 0);
  if (element_size == 0 && layout == NULL) return lutra_status_success;
  if (element_size == 0)
    return LUTRA_FAIL(invalid_parameter, "mask_layout is given, but mask_datatype is invalid");
  LUTRA_RETURN_IF_ERROR(check_pointer("mask_layout", layout));
  struct lutra_shape shape;
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("mask_layout->num_dims", "mask_layout->shape",
                                          layout->num_dims, layout->shape, &shape));
  LUTRA_RETURN_IF_ERROR(check_broadcast(&shape, input));
  struct lutra_view* rows = &plan->mask_rows;
  LUTRA_RETURN_IF_ERROR(measure_strides(next, mask_tensor, element_size, &shape,
                                        (struct lutra_given_strides){.plain = layout->strides},
                                        rows->strides));
  const size_t along = input->rank - 1 - axis;
  plan->mask_stride = plan->width == 1 ? (ptrdiff_t)element_size : rows->strides[along];
  loop_over_shape(&rows->loops, input);
  remove_dimension(&rows->loops, 1, &rows->strides, along);
  merge_dimensions(&rows->loops, 1, &rows->strides);
  return lutra_status_success;
}

static enum lutra_status finish_reshape(struct softmax* op, struct lutra_reshape* next,
                                        const struct lutra_shape* shape,
                                        struct lutra_softmax_plan* plan, pthreadpool_t threadpool) {
  if (!is_empty_tensor(next, output_tensor))
    LUTRA_RETURN_IF_ERROR(lutra_plan_softmax(&op->method, plan, &next->workspace_size, threadpool));
  op->plan = *plan;
  lutra_commit_reshape(next, shape, run);
  return lutra_status_success;
}

static enum lutra_status reshape(struct softmax* op, size_t num_dims, const size_t* extents,
                                 int32_t axis, const struct lutra_layout* mask_layout,
                                 pthreadpool_t threadpool) {
  const struct lutra_softmax_method* method = &op->method;
  struct lutra_shape shape;
  size_t index;
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_dims", "shape", num_dims, extents, &shape));
  LUTRA_RETURN_IF_ERROR(lutra_check_axis(&shape, axis, &index));
  if (op->is_causal && index != num_dims - 1)
    return LUTRA_FAIL(invalid_parameter,
                      "axis is %" PRId32 "; with LUTRA_FLAG_CAUSAL it must be the last", axis);
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, input_tensor, method->input_size, &shape));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, output_tensor, method->output_size, &shape));
  struct lutra_softmax_plan plan = {.axis = {.outer = count_elements(&shape, 0, index),
                                             .inner = count_elements(&shape, index + 1, num_dims)},
                                    .width = shape.extents[index],
                                    .matrix_rows = op->is_causal ? extent_from_end(&shape, 1) : 1};
  LUTRA_RETURN_IF_ERROR(measure_mask(&next, method->mask_size, mask_layout, &shape, index, &plan));
  return finish_reshape(op, &next, &shape, &plan, threadpool);
}

static enum lutra_status reshape_rows(struct softmax* op, size_t batch_size, size_t channels,
                                      size_t input_stride, size_t output_stride,
                                      pthreadpool_t threadpool) {
  const struct lutra_softmax_method* method = &op->method;
  if (method->mask_size != 0) {
    return LUTRA_FAIL(invalid_parameter,
                      "op has a mask_datatype; reshape it with lutra_reshape_softmax_nd");
  }
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(
      measure_rows(&next, input_tensor, method->input_size, batch_size, channels, input_stride));
  LUTRA_RETURN_IF_ERROR(
      measure_rows(&next, output_tensor, method->output_size, batch_size, channels, output_stride));
  next.tensors[mask_tensor] = dense_tensor(0, 0);
  struct lutra_softmax_plan plan = {.axis = {.outer = batch_size, .inner = 1},
                                    .width = channels,
                                    .matrix_rows = op->is_causal ? batch_size : 1};
  plan.axis.tensors[input_tensor].outer_stride = input_stride;
  plan.axis.tensors[output_tensor].outer_stride = output_stride;
  return finish_reshape(op, &next, &(struct lutra_shape){2, {batch_size, channels}}, &plan,
                        threadpool);
}

static enum lutra_status check_mask(const struct softmax* op, const void* mask) {
  if (mask == NULL || op->method.mask_size != 0) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter, "mask is given, but mask_datatype is invalid");
}

enum lutra_status lutra_create_softmax_nd(
    enum lutra_datatype input_datatype, enum lutra_datatype output_datatype,
    enum lutra_datatype mask_datatype, float scale,
    const struct lutra_quantization_params* input_quantization,
    const struct lutra_quantization_params* output_quantization, uint32_t flags,
    lutra_operator_t* op_out) {
  const struct settings given = {input_datatype,     output_datatype,     mask_datatype, scale,
                                 input_quantization, output_quantization, flags};
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init((struct softmax*)op, &given), op_out);
}

enum lutra_status lutra_reshape_softmax_nd(lutra_operator_t op, size_t num_dims,
                                           const size_t* shape, int32_t axis,
                                           const struct lutra_layout* mask_layout,
                                           size_t* workspace_size, pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(check_pointer("workspace_size", workspace_size));
  return report_workspace(
      op, reshape((struct softmax*)op, num_dims, shape, axis, mask_layout, threadpool),
      workspace_size);
}

enum lutra_status lutra_reshape_softmax_nc(lutra_operator_t op, size_t batch_size, size_t channels,
                                           size_t input_stride, size_t output_stride,
                                           size_t* workspace_size, pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(check_pointer("workspace_size", workspace_size));
  const enum lutra_status status = reshape_rows((struct softmax*)op, batch_size, channels,
                                                input_stride, output_stride, threadpool);
  return report_workspace(op, status, workspace_size);
}

enum lutra_status lutra_setup_softmax_nd(lutra_operator_t op, void* workspace, const void* input,
                                         const void* mask, void* output) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(check_mask((struct softmax*)op, mask));
  return lutra_setup_operator(op, &family, (const void* const[]){input, mask, output, workspace});
}

enum lutra_status lutra_run_softmax_nd(enum lutra_datatype input_datatype,
                                       enum lutra_datatype output_datatype,
                                       enum lutra_datatype mask_datatype, float scale,
                                       const struct lutra_quantization_params* input_quantization,
                                       const struct lutra_quantization_params* output_quantization,
                                       uint32_t flags, size_t num_dims, const size_t* shape,
                                       int32_t axis, const struct lutra_layout* mask_layout,
                                       const void* input, const void* mask, void* output,
                                       pthreadpool_t threadpool) {
  const struct settings given = {input_datatype,     output_datatype,     mask_datatype, scale,
                                 input_quantization, output_quantization, flags};
  struct softmax op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, &given));
  LUTRA_RETURN_IF_ERROR(reshape(&op, num_dims, shape, axis, mask_layout, threadpool));
  LUTRA_RETURN_IF_ERROR(check_mask(&op, mask));
  return lutra_run_once(&op.base, (const void*[]){input, mask, output, NULL}, threadpool);
}
