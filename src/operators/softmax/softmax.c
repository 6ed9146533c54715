// The public calls of softmax.
#include <math.h>

#include "src/core/operator.h"
#include "src/operators/elementwise/convert_kernel.h"
#include "src/operators/softmax/tiling.h"
#include "src/platform/float_env.h"

enum { input_tensor, mask_tensor, output_tensor, workspace_tensor, tensor_count };

struct softmax {
  struct lutra_operator base;
  // From create.
  struct lutra_softmax_method method;
  bool is_causal;
  // From reshape.
  struct lutra_footprint footprints[tensor_count];
  struct lutra_softmax_plan plan;
  // From setup.
  char* addresses[tensor_count];
};

static const struct lutra_family family = {.name = "a softmax", .size = sizeof(struct softmax)};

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
  if ((given->flags &
       ~(uint32_t)(LUTRA_FLAG_LOG | LUTRA_FLAG_CAUSAL | LUTRA_FLAG_MASKED_ROWS_ZERO)) != 0) {
    return LUTRA_FAIL(
        invalid_parameter,
        "flags is 0x%" PRIx32
        "; softmax takes LUTRA_FLAG_LOG, LUTRA_FLAG_CAUSAL and LUTRA_FLAG_MASKED_ROWS_ZERO",
        given->flags);
  }
  return lutra_status_success;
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
  if (op->footprints[output_tensor].span == 0) return lutra_status_success;
  const struct lutra_softmax_job job = {&op->method, &op->plan, &base->target,
                                        op->addresses[mask_tensor]};
  char* const addresses[lutra_most_axis_tensors] = {op->addresses[input_tensor],
                                                    op->addresses[output_tensor]};
  lutra_run_axis(&op->plan.axis, &base->target, addresses, op->addresses[workspace_tensor],
                 lutra_softmax_rows, &job, threadpool);
  return lutra_status_success;
}

static enum lutra_status reshape(struct softmax* op, size_t num_dims, const size_t* extents,
                                 int32_t axis, const struct lutra_layout* mask_layout,
                                 size_t* workspace_size, pthreadpool_t threadpool) {
  const struct lutra_softmax_method* method = &op->method;
  struct lutra_shape shape;
  size_t index;
  LUTRA_RETURN_IF_ERROR(check_pointer("workspace_size", workspace_size));
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_dims", "shape", num_dims, extents, &shape));
  LUTRA_RETURN_IF_ERROR(lutra_check_axis(&shape, axis, &index));
  if (op->is_causal && index != num_dims - 1)
    return LUTRA_FAIL(invalid_parameter,
                      "axis is %" PRId32 "; with LUTRA_FLAG_CAUSAL it must be the last", axis);
  struct lutra_footprint footprints[tensor_count] = {
      [mask_tensor] = {"mask", 1, 0}, [workspace_tensor] = {"workspace", 1, 0}};
  LUTRA_RETURN_IF_ERROR(
      lutra_dense_footprint("input", method->input_size, &shape, &footprints[input_tensor]));
  LUTRA_RETURN_IF_ERROR(
      lutra_dense_footprint("output", method->output_size, &shape, &footprints[output_tensor]));
  struct lutra_softmax_plan plan = {.axis = {.outer = count_elements(&shape, 0, index),
                                             .inner = count_elements(&shape, index + 1, num_dims)},
                                    .width = shape.extents[index],
                                    .matrix_rows = op->is_causal ? extent_from_end(&shape, 1) : 1};
  if (method->mask_size != 0) {
    LUTRA_RETURN_IF_ERROR(lutra_map_mask(mask_layout, method->mask_size, &shape, index, &plan.mask,
                                         &footprints[mask_tensor]));
  } else if (mask_layout != NULL) {
    return LUTRA_FAIL(invalid_parameter, "mask_layout is given, but mask_datatype is invalid");
  }
  if (footprints[output_tensor].span != 0)
    LUTRA_RETURN_IF_ERROR(
        lutra_plan_softmax(method, &plan, &footprints[workspace_tensor].span, threadpool));
  *workspace_size = footprints[workspace_tensor].span;
  memcpy(op->footprints, footprints, sizeof footprints);
  op->plan = plan;
  commit_reshape(&op->base, &shape, run);
  return lutra_status_success;
}

static enum lutra_status setup(struct softmax* op, void* workspace, const void* input,
                               const void* mask, void* output) {
  LUTRA_RETURN_IF_ERROR(check_reshaped(&op->base));
  if (mask != NULL && op->method.mask_size == 0)
    return LUTRA_FAIL(invalid_parameter, "mask is given, but mask_datatype is invalid");
  struct lutra_footprint checked[tensor_count];
  memcpy(checked, op->footprints, sizeof checked);
  if (input != NULL && input == output && op->method.input_size == op->method.output_size)
    checked[input_tensor].span = 0;
  return lutra_setup_dense(&op->base, output_tensor, tensor_count, checked,
                           (const void* const[]){input, mask, output, workspace}, op->addresses);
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
  return reshape((struct softmax*)op, num_dims, shape, axis, mask_layout, workspace_size,
                 threadpool);
}

enum lutra_status lutra_setup_softmax_nd(lutra_operator_t op, void* workspace, const void* input,
                                         const void* mask, void* output) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return setup((struct softmax*)op, workspace, input, mask, output);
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
  size_t size;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, &given));
  LUTRA_RETURN_IF_ERROR(reshape(&op, num_dims, shape, axis, mask_layout, &size, threadpool));
  void* workspace = NULL;
  if (size != 0) LUTRA_RETURN_IF_ERROR(lutra_allocate(size, &workspace));
  enum lutra_status status = setup(&op, workspace, input, mask, output);
  if (status == lutra_status_success) status = run(&op.base, threadpool);
  lutra_deallocate(workspace);
  return status;
}
