#include "src/operators/unary/unary_step.h"

#include <float.h>
#include <math.h>

#include "src/core/checks.h"
#include "src/engine/tile.h"
#include "src/operators/elementwise/convert_flags.h"
#include "src/operators/elementwise/framework.h"
#include "src/operators/elementwise/lookup.h"
#include "src/operators/elementwise/unary_kernel.h"
#include "src/operators/unary/composed.h"
#include "src/operators/unary/table.h"
#include "src/platform/float_env.h"

enum { input_types = lutra_convertible_types | DATATYPE(fp64) };

const char* lutra_unary_operator_name(enum lutra_unary_operator type) {
  const struct lutra_unary_descriptor* descriptor = lutra_describe_unary(type);
  return descriptor == NULL ? "unknown" : descriptor->name;
}

static enum lutra_status read_parameters(const union lutra_unary_params* params,
                                         struct lutra_real_function* function) {
  const enum lutra_parameters kind = function->descriptor->parameters;
  if (kind == lutra_parameters_none) return lutra_status_success;
  if (params == NULL)
    return LUTRA_FAIL(invalid_parameter, "params is NULL; %s needs it", function->descriptor->name);
  float* values = function->parameters;
  if (kind == lutra_parameters_bounds) {
    values[0] = params->clamp.min;
    values[1] = params->clamp.max;
    if (values[0] <= values[1]) return lutra_status_success;
    return LUTRA_FAIL(invalid_parameter,
                      "params->clamp.min is %g and max is %g; they must be numbers with min <= max",
                      values[0], values[1]);
  }
  const bool is_alpha = kind == lutra_parameters_alpha;
  values[0] = is_alpha ? params->elu.alpha : params->leaky_relu.negative_slope;
  if (isfinite(values[0])) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter, "params->%s is %g; it must be finite",
                    is_alpha ? "elu.alpha" : "leaky_relu.negative_slope", values[0]);
}

static uint32_t arithmetic_of(const struct lutra_unary* unary) {
  return unary->type == lutra_unary_convert ? arithmetic_flag(unary->flags) : unary->flags;
}

static const struct lutra_kernel* find_convert(const struct lutra_target* target,
                                               const struct lutra_unary* unary) {
  const enum lutra_datatype input = unpacked(unary->input_datatype),
                            output = unpacked(unary->output_datatype);
  if (size_of(input) == 1 && size_of(output) == 1) return table_kernel(target, lutra_table_lut);
  if (input == output) return sized_tile_kernel(target, lutra_tile_copy, size_of(input));
  int variant = 0;
  if (is_float(input) && is_quantized(output)) variant = framework_rounding(arithmetic_of(unary));
  if (is_float(input) && is_integer(output) && unary->flags & LUTRA_FLAG_TRUNCATE)
    variant = lutra_rounding_toward_zero;
  return convert_kernel(target, input, output, variant);
}

// NULL if the operator does not take these datatypes. From 8-bit codes to 8-bit codes this is the
// table lookup, which choose_for_codes may replace by something faster.
static const struct lutra_kernel* find_kernel(const struct lutra_target* target,
                                              const struct lutra_unary_descriptor* descriptor,
                                              const struct lutra_unary* unary) {
  const enum lutra_datatype input = unary->input_datatype, output = unary->output_datatype;
  if (goes_through_fp32(unary)) return lutra_find_composed(target, unary);
  if (unary->type == lutra_unary_convert) return find_convert(target, unary);
  if (is_in_set(input, lutra_byte_codes) && is_in_set(output, lutra_byte_codes))
    return descriptor->real || descriptor->real_with ? table_kernel(target, lutra_table_lut) : NULL;
  if (input == output && descriptor->keeps_integers && is_integer(input))
    return sized_tile_kernel(target, lutra_tile_copy, size_of(input));
  const struct lutra_kernel* own = find_unary_kernel(
      target->features,
      (struct lutra_kernel_key){.operation = unary->type, .a = input, .y = output});
  // An ISA without vector floats still has vector converts, which take most of a 16-bit kernel's
  // time.
  const bool gains_by_composing = own != NULL && own->lanes == 1 && is_float(input) &&
                                  size_of(input) == 2 &&
                                  convert_kernel(target, input, lutra_datatype_fp32, 0)->lanes > 1;
  return own != NULL && !gains_by_composing ? own : lutra_find_composed(target, unary);
}

