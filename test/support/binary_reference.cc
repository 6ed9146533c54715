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

// By PyTorch's steps, each of which is rounded to a Real.
template <typename Real>
Real Remainder(Real a, Real b) {
  const Real rest = std::fmod(a, b);
  return rest != 0 && (b < 0) != (rest < 0) ? rest + b : rest;
}

template <typename Real>
Real FloorQuotient(Real a, Real b) {
  if (b == 0) return a / b;
  const Real rest = std::fmod(a, b);
  Real quotient = (a - rest) / b;
  if (rest != 0 && (b < 0) != (rest < 0)) quotient -= 1;
  if (quotient == 0) return std::copysign(Real{0}, a / b);
  return std::floor(quotient) + (quotient - std::floor(quotient) > 0.5 ? 1 : 0);
}

int64_t WholePower(int64_t a, int64_t b) {
  if (b < 0) return a == 1 || a == -1 ? WholePower(a, -b) : 0;
  uint32_t power = 1;
  for (int bit = 31; bit >= 0; bit--)
    power *= power * (b >> bit & 1 ? static_cast<uint32_t>(a) : 1);
  return static_cast<int32_t>(power);
}

bool ShiftsOut(int64_t count) { return count < 0 || count > 31; }

// The datatypes that an operator takes.
enum Kind { kArithmetic, kOnReals, kOnBits, kComparison, kLogical };

struct Reference {
  // The enumerator's value and name, which no release may change.
  int number;
  const char* name;
  Kind kind;
  double (*real)(double a, double b);
  // The caller wraps the result to the datatype.
  int64_t (*whole)(int64_t a, int64_t b);
};

// With no default, an operator that has no reference fails to build.
#pragma GCC diagnostic error "-Wswitch"
#define REFERENCE(name, number, kind, real, whole)                                                \
  case lutra_binary_##name:                                                                       \
    return {                                                                                      \
      number, #name, kind,                                                                        \
          []([[maybe_unused]] double a, [[maybe_unused]] double b) -> double { return real; },    \
          []([[maybe_unused]] int64_t a, [[maybe_unused]] int64_t b) -> int64_t { return whole; } \
    }

Reference ReferenceOf(lutra_binary_operator type) {
  switch (type) {
    REFERENCE(add, 0, kArithmetic, a + b, a + b);
    REFERENCE(subtract, 1, kArithmetic, a - b, a - b);
    REFERENCE(multiply, 2, kArithmetic, (a * b), (a * b));
    REFERENCE(divide, 3, kArithmetic, a / b, b == 0 ? 0 : a / b);
    REFERENCE(maximum, 4, kArithmetic, Maximum(a, b), std::max(a, b));
    REFERENCE(minimum, 5, kArithmetic, -Maximum(-a, -b), std::min(a, b));
    REFERENCE(copysign, 6, kArithmetic, std::copysign(a, b), b < 0 ? -std::abs(a) : std::abs(a));
    REFERENCE(squared_difference, 7, kArithmetic, (a - b) * (a - b), WholePower(a - b, 2));
    REFERENCE(prelu, 8, kArithmetic, a < 0 ? a * b : a, a < 0 ? a * b : a);
    REFERENCE(modulus, 9, kArithmetic, std::fmod(a, b), b == 0 ? 0 : a % b);
    REFERENCE(atan2, 10, kOnReals, std::atan2(a, b), 0);
    REFERENCE(pow, 11, kArithmetic, std::pow(a, b), WholePower(a, b));
    REFERENCE(bitwise_and, 12, kOnBits, 0, (a & b));
    REFERENCE(bitwise_or, 13, kOnBits, 0, a | b);
    REFERENCE(bitwise_xor, 14, kOnBits, 0, a ^ b);
    REFERENCE(shift_left, 15, kOnBits, 0, ShiftsOut(b) ? 0 : a * (int64_t{1} << b));
    REFERENCE(shift_right_logical, 16, kOnBits, 0, ShiftsOut(b) ? 0 : (a & UINT32_MAX) >> b);
    REFERENCE(shift_right_arithmetic, 17, kOnBits, 0, a >> (ShiftsOut(b) ? 32 : b));
    REFERENCE(floor_divide, 18, kArithmetic, FloorQuotient(a, b),
              b == 0 ? 0 : (a - (a % b + b) % b) / b);
    REFERENCE(remainder, 19, kArithmetic, Remainder(a, b), b == 0 ? 0 : (a % b + b) % b);
    REFERENCE(equal, 20, kComparison, a == b, 0);
    REFERENCE(not_equal, 21, kComparison, a != b, 0);
    REFERENCE(less, 22, kComparison, a < b, 0);
    REFERENCE(less_equal, 23, kComparison, a <= b, 0);
    REFERENCE(greater, 24, kComparison, a > b, 0);
    REFERENCE(greater_equal, 25, kComparison, a >= b, 0);
    REFERENCE(logical_and, 26, kLogical, a != 0 && b != 0, 0);
    REFERENCE(logical_or, 27, kLogical, a != 0 || b != 0, 0);
    REFERENCE(logical_xor, 28, kLogical, (a != 0) != (b != 0), 0);
    case lutra_binary_force_32_bits:
      break;
  }
  return {};
}

