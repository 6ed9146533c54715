// What the quantized arithmetics of TVM, ExecuTorch, TFLite and ONNX are built from.
// docs/numerics.md has the formulas.
#pragma once

#include <math.h>

#include "microkernels/loops/map_kernel.h"

// How quantize rounds under a checked flag, or under none.
static inline enum lutra_rounding framework_rounding(uint32_t flag) {
  if (flag == LUTRA_FLAG_ARITHMETIC_ONNX) return lutra_rounding_quotient;
  if (flag == LUTRA_FLAG_ARITHMETIC_TFLITE) return lutra_rounding_quotient_away;
  return flag == LUTRA_FLAG_ARITHMETIC_TVM ? lutra_rounding_reciprocal_away
                                           : lutra_rounding_reciprocal;
}

// TVM multiplies by the reciprocal only where there is one scale for the whole tensor.
static inline enum lutra_rounding per_channel_rounding(uint32_t flag) {
  return flag == LUTRA_FLAG_ARITHMETIC_TVM ? lutra_rounding_quotient_away
                                           : framework_rounding(flag);
}

// Whether the framework goes from codes to codes without floats.
static inline bool computes_in_integers(uint32_t flag) {
  return flag == LUTRA_FLAG_ARITHMETIC_TVM || flag == LUTRA_FLAG_ARITHMETIC_TFLITE;
}

// A ratio as significand * 2^(exponent - 31). The significand is 0, or from 2^30 to 2^31 in size.
struct fixed_point {
  int64_t significand;
  int exponent;
};

// The frameworks halve a significand that rounds up to 2^31. No ratio of two floats comes that
// close.
static inline struct fixed_point to_fixed_point(double ratio) {
  struct fixed_point fixed;
  fixed.significand = llround(frexp(ratio, &fixed.exponent) * 0x1p31);
  return fixed;
}