// The set of output datatypes that the operator supports for that input.
static uint32_t find_outputs(const struct lutra_target* target, enum lutra_unary_operator type,
                             enum lutra_datatype input) {
  uint32_t outputs = 0;
  for (int output = 0; is_in_set(input, input_types) && output < lutra_public_datatype_limit;
       output++) {
    const struct lutra_unary unary = {
        .type = type, .input_datatype = input, .output_datatype = output};
    if (is_in_set(output, lutra_convertible_types) &&
        find_kernel(target, lutra_describe_unary(type), &unary))
      outputs |= 1u << output;
  }
  return outputs;
}

__attribute__((cold)) static enum lutra_status refuse_datatypes(const struct lutra_target* target,
                                                                const struct lutra_unary* unary) {
  const uint32_t outputs = find_outputs(target, unary->type, unary->input_datatype);
  uint32_t inputs = 0;
  for (int input = 0; input < lutra_public_datatype_limit; input++)
    inputs |= (uint32_t)(find_outputs(target, unary->type, input) != 0) << input;
  return LUTRA_FAIL(unsupported_parameter, "%s does not take %s to %s; %s %s",
                    lutra_unary_operator_name(unary->type),
                    lutra_datatype_name(unary->input_datatype),
                    lutra_datatype_name(unary->output_datatype),
                    outputs == 0 ? "it takes" : "for that input it gives",
                    lutra_list_datatypes(outputs == 0 ? inputs : outputs).text);
}

static enum lutra_status check_flags(const struct lutra_unary* unary) {
  const enum lutra_datatype input = unary->input_datatype, output = unary->output_datatype;
  if (unary->type == lutra_unary_convert)
    return lutra_check_convert_flags(input, output, unary->flags);
  if (!is_quantized(input) || (unary->flags == LUTRA_FLAG_ARITHMETIC_TFLITE &&
                               unary->type == lutra_unary_leaky_relu && bits_of(input) == 8))
    return lutra_status_success;
  return LUTRA_FAIL(
      unsupported_parameter,
      "flags asks for %s arithmetic, which %s from %s to %s does not have; of the "
      "unary operators, only quantize, dequantize, requantize and TFLite's 8-bit leaky_relu do",
      lutra_framework_name(unary->flags), lutra_unary_operator_name(unary->type),
      lutra_datatype_name(input), lutra_datatype_name(output));
}

// Gives a float or integer kernel the operator's parameters.
static void set_parameters(struct lutra_step* step, const struct lutra_target* target,
                           const struct lutra_real_function* function) {
  const enum lutra_datatype datatype = step->kernel->key.a;
  if (step->kernel->reads == lutra_reads_factor) step->params.factor = function->parameters[0];
  if (step->kernel->reads != lutra_reads_clamp) return;
  // Rounding is monotonic, so clamping to the rounded bounds gives the rounded result.
  const struct lutra_kernel* convert = convert_kernel(target, lutra_datatype_fp32, datatype, 0);
  if (convert == NULL) {
    memcpy(&step->params.clamp, function->parameters, sizeof function->parameters);
  } else {
    map_dense(convert, 2, function->parameters, &step->params.clamp, &lutra_no_params);
  }
}

static struct lutra_code_map code_map_of(const struct lutra_step* step,
                                         const struct lutra_target* target,
                                         const struct lutra_unary* unary) {
  return (struct lutra_code_map){target, unpacked(unary->input_datatype),
                                 unpacked(unary->output_datatype), step->params.a, step->params.y};
}

static void choose_for_codes(struct lutra_step* step, const struct lutra_target* target,
                             const struct lutra_unary* unary,
                             const struct lutra_real_function* function, size_t expected_elements) {
  const struct lutra_code_map map = code_map_of(step, target, unary);
  const bool is_convert = unary->type == lutra_unary_convert;
  const bool is_linear = is_convert || unary->type == lutra_unary_clamp;
  if (is_linear && unary->flags == 0 && lutra_try_clamp_step(step, &map, function)) return;
  if ((is_convert || unary->type == lutra_unary_leaky_relu) && unary->flags == 0 &&
      lutra_try_direct_step(step, &map, is_convert ? 1 : function->parameters[0],
                            expected_elements))
    return;
  if (is_convert && unary->flags != 0) {
    lutra_tabulate_framework_requantize(step->params.table, &map, unary->flags);
  } else if (is_convert) {
    lutra_tabulate(step->params.table, &map, function, NULL);
  } else if (unary->flags == 0 ||
             !lutra_tabulate_tflite_leaky_relu(step->params.table, &map, function->parameters[0])) {
    struct lutra_step estimate;
    estimate.kernel = unary_kernel(target, unary->type, lutra_datatype_fp32);
    set_parameters(&estimate, target, function);
    lutra_tabulate(step->params.table, &map, function, &estimate);
  }
  if (is_linear) lutra_try_affine_step(step, &map, 1, expected_elements);
  if (unary->type == lutra_unary_leaky_relu)
    lutra_try_affine_step(step, &map, function->parameters[0], expected_elements);
}