double TrueValue(lutra_binary_operator type, double a, double b) {
  return ReferenceOf(type).real(a, b);
}

// An operator that is defined by a sequence of fp32 operations is computed by that sequence.
double FloatValue(lutra_binary_operator type, double a, double b) {
  if (type == lutra_binary_squared_difference) {
    const auto difference = static_cast<float>(a - b);
    return difference * difference;
  }
  if (type == lutra_binary_floor_divide)
    return FloorQuotient(static_cast<float>(a), static_cast<float>(b));
  if (type == lutra_binary_remainder)
    return Remainder(static_cast<float>(a), static_cast<float>(b));
  const double value = TrueValue(type, a, b);
  return type == lutra_binary_prelu ? static_cast<float>(value) : value;
}

bool IsApproximate(lutra_binary_operator type) {
  return type == lutra_binary_atan2 || type == lutra_binary_pow;
}

bool Jumps(lutra_binary_operator type) {
  return type == lutra_binary_modulus || type == lutra_binary_pow ||
         type == lutra_binary_floor_divide || type == lutra_binary_remainder;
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
  return {ulps <= UlpBound(type), ulps};
}

// The steps from the zero point that TVM or TFLite gives, or NaN where they use Lutra's default.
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
  if (binary.flags == kExecuTorch || binary.flags == kOnnx || binary.datatype == kQint16) {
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

std::vector<lutra_binary_operator> BinaryOperators() {
  std::vector<lutra_binary_operator> types;
  for (int number = 0;; number++) {
    const auto type = static_cast<lutra_binary_operator>(number);
    if (ReferenceOf(type).name == nullptr) return types;
    types.push_back(type);
  }
}

std::pair<int, std::string> NumberAndName(lutra_binary_operator type) {
  return {ReferenceOf(type).number, ReferenceOf(type).name};
}

lutra_datatype OutputType(lutra_binary_operator type, lutra_datatype input) {
  return ReferenceOf(type).kind == kComparison ? kBool : input;
}

bool HasIntegerArithmetic(lutra_binary_operator type) {
  return type == lutra_binary_add || type == lutra_binary_subtract || type == lutra_binary_multiply;
}

bool IsSupported(const Binary& binary) {
  const lutra_datatype type = binary.datatype;
  const Kind kind = ReferenceOf(binary.type).kind;
  if (IsCode(type) && (binary.flags == kTvm || binary.flags == kTfLite))
    return HasIntegerArithmetic(binary.type) && IsByteCode(type);
  if (type == kBool) return kind == kComparison || kind == kLogical;
  if (IsWhole(type)) return kind != kOnReals && kind != kLogical;
  return (IsFloat(type) || IsByteCode(type) || type == kQint16) && kind != kOnBits &&
         kind != kLogical;
}

std::vector<Binary> SupportedBinaries() {
  std::vector<Binary> binaries;
  for (const lutra_binary_operator type : BinaryOperators()) {
    for (const lutra_datatype datatype : kElementwiseTypes) {
      for (const uint32_t flags : kArithmetics) {
        // A flag changes only a result that is quantized.
        if ((flags != 0 && !IsCode(OutputType(type, datatype))) ||
            !IsSupported({type, datatype, {}, {}, {}, flags}))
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
  if (OutputType(binary.type, type) == kBool) {
    const auto real = [&](Bits x, const lutra_quantization_params& codes) {
      return IsCode(type) ? Dequantize(ValueOf(type, x), codes) : ValueOf(type, x);
    };
    return {output == BitsOf(kBool, TrueValue(binary.type, real(a, binary.a), real(b, binary.b)))};
  }
  if (IsFloat(type)) return JudgeFloat(binary, a, b, output);
  if (IsCode(type))
    return {IsRightCode(binary, ValueOf(type, a), ValueOf(type, b), ValueOf(type, output))};
  return {output ==
          static_cast<Bits>(
              ReferenceOf(binary.type).whole(static_cast<int32_t>(a), static_cast<int32_t>(b)))};
}

}  // namespace lutra::test
