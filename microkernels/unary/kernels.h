// The unary operators' descriptors. Their kernels are map kernels, whose operation is the operator.
// Where fp16 or bf16 has arithmetic of its own, a scalar fp32 kernel has it too, with that datatype
// as its variant.
#pragma once

#include "microkernels/loops/map_kernel.h"
#include "microkernels/math/accuracy.h"

// Which member of union lutra_unary_params an operator takes.
enum lutra_parameters {
  lutra_parameters_none,
  lutra_parameters_bounds,
  lutra_parameters_alpha,
  lutra_parameters_negative_slope,
};

// An operator takes the datatypes that it has kernels for, and 8-bit codes if it has a form in
// double. One from fp32 to fp32 also takes the other floats and qint16, through fp32.
struct lutra_unary_descriptor {
  const char* name;
  enum lutra_parameters parameters;
  // The operator in double, for a finite x. One with parameters has real_with instead of real.
  double (*real)(double x);
  double (*real_with)(double x, const float* parameters);
  // It is discontinuous, so it must see a code as dequantize gives it, rounded to fp32. In double,
  // 10 * 0.1f is above 1.
  bool jumps;
  // It changes no integer, so a copy stands in for that kernel.
  bool keeps_integers;
  bool gives_bool;
  // NULL if it is correctly rounded.
  const struct lutra_accuracy* accuracy;
};

// NULL if there is no such operator.
const struct lutra_unary_descriptor* lutra_describe_unary(enum lutra_unary_operator type);
