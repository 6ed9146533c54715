#include "src/operators/binary/binary_step.h"

#include <math.h>

#include "microkernels/binary/registry.h"
#include "src/core/checks.h"
#include "src/operators/binary/rescale.h"
#include "src/operators/elementwise/framework.h"
#include "src/platform/float_env.h"

static const struct lutra_kernel* find_kernel(const struct lutra_target* target, int operation,
                                              enum lutra_method method, enum lutra_datatype type) {
  return find_binary_kernel(
      target->isa, (struct lutra_kernel_key){
                       .operation = operation, .variant = method, .a = type, .b = type, .y = type});
}

static bool are_alike(const struct lutra_quantization_params* a,
                      const struct lutra_quantization_params* b) {
  return a->scale == b->scale && a->zero_point == b->zero_point;
}

// With at least 19 bits of fraction, the weights and the bias are off by 0.0007 of a step at most.
static bool fit_weights(struct lutra_kernel_params* params) {
  const double a_ratio = (double)params->a.scale / params->y.scale;
  const double b_ratio = (double)params->b.scale / params->y.scale;
  for (int32_t shift = 21; shift >= 19; shift--) {
    const double one = 1 << shift;
    if (a_ratio * one > lutra_most_weight || b_ratio * one > lutra_most_weight) continue;
    params->linear.weights[0] = (int32_t)(a_ratio * one + 0.5);
    params->linear.weights[1] = (int32_t)(b_ratio * one + 0.5);
    params->linear.shift = shift;
    return true;
  }
  return false;
}

// The kernel sees signed codes, and subtracts by complementing b.
static void fit_bias(struct lutra_kernel_params* params, const struct lutra_binary* binary) {
  const int32_t middle = lowest_code(binary->datatype) + 128;
  const int32_t a_zero = params->a.zero_point - middle, b_zero = params->b.zero_point - middle;
  const int32_t bias =
      (1 << (params->linear.shift - 1)) - a_zero * params->linear.weights[0] -
      (binary->type == lutra_binary_subtract ? ~b_zero : b_zero) * params->linear.weights[1];
  params->linear.bias = (bias + 64) & ~127;
}

static bool is_moderate(float scale) { return scale >= 0x1p-40f && scale <= 0x1p40f; }

// Whether nothing overflows or underflows in the fp32 kernels, which then stay within 0.001 of a
// step.
static bool suits_fp32(const struct lutra_kernel_params* params) {
  return is_moderate(params->a.scale) && is_moderate(params->b.scale) &&
         is_moderate(params->y.scale);
}

static bool try_method(struct lutra_step* step, const struct lutra_target* target,
                       const struct lutra_binary* binary, enum lutra_method method) {
  step->kernel = find_kernel(target, binary->type, method, binary->datatype);
  return step->kernel != NULL;
}

static bool fit_fixed_point(struct lutra_step* step, const struct lutra_binary* binary) {
  struct lutra_kernel_params* params = &step->params;
  if (step->kernel->reads == lutra_reads_product_factor) {
    // Beyond these limits every product rounds to 0, or saturates.
    const double factor = (double)params->a.scale * params->b.scale / params->y.scale;
    params->product_factor = factor < 0x1p-30  ? 0x1p-30f
                             : factor > 0x1p10 ? 0x1p10f
                                               : (float)factor;
    return true;
  }
  if (!fit_weights(params)) return false;
  fit_bias(params, binary);
  return true;
}

// The first method that the operator has a kernel for, and that suits the scales.
static void choose_default(struct lutra_step* step, const struct lutra_target* target,
                           const struct lutra_binary* binary) {
  struct lutra_kernel_params* params = &step->params;
  if (are_alike(&params->a, &params->y) && are_alike(&params->b, &params->y) &&
      try_method(step, target, binary, lutra_method_alike))
    return;
  if (try_method(step, target, binary, lutra_method_fixed_point) && fit_fixed_point(step, binary))
    return;
  if (suits_fp32(params)) {
    params->rounding = lutra_rounding_reciprocal;
    // An operator has an accurate kernel only if the plain one would not do.
    if (!try_method(step, target, binary, lutra_method_accurate))
      try_method(step, target, binary, lutra_method_float);
    return;
  }
  const struct lutra_binary_descriptor* descriptor = lutra_describe_binary(binary->type);
  params->real.function = descriptor->real;
  params->real.jumps = descriptor->jumps;
  step->kernel = find_kernel(target, lutra_binary_any, lutra_method_double, binary->datatype);
}

