#include "src/operators/binary/binary_step.h"

#include <math.h>

#include "microkernels/binary/registry.h"
#include "src/core/checks.h"
#include "src/engine/convert_kernel.h"
#include "src/operators/binary/rescale.h"
#include "src/operators/elementwise/framework.h"
#include "src/platform/float_env.h"

const char* lutra_binary_operator_name(enum lutra_binary_operator type) {
  const struct lutra_binary_descriptor* descriptor = lutra_describe_binary(type);
  return descriptor == NULL ? "unknown" : descriptor->name;
}

static const struct lutra_kernel* find_variant(const struct lutra_target* target, int operation,
                                               enum lutra_method method, enum lutra_datatype input,
                                               enum lutra_datatype output) {
  return find_binary_kernel(
      target->features,
      (struct lutra_kernel_key){
          .operation = operation, .variant = method, .a = input, .b = input, .y = output});
}

static enum lutra_datatype output_of(enum lutra_binary_operator type, enum lutra_datatype input) {
  return lutra_describe_binary(type)->gives_bool ? lutra_datatype_bool : input;
}

static const struct lutra_kernel* find_kernel(const struct lutra_target* target,
                                              enum lutra_binary_operator type,
                                              enum lutra_method method,
                                              enum lutra_datatype datatype) {
  return find_variant(target, type, method, datatype, output_of(type, datatype));
}

// The kernel that works for any scales: the datatype's own, or else one that goes through fp32.
// NULL if the operator does not take the datatype.
static const struct lutra_kernel* general_kernel(const struct lutra_target* target,
                                                 enum lutra_binary_operator type,
                                                 enum lutra_datatype datatype) {
  const struct lutra_kernel* own = find_kernel(
      target, type, is_quantized(datatype) ? lutra_method_float : lutra_method_plain, datatype);
  if (own != NULL || find_kernel(target, type, lutra_method_plain, lutra_datatype_fp32) == NULL)
    return own;
  return find_variant(target, lutra_binary_any, lutra_method_composed, datatype,
                      output_of(type, datatype));
}

// Fills in the parameters of the general kernel. `rounding` is for a quantized output.
static void prepare_general(struct lutra_step* step, const struct lutra_target* target,
                            enum lutra_binary_operator type, enum lutra_rounding rounding) {
  const struct lutra_kernel_key key = step->kernel->key;
  step->params.rounding = rounding;
  if (step->kernel->reads != lutra_reads_composed) return;
  step->params.composed.widen = convert_kernel(target, key.a, lutra_datatype_fp32, 0);
  step->params.composed.operate =
      find_kernel(target, type, lutra_method_plain, lutra_datatype_fp32);
  step->params.composed.narrow = key.y == lutra_datatype_bool
                                     ? NULL
                                     : convert_kernel(target, lutra_datatype_fp32, key.y,
                                                      is_quantized(key.y) ? (int)rounding : 0);
}

