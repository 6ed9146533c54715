#include "src/operators/binary/rescale.h"

#include <limits.h>

#include "src/operators/elementwise/framework.h"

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