// Not inlined, so that its arithmetic stays within the default floating-point environment.
__attribute__((noinline)) static enum lutra_status fill_in_params(
    struct lutra_step* step, const struct lutra_target* target,
    const struct lutra_unary_descriptor* descriptor, const struct lutra_unary* unary,
    size_t expected_elements) {
  const enum lutra_datatype input = unary->input_datatype, output = unary->output_datatype;
  struct lutra_real_function function = {.descriptor = descriptor};
  LUTRA_RETURN_IF_ERROR(read_parameters(unary->params, &function));
  LUTRA_RETURN_IF_ERROR(lutra_check_quantization("input_quantization", input,
                                                 unary->input_quantization, &step->params.a));
  LUTRA_RETURN_IF_ERROR(lutra_check_quantization("output_quantization", output,
                                                 unary->output_quantization, &step->params.y));
  if (step->kernel->reads == lutra_reads_composed) {
    lutra_compose(step, target, unary, function.parameters);
  } else if (is_quantized(input) && is_quantized(output)) {
    choose_for_codes(step, target, unary, &function, expected_elements);
  } else if (step->kernel->reads == lutra_reads_table) {
    const struct lutra_code_map map = code_map_of(step, target, unary);
    lutra_tabulate_with_bool(step->params.table, &map);
  } else {
    set_parameters(step, target, &function);
  }
  return lutra_status_success;
}

// A positive, normal scale can be checked without raising a floating-point exception flag.
static bool has_normal_scale(enum lutra_datatype datatype,
                             const struct lutra_quantization_params* quantization) {
  return !takes_scale(datatype) ||
         (quantization != NULL && float_bits(quantization->scale) - float_bits(FLT_MIN) <=
                                      float_bits(FLT_MAX) - float_bits(FLT_MIN));
}

enum lutra_status lutra_make_unary_step(struct lutra_step* step, const struct lutra_target* target,
                                        const struct lutra_unary* unary, size_t expected_elements) {
  const enum lutra_datatype input = unary->input_datatype, output = unary->output_datatype;
  const struct lutra_unary_descriptor* descriptor = lutra_describe_unary(unary->type);
  if (descriptor == NULL)
    return LUTRA_FAIL(invalid_parameter, "type is %d, which is no lutra_unary_operator",
                      (int)unary->type);
  LUTRA_RETURN_IF_ERROR(lutra_check_arithmetic_flags(arithmetic_of(unary)));
  LUTRA_RETURN_IF_ERROR(check_datatype("input_datatype", input, input_types));
  LUTRA_RETURN_IF_ERROR(check_datatype("output_datatype", output, lutra_convertible_types));
  step->kernel = find_kernel(target, descriptor, unary);
  if (step->kernel == NULL) return refuse_datatypes(target, unary);
  if (unary->flags != 0) LUTRA_RETURN_IF_ERROR(check_flags(unary));
  if (descriptor->parameters == lutra_parameters_none) {
    if (step->kernel->reads == lutra_reads_nothing && !is_quantized(input) && !is_quantized(output))
      return lutra_status_success;
    // Fast path: without a table there is no arithmetic to do here, and switching the
    // floating-point environment would take a tenth of a short eager quantize.
    if (step->kernel->reads != lutra_reads_table &&
        has_normal_scale(input, unary->input_quantization) &&
        has_normal_scale(output, unary->output_quantization))
      return fill_in_params(step, target, descriptor, unary, expected_elements);
  }
  const struct lutra_float_env saved = enter_default_float_env();
  const enum lutra_status status =
      fill_in_params(step, target, descriptor, unary, expected_elements);
  leave_default_float_env(saved);
  return status;
}

enum lutra_datatype lutra_default_unary_output(enum lutra_unary_operator type,
                                               enum lutra_datatype input) {
  const struct lutra_unary_descriptor* descriptor = lutra_describe_unary(type);
  return descriptor != NULL && descriptor->gives_bool ? lutra_datatype_bool : input;
}
