#include "src/framework.h"

#include <limits.h>
#include <math.h>

#include "src/datatype.h"
#include "src/dispatch.h"

// A positive ratio as significand * 2^(exponent - 31), with the significand in [2^30, 2^31).
struct fixed_point {
  int64_t significand;
  int exponent;
};

// The frameworks halve a significand that rounds up to 2^31. No ratio of two floats comes that
// close.
static struct fixed_point to_fixed_point(double ratio) {
  struct fixed_point fixed;
  fixed.significand = llround(frexp(ratio, &fixed.exponent) * 0x1p31);
  return fixed;
}

static int64_t shift_ties_up(int64_t x, int shift) {
  return (x + (INT64_C(1) << shift >> 1)) >> shift;
}

static int64_t shift_ties_away(int64_t x, int shift) {
  return x < 0 ? -shift_ties_up(-x, shift) : shift_ties_up(x, shift);
}

// x has at most 9 bits, so the limits on the exponent change nothing that survives saturation.
static int64_t requantize_steps(int32_t x, struct fixed_point ratio, uint32_t flag) {
  if (ratio.exponent < -31) return 0;
  const int exponent = ratio.exponent < 16 ? ratio.exponent : 16;
  const int64_t product = x * ratio.significand;
  if (flag == LUTRA_FLAG_ARITHMETIC_TVM || exponent >= 0)
    return shift_ties_up(product, 31 - exponent);
  return shift_ties_away(shift_ties_up(product, 31), -exponent);
}

static void tabulate_in_integers(uint8_t table[256], const struct lutra_recoding* recoding,
                                 uint32_t flag) {
  const struct lutra_quantization_params* output = &recoding->output;
  const struct fixed_point ratio = to_fixed_point((double)recoding->input.scale / output->scale);
  for (int byte = 0; byte < 256; byte++) {
    const int32_t steps =
        code_of_byte((uint8_t)byte, recoding->input_datatype) - recoding->input.zero_point;
    const int64_t code = requantize_steps(steps, ratio, flag) + output->zero_point;
    const int64_t raised = code < output->quant_min ? output->quant_min : code;
    table[byte] = (uint8_t)(raised > output->quant_max ? output->quant_max : raised);
  }
}

static void tabulate_in_floats(uint8_t table[256], const struct lutra_recoding* recoding,
                               uint32_t flag) {
  float reals[256];
  struct lutra_step step;
  step.params.a = recoding->input;
  step.params.y = recoding->output;
  step.kernel = &best_kernels()->convert[recoding->input_datatype][lutra_datatype_fp32];
  run_step(&step, 256, lutra_every_byte, NULL, reals);
  step.kernel =
      &best_kernels()
           ->quantize[framework_rounding(flag)][lutra_datatype_fp32][recoding->output_datatype];
  run_step(&step, 256, reals, NULL, table);
}

void lutra_tabulate_framework_requantize(uint8_t table[256], const struct lutra_recoding* recoding,
                                         uint32_t flag) {
  if (flag == LUTRA_FLAG_ARITHMETIC_TVM || flag == LUTRA_FLAG_ARITHMETIC_TFLITE) {
    tabulate_in_integers(table, recoding, flag);
  } else {
    tabulate_in_floats(table, recoding, flag);
  }
}

// From this exponent on, any product of steps but 0 saturates.
enum { saturating_exponent = 12 };

static int at_most(int x, int limit) { return x < limit ? x : limit; }

// The left shift is as much as the operand has room for. The rounding then needs one bit below it.
static bool fit_tvm_ratio(double ratio, int left_shift, int most_exponent,
                          struct lutra_rescale* rescale) {
  const struct fixed_point fixed = to_fixed_point(ratio);
  const int right_shift = left_shift - 1 - at_most(fixed.exponent, most_exponent);
  *rescale =
      (struct lutra_rescale){(int32_t)fixed.significand, left_shift, at_most(right_shift, 31)};
  return right_shift >= 1 && fixed.exponent >= -32;
}

bool lutra_fit_tvm(struct lutra_kernel_params* params, enum lutra_binary_operator type) {
  const double y_scale = params->y.scale;
  if (type == lutra_binary_multiply) {
    const float scale = params->a.scale * params->b.scale;
    return isnormal(scale) &&
           fit_tvm_ratio(scale / y_scale, 14, saturating_exponent, &params->rescale.y);
  }
  return fit_tvm_ratio(params->a.scale / y_scale, 22, INT_MAX, &params->rescale.a) &&
         fit_tvm_ratio(params->b.scale / y_scale, 22, INT_MAX, &params->rescale.b);
}

// The kernel's product drops 32 bits where TFLite's drops 31, and keeps one more to round with.
static struct lutra_rescale tflite_rescale(double ratio, int left_shift) {
  const struct fixed_point fixed = to_fixed_point(ratio);
  if (fixed.exponent < -31) return (struct lutra_rescale){0, 0, 0};
  const int up = fixed.exponent > 0 ? at_most(fixed.exponent, saturating_exponent) : 0;
  return (struct lutra_rescale){(int32_t)fixed.significand, left_shift + up + 2,
                                fixed.exponent < 0 ? -fixed.exponent : 0};
}

bool lutra_fit_tflite(struct lutra_kernel_params* params, enum lutra_binary_operator type) {
  const float a_scale = params->a.scale, b_scale = params->b.scale;
  if (type == lutra_binary_multiply) {
    const float scale = a_scale * b_scale, ratio = scale / params->y.scale;
    if (!isnormal(scale) || !isnormal(ratio)) return false;
    params->rescale.y = tflite_rescale(ratio, 0);
    return true;
  }
  const double common_scale = 2.0 * (a_scale > b_scale ? a_scale : b_scale);
  const double ratio = common_scale / (0x1p20 * params->y.scale);
  params->rescale.a = tflite_rescale(a_scale / common_scale, 20);
  params->rescale.b = tflite_rescale(b_scale / common_scale, 20);
  params->rescale.y = tflite_rescale(ratio, 0);
  return ratio < 1;
}
