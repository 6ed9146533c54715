#include "src/unary_step.h"

#include <math.h>

#include "src/checks.h"
#include "src/datatype.h"
#include "src/dispatch.h"
#include "src/framework.h"
#include "src/table.h"

static enum lutra_status check_finite(const char* name, float value) {
  if (isfinite(value)) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter, "params->%s is %g; it must be finite", name, value);
}

static enum lutra_status check_params(enum lutra_unary_operator type,
                                      const union lutra_unary_params* params) {
  if (type != lutra_unary_clamp && type != lutra_unary_elu && type != lutra_unary_leaky_relu) {
    return lutra_status_success;
  }
  if (params == NULL) {
    return LUTRA_FAIL(invalid_parameter, "params is NULL; %s needs it",
                      lutra_unary_operator_name(type));
  }
  if (type == lutra_unary_elu) return check_finite("elu.alpha", params->elu.alpha);
  if (type == lutra_unary_leaky_relu) {
    return check_finite("leaky_relu.negative_slope", params->leaky_relu.negative_slope);
  }
  if (params->clamp.min <= params->clamp.max) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "params->clamp.min is %g and max is %g; they must be numbers with min <= max",
                    params->clamp.min, params->clamp.max);
}

static bool changes_nothing(enum lutra_unary_operator type, enum lutra_datatype datatype) {
  return type == lutra_unary_convert ||
         (datatype == lutra_datatype_int32 &&
          (type == lutra_unary_bankers_rounding || type == lutra_unary_ceiling ||
           type == lutra_unary_floor));
}

// For an operator from a datatype that is not quantized to itself.
static const struct lutra_kernel* plain_kernel(enum lutra_unary_operator type,
                                               enum lutra_datatype datatype) {
  return changes_nothing(type, datatype) ? copy_kernel(size_of(datatype))
                                         : &best_kernels()->unary[type][datatype];
}

static enum lutra_status check_datatypes(const struct lutra_unary* unary) {
  const enum lutra_datatype input = unary->input_datatype, output = unary->output_datatype;
  LUTRA_RETURN_IF_ERROR(check_element_type("input_datatype", input));
  LUTRA_RETURN_IF_ERROR(check_element_type("output_datatype", output));
  if (unary->type == lutra_unary_convert) return lutra_status_success;
  const bool takes_reals = plain_kernel(unary->type, lutra_datatype_fp32)->name != NULL;
  const bool takes_int32 = plain_kernel(unary->type, lutra_datatype_int32)->name != NULL;
  if (is_quantized(input) && is_quantized(output)
          ? takes_reals
          : input == output && plain_kernel(unary->type, input)->name != NULL) {
    return lutra_status_success;
  }
  return LUTRA_FAIL(
      unsupported_parameter, "%s does not take %s to %s; it takes %s%s%s",
      lutra_unary_operator_name(unary->type), lutra_datatype_name(input),
      lutra_datatype_name(output), takes_int32 ? "int32 to int32" : "",
      takes_int32 && takes_reals ? ", " : "",
      takes_reals ? "fp32, fp16 or bf16 to itself, and qint8 or quint8 to either" : "");
}

static enum lutra_status check_framework(const struct lutra_unary* unary) {
  const enum lutra_datatype input = unary->input_datatype, output = unary->output_datatype;
  if (unary->flags == 0 || !(is_quantized(input) || is_quantized(output)) ||
      (unary->type == lutra_unary_convert && input != lutra_datatype_int32 &&
       output != lutra_datatype_int32)) {
    return lutra_status_success;
  }
  return LUTRA_FAIL(unsupported_parameter,
                    "flags asks for %s arithmetic, which %s from %s to %s does not have; of the "
                    "unary operators, only quantize, dequantize and requantize do",
                    lutra_framework_name(unary->flags), lutra_unary_operator_name(unary->type),
                    lutra_datatype_name(input), lutra_datatype_name(output));
}

// The step for an operator whose datatype is not quantized.
static void choose_plain(struct lutra_step* step, const struct lutra_unary* unary,
                         enum lutra_datatype datatype) {
  const union lutra_unary_params* params = unary->params;
  step->kernel = plain_kernel(unary->type, datatype);
  if (unary->type == lutra_unary_elu) step->params.factor = params->elu.alpha;
  if (unary->type == lutra_unary_leaky_relu)
    step->params.factor = params->leaky_relu.negative_slope;
  if (unary->type == lutra_unary_clamp) {
    // Rounding keeps order, so rounding the bounds is rounding the result.
    const float bounds[] = {params->clamp.min, params->clamp.max};
    convert_kernel(lutra_datatype_fp32, datatype)
        ->elementwise(2, bounds, NULL, &step->params.clamp, &lutra_no_params, &lutra_one_row);
  }
}

static void choose_for_codes(struct lutra_step* step, const struct lutra_unary* unary,
                             size_t expected_elements) {
  const struct lutra_recoding recoding = {unary->input_datatype, unary->output_datatype,
                                          step->params.a, step->params.y};
  const bool is_convert = unary->type == lutra_unary_convert;
  const bool is_linear = is_convert || unary->type == lutra_unary_clamp;
  if (is_linear && unary->flags == 0 && lutra_try_clamp_step(step, &recoding, unary)) return;
  step->kernel = &best_kernels()->lut;
  if (unary->flags != 0) {
    lutra_tabulate_framework_requantize(step->params.table, &recoding, unary->flags);
  } else {
    struct lutra_step estimate;
    if (!is_convert) choose_plain(&estimate, unary, lutra_datatype_fp32);
    lutra_tabulate(step->params.table, &recoding, unary, is_convert ? NULL : &estimate);
  }
  if (is_linear) lutra_try_affine_step(step, &recoding, 1, expected_elements);
  if (unary->type == lutra_unary_leaky_relu)
    lutra_try_affine_step(step, &recoding, unary->params->leaky_relu.negative_slope,
                          expected_elements);
}

enum lutra_status lutra_make_unary_step(struct lutra_step* step, const struct lutra_unary* unary,
                                        size_t expected_elements) {
  const enum lutra_datatype input = unary->input_datatype, output = unary->output_datatype;
  if ((uint32_t)unary->type >= lutra_unary_operators) {
    return LUTRA_FAIL(invalid_parameter, "type is %d; a lutra_unary_operator is from 0 to %d",
                      (int)unary->type, lutra_unary_operators - 1);
  }
  LUTRA_RETURN_IF_ERROR(lutra_check_arithmetic_flags(unary->flags));
  LUTRA_RETURN_IF_ERROR(check_datatypes(unary));
  LUTRA_RETURN_IF_ERROR(check_params(unary->type, unary->params));
  LUTRA_RETURN_IF_ERROR(lutra_check_quantization("input_quantization", input,
                                                 unary->input_quantization, &step->params.a));
  LUTRA_RETURN_IF_ERROR(lutra_check_quantization("output_quantization", output,
                                                 unary->output_quantization, &step->params.y));
  LUTRA_RETURN_IF_ERROR(check_framework(unary));

  if (is_quantized(input) && is_quantized(output)) {
    choose_for_codes(step, unary, expected_elements);
  } else if (input == output) {
    choose_plain(step, unary, input);
  } else if (is_quantized(output) && input != lutra_datatype_int32) {
    step->kernel = &best_kernels()->quantize[framework_rounding(unary->flags)][input][output];
  } else {
    step->kernel = &best_kernels()->convert[input][output];
  }
  return lutra_status_success;
}
