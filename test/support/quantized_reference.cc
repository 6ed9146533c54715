#include "test/support/quantized_reference.h"

#include <algorithm>
#include <cmath>

namespace lutra::test {
namespace {

struct Multiplier {
  int64_t m;
  int e;
};

Multiplier Split(double ratio) {
  int e;
  const double m = std::round(std::frexp(ratio, &e) * 0x1p31);
  return m == 0x1p31 ? Multiplier{int64_t{1} << 30, e + 1} : Multiplier{static_cast<int64_t>(m), e};
}

// floor(v / 2^n + 1/2)
double Up(int64_t v, int n) {
  if (n <= 0) return std::ldexp(static_cast<double>(v), -n);
  return n > 62 ? 0 : static_cast<double>(((v >> (n - 1)) + 1) >> 1);
}

}  // namespace

const char* ArithmeticName(uint32_t flags) {
  switch (flags) {
    case kTvm:
      return "tvm";
    case kExecuTorch:
      return "executorch";
    case kTfLite:
      return "tflite";
    case kOnnx:
      return "onnx";
    default:
      return "default";
  }
}

double Saturate(double steps, lutra_datatype type, const lutra_quantization_params& output) {
  const bool is_whole_range = output.quant_min == 0 && output.quant_max == 0;
  return std::clamp<double>((std::isnan(steps) ? 0 : steps) + output.zero_point,
                            is_whole_range ? LowestCode(type) : output.quant_min,
                            is_whole_range ? HighestCode(type) : output.quant_max);
}

float Dequantize(double code, const lutra_quantization_params& input) {
  return static_cast<float>(code - input.zero_point) * input.scale;
}

double QuantizeSteps(float x, float scale, uint32_t flags) {
  // MinGW's roundf takes the float just above -0.5 to -1.
  const auto round_away = [](double steps) {
    return std::trunc(steps + std::copysign(0.5, steps));
  };
  if (flags == kTvm) return round_away(x * (1 / scale));
  if (flags == kTfLite) return round_away(x / scale);
  return std::rint(flags == kOnnx ? x / scale : x * (1 / scale));
}

float Widen(lutra_datatype type, Bits x, const lutra_quantization_params& quantization) {
  const double value = ValueOf(type, x);
  if (IsCode(type) || IsSmallFloat(type)) return Dequantize(value, quantization);
  // A NaN keeps its sign, which fp4 shows.
  if (std::isnan(value)) return x >> (BitsIn(type) - 1) ? -NAN : NAN;
  return static_cast<float>(value);
}

Bits Narrow(lutra_datatype type, float x, const lutra_quantization_params& quantization,
            uint32_t flags) {
  const bool saturates = (flags & LUTRA_FLAG_NO_SATURATION) == 0;
  if (IsCode(type))
    return BitsOf(type, Saturate(QuantizeSteps(x, quantization.scale, flags), type, quantization));
  if (!IsSmallFloat(type)) return BitsOf(type, x);
  // On Hexagon, a NaN loses its sign both in a division and on the way to double.
  const double quotient =
      std::copysign(static_cast<double>(x / quantization.scale),
                    std::signbit(x) == std::signbit(quantization.scale) ? 1.0 : -1.0);
  const Bits bits = BitsOf(type, quotient);
  // The ties are halfway to 480 and to 65536, and only the second of those is even.
  const bool overflows =
      type == kE4m3 ? std::fabs(quotient) > 464 : type == kE5m2 && std::fabs(quotient) >= 61440;
  return bits + (overflows && !saturates);
}

double TvmRescale(double x, double ratio) {
  const auto [m, e] = Split(ratio);
  return Up(static_cast<int64_t>(x) * m, 31 - e);
}

double TfLiteRescale(double x, double ratio) {
  const auto [m, e] = Split(ratio);
  if (e < -31) return 0;
  return std::round(
      std::ldexp(Up(static_cast<int64_t>(x) * m, 31 - std::max(e, 0)), std::min(e, 0)));
}

}  // namespace lutra::test
