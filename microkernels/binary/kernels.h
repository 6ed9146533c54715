// The binary operators' descriptors. Their kernels are map kernels, whose operation is the
// operator.
#pragma once

#include "microkernels/loops/map_kernel.h"
#include "microkernels/math/accuracy.h"

// The operation of the kernels that serve every operator: the composed and the double ones.
enum { lutra_binary_any = UINT8_MAX };

// A kernel's variant. All but the first few are ways to compute on 8-bit codes.
enum lutra_method {
  lutra_method_plain,
  // For pow, with only a: the exponent is 1/2, -1/2, -2, 3 or 4.
  lutra_method_half_power,
  lutra_method_minus_half_power,
  lutra_method_minus_second_power,
  lutra_method_third_power,
  lutra_method_fourth_power,
  // For the integer divisions, with only a: the first bytes of `table` are a lutra_divisor.
  lutra_method_by_divisor,
  // The default arithmetic, from the fastest to the most general.
  lutra_method_alike,        // All the tensors of codes are quantized alike.
  lutra_method_fixed_point,  // By `linear`, or for multiply and prelu by `product_factor`.
  lutra_method_accurate,     // In fp32, with care for cancellation.
  lutra_method_double,
  // Dequantize, the fp32 operator, quantize by `rounding`.
  lutra_method_float,
  // The same by three kernels in turn, where no single one exists. It serves fp16 and bf16 too.
  lutra_method_composed,
  // By `rescale`.
  lutra_method_tvm,
  lutra_method_tflite,
};

// For elements of N bits and 2^shift < |value| <= 2^(shift + 1), the multiplier is
// 2^(N + shift) / |value| rounded up. That adds less than 1 / |value| to the quotient of any
// magnitude up to 2^(N - 1), and so leaves its whole part.
struct lutra_divisor {
  uint64_t value, multiplier, shift;
};

// An operator takes the datatypes that it has kernels for. With fp32, it takes the other floats and
// the codes too.
struct lutra_binary_descriptor {
  const char* name;
  // The operator in double, for the 8-bit cases in which fp32 is not accurate enough.
  double (*real)(double a, double b);
  // It is discontinuous, so it must see a code as dequantize gives it, rounded to fp32. In double,
  // 10 * 0.1f is above 1.
  bool jumps;
  bool gives_bool;
  // It has no kernels, and is `mirror` with the operands swapped.
  bool is_mirrored;
  enum lutra_binary_operator mirror;
  // NULL if it is correctly rounded, or defined by fp32 steps that are.
  const struct lutra_accuracy* accuracy;
};

// NULL if there is no such operator.
const struct lutra_binary_descriptor* lutra_describe_binary(enum lutra_binary_operator type);
