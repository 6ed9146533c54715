#include "test/support/binary_reference.h"

#include <algorithm>
#include <cmath>

#include "test/support/quantized_reference.h"

namespace lutra::test {
namespace {

double Maximum(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return NAN;
  return a > b || (a == b && std::signbit(b)) ? a : b;
}

double TrueValue(lutra_binary_operator type, double a, double b) {
  switch (type) {
    case lutra_binary_add:
      return a + b;
    case lutra_binary_subtract:
      return a - b;
    case lutra_binary_multiply:
      return a * b;
    case lutra_binary_divide:
      return a / b;
    case lutra_binary_maximum:
      return Maximum(a, b);
    case lutra_binary_minimum:
      return -Maximum(-a, -b);
    case lutra_binary_copysign:
      return std::copysign(a, b);
    case lutra_binary_squared_difference:
      return (a - b) * (a - b);
    case lutra_binary_prelu:
      return a < 0 ? a * b : a;
    case lutra_binary_modulus:
      return std::fmod(a, b);
    case lutra_binary_atan2:
      return std::atan2(a, b);
    default:
      return std::pow(a, b);
  }
}

// The two operators that are defined by their fp32 steps take those.
double FloatValue(lutra_binary_operator type, double a, double b) {
  if (type == lutra_binary_squared_difference) {
    const auto difference = static_cast<float>(a - b);
    return difference * difference;
  }
  const double value = TrueValue(type, a, b);
  return type == lutra_binary_prelu ? static_cast<float>(value) : value;
}

bool IsApproximate(lutra_binary_operator type) {
  return type == lutra_binary_atan2 || type == lutra_binary_pow;
}

bool Jumps(lutra_binary_operator type) {
  return type == lutra_binary_modulus || type == lutra_binary_pow;
}

Verdict JudgeFloat(const Binary& binary, Bits a_bits, Bits b_bits, Bits output) {
  const lutra_datatype type = binary.datatype;
  const double a = ValueOf(type, a_bits);
  double b = ValueOf(type, b_bits);
  if (binary.type == lutra_binary_copysign) b = b_bits >> (8 * SizeOf(type) - 1) ? -1 : 1;
  const double truth = FloatValue(binary.type, a, b);
  if (!IsApproximate(binary.type) || a == 0 || b == 0 || std::isinf(a) || std::isinf(b)) {
    return {SameElement(type, output, BitsOf(type, truth))};
  }
  const double ulps = UlpError(type, ValueOf(type, output), truth);
  return {ulps <= (type == kFp32 ? 4 : 1), ulps};
}

int64_t WholePower(int64_t a, int64_t b) {
  if (b < 0) return a == 1 || a == -1 ? WholePower(a, -b) : 0;
  uint32_t power = 1;
  for (int bit = 31; bit >= 0; bit--)
    power *= power * (b >> bit & 1 ? static_cast<uint32_t>(a) : 1);
  return static_cast<int32_t>(power);
}

// To be wrapped.
int64_t WholeValue(lutra_binary_operator type, int64_t a, int64_t b) {
  const bool shifts_out = b < 0 || b > 31;
  switch (type) {
    case lutra_binary_add:
      return a + b;
    case lutra_binary_subtract:
      return a - b;
    case lutra_binary_multiply:
      return a * b;
    case lutra_binary_divide:
      return b == 0 ? 0 : a / b;
    case lutra_binary_maximum:
      return std::max(a, b);
    case lutra_binary_minimum:
      return std::min(a, b);
    case lutra_binary_copysign:
      return b < 0 ? -std::abs(a) : std::abs(a);
    case lutra_binary_squared_difference:
      return WholePower(a - b, 2);
    case lutra_binary_prelu:
      return a < 0 ? a * b : a;
    case lutra_binary_modulus:
      return b == 0 ? 0 : a % b;
    case lutra_binary_bitwise_and:
      return a & b;
    case lutra_binary_bitwise_or:
      return a | b;
    case lutra_binary_bitwise_xor:
      return a ^ b;
    case lutra_binary_shift_left:
      return shifts_out ? 0 : a * (int64_t{1} << b);
    case lutra_binary_shift_right_logical:
      return shifts_out ? 0 : (a & UINT32_MAX) >> b;
    case lutra_binary_shift_right_arithmetic:
      return a >> (shifts_out ? 32 : b);
    default:
      return WholePower(a, b);
  }
}

// The steps from the zero point that TVM or TFLite gives, or NaN where the default stands in.
double IntegerSteps(const Binary& binary, double a, double b) {
  const double sa = binary.a.scale, sb = binary.b.scale, so = binary.output.scale;
  const double sign = binary.type == lutra_binary_subtract ? -1 : 1;
  const float product_scale = binary.a.scale * binary.b.scale;
  if (binary.type == lutra_binary_multiply) {
    const float ratio = product_scale / binary.output.scale;
    if (!std::isnormal(product_scale) || !std::isnormal(ratio)) return NAN;
    return binary.flags == kTvm ? TvmRescale(a * b, product_scale / so)
                                : TfLiteRescale(a * b, ratio);
  }
  if (binary.flags == kTvm) {
    if (std::max(sa, sb) / so >= 0x1p20 || std::min(sa, sb) / so < 0x1p-33) return NAN;
    return TvmRescale(a, sa / so) + sign * TvmRescale(b, sb / so);
  }
  const double twice_max = 2 * std::max(sa, sb), ratio = twice_max / (0x1p20 * so);
  if (ratio >= 1) return NAN;
  return TfLiteRescale(
      TfLiteRescale(a * 0x1p20, sa / twice_max) + sign * TfLiteRescale(b * 0x1p20, sb / twice_max),
      ratio);
}

bool IsRightCode(const Binary& binary, double a, double b, double code) {
  const auto saturate = [&](double steps) {
    return Saturate(steps, binary.datatype, binary.output);
  };
  if (binary.flags == kExecuTorch || binary.flags == kOnnx) {
    const auto real = static_cast<float>(
        FloatValue(binary.type, Dequantize(a, binary.a), Dequantize(b, binary.b)));
    // The fp32 operator may be 4 ULP off.
    const float slack = IsApproximate(binary.type) && std::isfinite(real)
                            ? std::fabs(real) * 0x1p-21f + 0x1p-147f
                            : 0;
    return code >= saturate(QuantizeSteps(real - slack, binary.output.scale, binary.flags)) &&
           code <= saturate(QuantizeSteps(real + slack, binary.output.scale, binary.flags));
  }
  if (Jumps(binary.type)) {
    const double real = TrueValue(binary.type, Dequantize(a, binary.a), Dequantize(b, binary.b));
    return std::fabs(code - saturate(real / binary.output.scale)) <= 0.501;
  }
  a -= binary.a.zero_point;
  b -= binary.b.zero_point;
  const double steps = binary.flags == 0 ? NAN : IntegerSteps(binary, a, b);
  if (!std::isnan(steps)) return code == saturate(steps);
  const double real = TrueValue(binary.type, a * binary.a.scale, b * binary.b.scale);
  return std::fabs(code - saturate(real / binary.output.scale)) <= 0.501;
}

}  // namespace

std::vector<Binary> SupportedBinaries() {
  std::vector<Binary> binaries;
  for (int index = 0; index <= lutra_binary_shift_right_arithmetic; index++) {
    const auto type = static_cast<lutra_binary_operator>(index);
    for (const lutra_datatype datatype : kElementTypes) {
      if (datatype == kInt32 ? type == lutra_binary_atan2 : type > lutra_binary_pow) continue;
      for (const uint32_t flags : kArithmetics) {
        if ((flags != 0 && !IsCode(datatype)) ||
            ((flags == kTvm || flags == kTfLite) && type > lutra_binary_multiply))
          continue;
        const int lowest = LowestCode(datatype);
        binaries.push_back({type,
                            datatype,
                            {lowest + 117, 0.0437f, 0, 0},
                            {lowest + 141, 0.0289f, 0, 0},
                            {lowest + 103, 0.0713f, 0, 0},
                            flags});
      }
    }
  }
  return binaries;
}

std::string NameOf(const Binary& binary) {
  const std::string name = std::string(lutra_binary_operator_name(binary.type)) + "_" +
                           lutra_datatype_name(binary.datatype);
  return binary.flags == 0 ? name : name + "_" + ArithmeticName(binary.flags);
}

Verdict Judge(const Binary& binary, Bits a, Bits b, Bits output) {
  const lutra_datatype type = binary.datatype;
  if (IsFloat(type)) return JudgeFloat(binary, a, b, output);
  if (IsCode(type))
    return {IsRightCode(binary, ValueOf(type, a), ValueOf(type, b), ValueOf(type, output))};
  return {output == static_cast<Bits>(
                        WholeValue(binary.type, static_cast<int32_t>(a), static_cast<int32_t>(b)))};
}

}  // namespace lutra::test
