#include "src/operators/unary/composed.h"

#include "src/engine/convert_kernel.h"
#include "src/operators/elementwise/unary_kernel.h"

const struct lutra_kernel* lutra_find_composed(const struct lutra_target* target,
                                               const struct lutra_unary* unary) {
  const enum lutra_datatype input = unary->input_datatype, output = unary->output_datatype;
  if (unary->type != lutra_unary_convert &&
      (!is_in_set(input, lutra_floats | DATATYPE(qint16)) || output != input ||
       unary_kernel(target, unary->type, lutra_datatype_fp32) == NULL))
    return NULL;
  return find_convert_kernel(target->features,
                             (struct lutra_kernel_key){.operation = lutra_convert_composed,
                                                       .a = bits_of_size(bytes_of(input, 1)),
                                                       .y = bits_of_size(bytes_of(output, 1))});
}

// The convert to or from fp32. NULL if both datatypes are fp32.
static const struct lutra_kernel* find_part(const struct lutra_target* target,
                                            enum lutra_datatype input, enum lutra_datatype output,
                                            const struct lutra_quantization_params* quantization,
                                            enum lutra_rounding rounding) {
  const bool scales_float =
      (is_small_float(input) || is_small_float(output)) && quantization->scale != 1;
  const struct lutra_kernel* own =
      convert_kernel(target, input, output, is_quantized(output) ? (int)rounding : 0);
  return own != NULL && !scales_float ? own
                                      : scaled_kernel(target, lutra_convert_scaled, input, output);
}

void lutra_compose(struct lutra_step* step, const struct lutra_target* target,
                   const struct lutra_unary* unary, const float parameters[2]) {
  struct lutra_kernel_params* params = &step->params;
  const enum lutra_rounding rounding = framework_rounding(arithmetic_flag(unary->flags));
  const struct lutra_kernel* widen =
      find_part(target, unpacked(unary->input_datatype), lutra_datatype_fp32, &params->a, rounding);
  const struct lutra_kernel* narrow = find_part(
      target, lutra_datatype_fp32, unpacked(unary->output_datatype), &params->y, rounding);
  apply_no_saturation(unary->output_datatype, unary->flags, &params->y);
  params->composed.widen = widen;
  params->composed.narrow = narrow;
  if (unary->type != lutra_unary_convert) {
    const enum lutra_datatype fp32 = lutra_datatype_fp32;
    const struct lutra_kernel* own = find_unary_kernel(
        target->features,
        (struct lutra_kernel_key){unary->type, unary->input_datatype, .a = fp32, .y = fp32});
    params->composed.operate = own != NULL ? own : unary_kernel(target, unary->type, fp32);
    memcpy(params->composed.arguments, parameters, sizeof params->composed.arguments);
    return;
  }
  params->composed.operate = NULL;
  params->composed.arguments[0] = params->composed.arguments[1] = rounding;
  const struct lutra_kernel* only = widen == NULL ? narrow : narrow == NULL ? widen : NULL;
  if (only == NULL && is_small_float(unary->input_datatype) && params->a.scale == 1)
    only = convert_kernel(target, unary->input_datatype, unary->output_datatype, 0);
  if (only != NULL && count_inputs(only) == 1) step->kernel = only;
}
