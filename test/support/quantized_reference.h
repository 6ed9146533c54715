// Quantize, dequantize and requantize, written straight from the formulas in docs/numerics.md.
#pragma once

#include "test/support/elements.h"

namespace lutra::test {

inline constexpr uint32_t kTvm = LUTRA_FLAG_ARITHMETIC_TVM,
                          kExecuTorch = LUTRA_FLAG_ARITHMETIC_EXECUTORCH,
                          kTfLite = LUTRA_FLAG_ARITHMETIC_TFLITE,
                          kOnnx = LUTRA_FLAG_ARITHMETIC_ONNX;
inline constexpr uint32_t kArithmetics[] = {0, kTvm, kExecuTorch, kTfLite, kOnnx};

const char* ArithmeticName(uint32_t flags);

// The code that lies `steps` from the zero point, within the limits. NaN counts as 0.
double Saturate(double steps, lutra_datatype type, const lutra_quantization_params& output);

float Dequantize(double code, const lutra_quantization_params& input);
double QuantizeSteps(float x, float scale, uint32_t flags);

// Any convert that goes through fp32 is these two. A scale may have either sign.
float Widen(lutra_datatype type, Bits x, const lutra_quantization_params& quantization);
Bits Narrow(lutra_datatype type, float x, const lutra_quantization_params& quantization,
            uint32_t flags);

// The flags of the convert that one channel equals. For each channel, TVM divides as TFLite does.
inline uint32_t FlagsOfChannel(uint32_t flags) { return flags == kTvm ? kTfLite : flags; }

// x * ratio, as TVM and as TFLite round it.
double TvmRescale(double x, double ratio);
double TfLiteRescale(double x, double ratio);

}  // namespace lutra::test
