#include "src/operators/quantization/grouped.h"

#include "src/engine/convert_kernel.h"
#include "src/operators/elementwise/convert_flags.h"
#include "src/operators/elementwise/framework.h"
#include "src/operators/elementwise/unary_kernel.h"

const struct lutra_tensor_role lutra_grouped_roles[lutra_grouped_tensors] = {
    {.name = "input"},
    {.name = "scales"},
    {"zero_points", .is_optional = true},
    {"output", .is_output = true, .in_place = 1 << lutra_grouped_input}};

static enum lutra_status check_types(const char* kind, enum lutra_datatype input,
                                     enum lutra_datatype output, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(lutra_check_arithmetic_flags(flags & ~(uint32_t)LUTRA_FLAG_NO_SATURATION));
  LUTRA_RETURN_IF_ERROR(check_datatype("input_datatype", input, lutra_convertible_types));
  LUTRA_RETURN_IF_ERROR(check_datatype("output_datatype", output, lutra_convertible_types));
  if ((is_float(input) && takes_scale(output)) || (takes_scale(input) && is_float(output)))
    return lutra_check_convert_flags(input, output, flags);
  return LUTRA_FAIL(unsupported_parameter,
                    "%s convert does not take %s to %s; it takes fp32, fp16 or bf16 to codes or a "
                    "small float, or the reverse",
                    kind, lutra_datatype_name(input), lutra_datatype_name(output));
}

enum lutra_status lutra_init_grouped(struct lutra_grouped* op, const char* kind,
                                     enum lutra_datatype input, enum lutra_datatype output,
                                     enum lutra_datatype scale_datatype, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(check_types(kind, input, output, flags));
  LUTRA_RETURN_IF_ERROR(check_datatype("scale_datatype", scale_datatype,
                                       lutra_floats | DATATYPE(fp8_e4m3) | DATATYPE(fp8_e5m2)));
  const struct lutra_target* target = &op->base.target;
  const enum lutra_datatype fp32 = lutra_datatype_fp32;
  const enum lutra_rounding rounding = per_channel_rounding(arithmetic_flag(flags));
  op->input_datatype = input;
  op->output_datatype = output;
  op->scale_datatype = scale_datatype;
  op->before =
      quantizes(op) ? convert_kernel(target, input, fp32, 0) : unpack_kernel(target, input);
  op->after = quantizes(op) ? pack_kernel(target, output) : convert_kernel(target, fp32, output, 0);
  op->widen_scales = convert_kernel(target, scale_datatype, fp32, 0);
  op->unpack_zero_points = unpack_kernel(target, scaled_datatype(op));
  op->invert_scales = NULL;
  op->limits = NULL;

  const enum lutra_datatype from = quantizes(op) ? fp32 : unpacked(input);
  const enum lutra_datatype to = quantizes(op) ? unpacked(output) : fp32;
  op->step.kernel = scaled_kernel(target, lutra_convert_by_inverse, from, to);
  if (op->step.kernel != NULL && rounding == lutra_rounding_reciprocal) {
    op->invert_scales = unary_kernel(target, lutra_unary_reciprocal, fp32);
  } else {
    op->step.kernel = scaled_kernel(target, lutra_convert_scaled, from, to);
  }
  op->runs = find_convert_kernel(
      target->features, (struct lutra_kernel_key){.operation = lutra_convert_runs,
                                                  .variant = op->step.kernel->key.operation,
                                                  .a = from,
                                                  .y = to});
  op->step.params.y =
      (struct lutra_quantization_params){0, 1, lowest_code(output), highest_code(output)};
  op->step.params.rounding = rounding;
  apply_no_saturation(output, flags, &op->step.params.y);
  op->base.kernel_name = op->step.kernel->name;
  return lutra_status_success;
}

enum lutra_status lutra_reshape_grouped(struct lutra_reshape* next, const struct lutra_shape* shape,
                                        struct lutra_grouping grouping, lutra_run_fn* run) {
  struct lutra_grouped* op = (struct lutra_grouped*)next->op;
  LUTRA_RETURN_IF_ERROR(measure_packed(next, lutra_grouped_input, op->input_datatype, shape));
  LUTRA_RETURN_IF_ERROR(measure_packed(next, lutra_grouped_output, op->output_datatype, shape));
  op->grouping = grouping;
  op->grouping.elements = count_elements(shape, 0, shape->rank);
  lutra_commit_reshape(next, shape, run);
  return lutra_status_success;
}
