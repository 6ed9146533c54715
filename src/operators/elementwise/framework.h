// What the quantized arithmetics of TVM, ExecuTorch, TFLite and ONNX are built from.
// docs/numerics.md has the formulas.
#pragma once

#include <math.h>

#include "microkernels/loops/map_kernel.h"

// How quantize rounds under a checked flag, or under none.
static inline enum lutra_rounding framework_rounding(uint32_t flag) {
  if (flag == 0 || flag == LUTRA_FLAG_ARITHMETIC_EXECUTORCH) return lutra_rounding_reciprocal;
  return flag == LUTRA_FLAG_ARITHMETIC_ONNX ? lutra_rounding_quotient
                                            : lutra_rounding_quotient_away;
}

// Whether the framework goes from codes to codes without floats.
static inline bool computes_in_integers(uint32_t flag) {
  return flag == LUTRA_FLAG_ARITHMETIC_TVM || flag == LUTRA_FLAG_ARITHMETIC_TFLITE;
}

// A positive ratio as significand * 2^(exponent - 31), with the significand in [2^30, 2^31).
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