static bool have_same_quantization(const struct lutra_quantization_params* a,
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

// Beyond these limits every product rounds to 0, or saturates.
static float limited_factor(double factor) {
  return factor < 0x1p-30 ? 0x1p-30f : factor > 0x1p10 ? 0x1p10f : (float)factor;
}

static bool fit_fixed_point(struct lutra_step* step, const struct lutra_binary* binary) {
  struct lutra_kernel_params* params = &step->params;
  if (step->kernel->reads == lutra_reads_product_factor) {
    const double ratio = (double)params->a.scale / params->y.scale;
    params->product_factor[0] =
        limited_factor((double)params->a.scale * params->b.scale / params->y.scale);
    params->product_factor[1] = limited_factor(ratio);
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
  if (have_same_quantization(&params->a, &params->y) &&
      have_same_quantization(&params->b, &params->y) &&
      try_method(step, target, binary, lutra_method_alike))
    return;
  if (try_method(step, target, binary, lutra_method_fixed_point) && fit_fixed_point(step, binary))
    return;
  if (suits_fp32(params)) {
    // An operator has an accurate kernel only if the general one would not do.
    if (!try_method(step, target, binary, lutra_method_accurate))
      step->kernel = general_kernel(target, binary->type, binary->datatype);
    prepare_general(step, target, binary->type, lutra_rounding_reciprocal);
    return;
  }
  const struct lutra_binary_descriptor* descriptor = lutra_describe_binary(binary->type);
  params->real.function = descriptor->real;
  params->real.jumps = descriptor->jumps;
  step->kernel = find_variant(target, lutra_binary_any, lutra_method_double, binary->datatype,
                              binary->datatype);
}

static void choose_in_integers(struct lutra_step* step, const struct lutra_target* target,
                               const struct lutra_binary* binary) {
  const bool is_tvm = binary->flags == LUTRA_FLAG_ARITHMETIC_TVM;
  try_method(step, target, binary, is_tvm ? lutra_method_tvm : lutra_method_tflite);
  if (!(is_tvm ? lutra_fit_tvm : lutra_fit_tflite)(&step->params, binary->type))
    choose_default(step, target, binary);
}

// Codes with the same quantization compare as their real values do, unless those overflow.
static void choose_comparison(struct lutra_step* step, const struct lutra_target* target,
                              const struct lutra_binary* binary) {
  if (have_same_quantization(&step->params.a, &step->params.b) &&
      isfinite(step->params.a.scale * 255) && size_of(binary->datatype) == 1)
    try_method(step, target, binary, lutra_method_alike);
  prepare_general(step, target, binary->type, lutra_rounding_reciprocal);
}

// Replaces the step's general kernel if a better one suits the scales. `type` differs from the
// given one if the operands are swapped, as when a > b runs as b < a. This is not inlined, so that
// its arithmetic stays within the default floating-point environment.
__attribute__((noinline)) static enum lutra_status choose_for_codes(
    struct lutra_step* step, const struct lutra_target* target, const struct lutra_binary* given,
    enum lutra_binary_operator type) {
  struct lutra_binary binary = *given;
  binary.type = type;
  const bool is_mirrored = type != given->type;
  struct lutra_kernel_params* params = &step->params;
  LUTRA_RETURN_IF_ERROR(lutra_check_quantization("a_quantization", binary.datatype,
                                                 binary.a_quantization,
                                                 is_mirrored ? &params->b : &params->a));
  LUTRA_RETURN_IF_ERROR(lutra_check_quantization("b_quantization", binary.datatype,
                                                 binary.b_quantization,
                                                 is_mirrored ? &params->a : &params->b));
  LUTRA_RETURN_IF_ERROR(lutra_check_quantization("output_quantization", step->kernel->key.y,
                                                 binary.output_quantization, &params->y));
  if (computes_in_integers(binary.flags) &&
      find_kernel(target, type, lutra_method_tvm, binary.datatype) == NULL) {
    return LUTRA_FAIL(unsupported_parameter,
                      "flags asks for %s arithmetic, which has add, subtract and multiply in 8 "
                      "bits, but not %s in %s",
                      lutra_framework_name(binary.flags), lutra_binary_operator_name(given->type),
                      lutra_datatype_name(binary.datatype));
  }
  if (step->kernel->key.y == lutra_datatype_bool) {
    choose_comparison(step, target, &binary);
  } else if (computes_in_integers(binary.flags)) {
    choose_in_integers(step, target, &binary);
  } else if (binary.flags == 0 && size_of(binary.datatype) == 1) {
    choose_default(step, target, &binary);
  } else {
    prepare_general(step, target, type, framework_rounding(binary.flags));
  }
  return lutra_status_success;
}

__attribute__((cold)) static enum lutra_status refuse_datatype(const struct lutra_target* target,
                                                               const struct lutra_binary* binary,
                                                               enum lutra_binary_operator type) {
  uint32_t taken = 0;
  for (int datatype = 0; datatype < lutra_public_datatype_limit; datatype++) {
    if (general_kernel(target, type, datatype) != NULL) taken |= 1u << datatype;
  }
  return LUTRA_FAIL(unsupported_parameter, "%s does not take %s; it takes %s",
                    lutra_binary_operator_name(binary->type), lutra_datatype_name(binary->datatype),
                    lutra_list_datatypes(taken).text);
}

enum lutra_status lutra_make_binary_step(struct lutra_step* step, const struct lutra_target* target,
                                         const struct lutra_binary* binary, bool* swaps) {
  const struct lutra_binary_descriptor* descriptor = lutra_describe_binary(binary->type);
  if (descriptor == NULL)
    return LUTRA_FAIL(invalid_parameter, "type is %d, which is no lutra_binary_operator",
                      (int)binary->type);
  LUTRA_RETURN_IF_ERROR(lutra_check_arithmetic_flags(binary->flags));
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", binary->datatype, lutra_element_types));
  *swaps = descriptor->is_mirrored;
  const enum lutra_binary_operator type = *swaps ? descriptor->mirror : binary->type;
  step->kernel = general_kernel(target, type, binary->datatype);
  if (step->kernel == NULL) return refuse_datatype(target, binary, type);
  if (!is_quantized(binary->datatype)) {
    prepare_general(step, target, type, lutra_rounding_reciprocal);
    return lutra_status_success;
  }
  const struct lutra_float_env saved = enter_default_float_env();
  const enum lutra_status status = choose_for_codes(step, target, binary, type);
  leave_default_float_env(saved);
  return status;
}