static enum lutra_status choose_in_integers(struct lutra_step* step,
                                            const struct lutra_target* target,
                                            const struct lutra_binary* binary) {
  const bool is_tvm = binary->flags == LUTRA_FLAG_ARITHMETIC_TVM;
  if (!try_method(step, target, binary, is_tvm ? lutra_method_tvm : lutra_method_tflite)) {
    return LUTRA_FAIL(
        unsupported_parameter,
        "flags asks for %s arithmetic, which has add, subtract and multiply but not %s",
        lutra_framework_name(binary->flags), lutra_binary_operator_name(binary->type));
  }
  if (!(is_tvm ? lutra_fit_tvm : lutra_fit_tflite)(&step->params, binary->type))
    choose_default(step, target, binary);
  return lutra_status_success;
}

// The step has the float method's kernel. This is not inlined, so that its arithmetic stays within
// the default floating-point environment.
__attribute__((noinline)) static enum lutra_status choose_for_codes(
    struct lutra_step* step, const struct lutra_target* target, const struct lutra_binary* binary) {
  const enum lutra_datatype datatype = binary->datatype;
  LUTRA_RETURN_IF_ERROR(lutra_check_quantization("a_quantization", datatype, binary->a_quantization,
                                                 &step->params.a));
  LUTRA_RETURN_IF_ERROR(lutra_check_quantization("b_quantization", datatype, binary->b_quantization,
                                                 &step->params.b));
  LUTRA_RETURN_IF_ERROR(lutra_check_quantization("output_quantization", datatype,
                                                 binary->output_quantization, &step->params.y));
  if (computes_in_integers(binary->flags)) return choose_in_integers(step, target, binary);
  if (binary->flags == 0) {
    choose_default(step, target, binary);
  } else {
    step->params.rounding = framework_rounding(binary->flags);
  }
  return lutra_status_success;
}

// The one that an operator has for any datatype that it takes.
static const struct lutra_kernel* general_kernel(const struct lutra_target* target,
                                                 enum lutra_binary_operator type,
                                                 enum lutra_datatype datatype) {
  return find_kernel(target, type, is_quantized(datatype) ? lutra_method_float : lutra_method_plain,
                     datatype);
}

__attribute__((cold)) static enum lutra_status refuse_datatype(const struct lutra_target* target,
                                                               const struct lutra_binary* binary) {
  uint32_t taken = 0;
  for (int type = 0; type < lutra_datatype_rows; type++) {
    if (general_kernel(target, binary->type, type) != NULL) taken |= 1u << type;
  }
  return LUTRA_FAIL(unsupported_parameter, "%s does not take %s; it takes %s",
                    lutra_binary_operator_name(binary->type), lutra_datatype_name(binary->datatype),
                    lutra_list_datatypes(taken).text);
}

enum lutra_status lutra_make_binary_step(struct lutra_step* step, const struct lutra_target* target,
                                         const struct lutra_binary* binary) {
  if (lutra_describe_binary(binary->type) == NULL)
    return LUTRA_FAIL(invalid_parameter, "type is %d, which is no lutra_binary_operator",
                      (int)binary->type);
  LUTRA_RETURN_IF_ERROR(lutra_check_arithmetic_flags(binary->flags));
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", binary->datatype, lutra_element_types));
  step->kernel = general_kernel(target, binary->type, binary->datatype);
  if (step->kernel == NULL) return refuse_datatype(target, binary);
  if (!is_quantized(binary->datatype)) return lutra_status_success;
  const struct lutra_float_env saved = enter_default_float_env();
  const enum lutra_status status = choose_for_codes(step, target, binary);
  leave_default_float_env(saved);
  return status;
}
