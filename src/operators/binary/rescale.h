// The integer arithmetic of TVM's and TFLite's binary operators. docs/numerics.md has the formulas.
#pragma once

#include "microkernels/loops/map_kernel.h"

// These fill params->rescale for add, subtract or multiply. They return false for scales that the
// framework aborts on or overflows with.
bool lutra_fit_tvm(struct lutra_kernel_params* params, enum lutra_binary_operator type);
bool lutra_fit_tflite(struct lutra_kernel_params* params, enum lutra_binary_operator type);
