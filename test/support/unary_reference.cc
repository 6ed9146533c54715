#include "test/support/unary_reference.h"

#include <algorithm>
#include <bitset>
#include <cmath>

#include "test/support/quantized_reference.h"

// MinGW's own sin and cos are the x87's, which lose a large angle. These are those of Windows.
#ifdef __MINGW32__
extern "C" double (*const Sine)(double) __asm__("__imp_sin");
extern "C" double (*const Cosine)(double) __asm__("__imp_cos");
#else
constexpr double (*Sine)(double) = sin, (*Cosine)(double) = cos;
#endif

namespace lutra::test {
namespace {

double Logistic(double x) {
  return x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x));
}

// x * weight, except that a weight of 0 gives 0 even for an infinite x.
double Gate(double x, double weight) { return weight == 0 ? -0.0 : x * weight; }

// With -0 below +0.
bool IsBelow(double a, double b) {
  return a < b || (a == b && std::signbit(a) && !std::signbit(b));
}

double Clamp(double x, double min, double max) {
  const double raised = IsBelow(x, min) ? min : x;
  return IsBelow(max, raised) ? max : raised;
}

double CubeRoot(double x) {
  const double root = std::cbrt(x);
  // One Newton step makes a perfect cube's root exact.
  return std::isnormal(root) ? root - std::fma(root * root, root, -x) / (3 * root * root) : root;
}

enum Kind {
  kConvert,
  // Within a bound, on floats and codes.
  kApproximate,
  // Correctly rounded, on those.
  kExact,
  // The same, and on integers too.
  kWhole,
  // On integers alone.
  kOnBits,
  // From a float to bool, and from bool to bool.
  kTest,
  kLogical,
};

struct Reference {
  // The enumerator's value and name, which no release may change.
  int number;
  const char* name;
  Kind kind;
  double (*value)(double x, const lutra_unary_params& params);
};

// With no default, an operator that has no reference fails to build.
#pragma GCC diagnostic error "-Wswitch"
#define REFERENCE(name, number, kind, value)                                                     \
  case lutra_unary_##name:                                                                       \
    return {                                                                                     \
      number, #name, kind,                                                                       \
          [](double x, [[maybe_unused]] const lutra_unary_params& p) -> double { return value; } \
    }

Reference ReferenceOf(lutra_unary_operator type) {
  switch (type) {
    REFERENCE(convert, 0, kConvert, x);
    REFERENCE(abs, 1, kWhole, std::fabs(x));
    REFERENCE(approxgelu, 2, kApproximate,
              Gate(x, Logistic(2 * std::sqrt(2 / M_PI) * x * (1 + 0.044715 * x * x))));
    REFERENCE(bankers_rounding, 3, kWhole, std::rint(x));
    REFERENCE(bitwise_not, 4, kOnBits, -1 - x);
    REFERENCE(ceiling, 5, kWhole, std::ceil(x));
    REFERENCE(clamp, 6, kWhole, Clamp(x, p.clamp.min, p.clamp.max));
    REFERENCE(cosine, 7, kApproximate, Cosine(x));
    REFERENCE(count_leading_zeros, 8, kOnBits, x > 0 ? 31 - std::ilogb(x) : x == 0 ? 32 : 0);
    REFERENCE(cube_root, 9, kApproximate, CubeRoot(x));
    REFERENCE(elu, 10, kApproximate, x < 0 ? p.elu.alpha * std::expm1(x) : x);
    REFERENCE(erf, 11, kApproximate, std::erf(x));
    REFERENCE(exp, 12, kApproximate, std::exp(x));
    REFERENCE(floor, 13, kWhole, std::floor(x));
    REFERENCE(gelu, 14, kApproximate, Gate(x, 0.5 * std::erfc(-x * M_SQRT1_2)));
    REFERENCE(hardswish, 15, kApproximate, Gate(x, Clamp(x + 3, 0, 6)) / 6);
    REFERENCE(leaky_relu, 16, kExact, x < 0 ? x * p.leaky_relu.negative_slope : x);
    REFERENCE(log, 17, kApproximate, std::log(x));
    REFERENCE(negate, 18, kWhole, -x);
    REFERENCE(popcount, 19, kOnBits,
              static_cast<double>(std::bitset<32>(BitsOf(kInt32, x)).count()));
    REFERENCE(reciprocal, 20, kExact, 1 / x);
    REFERENCE(reciprocal_square_root, 21, kApproximate, 1 / std::sqrt(x));
    REFERENCE(sigmoid, 22, kApproximate, Logistic(x));
    REFERENCE(sign, 23, kWhole, x == 0 || std::isnan(x) ? x : std::copysign(1, x));
    REFERENCE(silu, 24, kApproximate, Gate(x, Logistic(x)));
    REFERENCE(sine, 25, kApproximate, Sine(x));
    REFERENCE(square, 26, kWhole, x * x);
    REFERENCE(square_root, 27, kExact, std::sqrt(x));
    REFERENCE(tanh, 28, kApproximate, std::tanh(x));
    REFERENCE(truncate, 29, kWhole, std::trunc(x));
    REFERENCE(log1p, 30, kApproximate, std::log1p(x));
    REFERENCE(expm1, 31, kApproximate, std::expm1(x));
    REFERENCE(softplus, 32, kApproximate, x > 40 ? x : std::log1p(std::exp(x)));
    REFERENCE(logical_not, 33, kLogical, x == 0);
    REFERENCE(is_nan, 34, kTest, std::isnan(x));
    REFERENCE(is_finite, 35, kTest, std::isfinite(x));
    case lutra_unary_force_32_bits:
      break;
  }
  return {};
}

double TrueValue(const Unary& unary, double x) {
  return ReferenceOf(unary.type).value(x, unary.params);
}

bool IsAmong(lutra_unary_operator type, std::initializer_list<lutra_unary_operator> types) {
  return std::find(types.begin(), types.end(), type) != types.end();
}

// These three wrap, where BitsOf would saturate.
Bits ExpectedInt32(const Unary& unary, Bits x) {
  if (unary.type == lutra_unary_abs) return x >> 31 ? 0 - x : x;
  if (unary.type == lutra_unary_negate) return 0 - x;
  if (unary.type == lutra_unary_square) return x * x;
  return BitsOf(kInt32, TrueValue(unary, ValueOf(kInt32, x)));
}

double ExpectedSteps(const Unary& unary, double x) {
  const lutra_quantization_params& input = unary.input_quantization;
  const float scale = unary.output_quantization.scale;
  if (unary.input == kInt32 || unary.input == kBool) return std::rint(x / scale);
  if (IsFloat(unary.input)) return QuantizeSteps(static_cast<float>(x), scale, unary.flags);
  const double steps = x - input.zero_point;
  if (unary.flags == kTfLite && unary.type == lutra_unary_leaky_relu) {
    const float upper = input.scale / scale,
                lower = input.scale * unary.params.leaky_relu.negative_slope / scale;
    if (std::isfinite(upper) && std::isfinite(lower))
      return steps < 0 ? std::copysign(1, lower) * TfLiteRescale(steps, std::fabs(lower))
                       : TfLiteRescale(steps, upper);
    return std::rint(TrueValue(unary, steps * input.scale) / scale);
  }
  if (IsAmong(unary.type, {lutra_unary_bankers_rounding, lutra_unary_ceiling, lutra_unary_floor,
                           lutra_unary_truncate}))
    return std::rint(TrueValue(unary, Dequantize(x, input)) / scale);
  if (unary.flags == kTvm) return TvmRescale(steps, double{input.scale} / scale);
  if (unary.flags == kTfLite) return TfLiteRescale(steps, double{input.scale} / scale);
  if (unary.flags != 0) return QuantizeSteps(Dequantize(x, input), scale, unary.flags);
  return std::rint(TrueValue(unary, steps * input.scale) / scale);
}

// What a function may be off by in its negative tail, beyond its usual bound.
double ExtraError(lutra_unary_operator type, double x) {
  if (x < 0 && IsAmong(type, {lutra_unary_gelu, lutra_unary_approxgelu}))
    return 5e-7 * std::min(1.0, -x);
  return x < -87 && type == lutra_unary_silu ? 1e-35 : 0;
}

Verdict JudgeFloat(const Unary& unary, double x, Bits output) {
  double truth = TrueValue(unary, x);
  if (unary.type == lutra_unary_leaky_relu) truth = ValueOf(kFp32, BitsOf(kFp32, truth));
  if (x == 0 || std::isinf(x) || !IsApproximate(unary.type)) {
    return {SameElement(unary.output, output, BitsOf(unary.output, truth))};
  }
  const double actual = ValueOf(unary.output, output);
  const double ulps = UlpError(unary.output, actual, truth);
  const bool is_close = ulps <= UlpBound(unary.output);
  const double allowed = ExtraError(unary.type, x), absolute = std::fabs(actual - truth);
  if (allowed == 0) return {is_close, ulps};
  const double usual = UlpBound(unary.output) * UlpAt(unary.output, truth);
  return {is_close || absolute <= usual + allowed, 0, absolute};
}

bool GoesThroughFp32(lutra_datatype type) {
  return IsSmallFloat(type) || type == kQint16 || type == kQint32;
}

Verdict JudgeThroughFp32(const Unary& unary, Bits input, Bits output) {
  const float x = Widen(unary.input, input, unary.input_quantization);
  const auto narrow = [&](double y) {
    return Narrow(unary.output, static_cast<float>(y), unary.output_quantization, unary.flags);
  };
  if (unary.type == lutra_unary_convert) return {SameElement(unary.output, output, narrow(x))};
  const double truth = TrueValue(unary, x);
  const bool is_inexact = IsApproximate(unary.type) && std::isfinite(truth);
  const double slack = is_inexact ? 4 * UlpAt(kFp32, truth) + ExtraError(unary.type, x) : 0;
  const double code = ValueOf(unary.output, output);
  return {code >= ValueOf(unary.output, narrow(truth - slack)) &&
          code <= ValueOf(unary.output, narrow(truth + slack))};
}

}  // namespace

Unary TypicalUnary(lutra_unary_operator type, lutra_datatype input, lutra_datatype output) {
  Unary unary = {type, input, output};
  if (type == lutra_unary_clamp) unary.params.clamp = {-1.3f, 6.1f};
  if (type == lutra_unary_elu) unary.params.elu.alpha = 1.67326f;
  if (type == lutra_unary_leaky_relu) unary.params.leaky_relu.negative_slope = 0.1f;
  unary.input_quantization = {LowestCode(input) + 117, 0.0437f, 0, 0};
  unary.output_quantization = {LowestCode(output) + 93, 0.0311f, 0, 0};
  return unary;
}

std::vector<lutra_unary_operator> UnaryOperators() {
  std::vector<lutra_unary_operator> types;
  for (int number = 0;; number++) {
    const auto type = static_cast<lutra_unary_operator>(number);
    if (ReferenceOf(type).name == nullptr) return types;
    types.push_back(type);
  }
}

std::pair<int, std::string> NumberAndName(lutra_unary_operator type) {
  return {ReferenceOf(type).number, ReferenceOf(type).name};
}

bool IsApproximate(lutra_unary_operator type) { return ReferenceOf(type).kind == kApproximate; }

bool IsSupported(const Unary& unary) {
  const lutra_datatype input = unary.input, output = unary.output;
  const Kind kind = ReferenceOf(unary.type).kind;
  if (input == lutra_datatype_fp64 || output == lutra_datatype_fp64)
    return kind == kConvert && IsFloat(output);
  if (kind == kConvert)
    return !((IsCode(input) || IsSmallFloat(input)) && output == lutra_datatype_int64) &&
           !(input == lutra_datatype_int64 && (IsCode(output) || IsSmallFloat(output)));
  if (kind == kTest || kind == kLogical)
    return output == kBool && (kind == kTest ? IsFloat(input) : input == kBool);
  if (IsWhole(input)) return output == input && (kind == kWhole || kind == kOnBits);
  return kind != kOnBits &&
         (IsFloat(input) || input == kQint16 ? output == input
                                             : IsByteCode(input) && IsByteCode(output));
}

std::vector<Unary> SupportedUnaries() {
  std::vector<Unary> unaries;
  for (const lutra_unary_operator type : UnaryOperators()) {
    for (const lutra_datatype input : kElementwiseTypes) {
      for (const lutra_datatype output : kElementwiseTypes) {
        if (IsSupported({type, input, output}))
          unaries.push_back(TypicalUnary(type, input, output));
      }
    }
  }
  return unaries;
}

std::string NameOf(const Unary& unary) {
  return std::string(lutra_unary_operator_name(unary.type)) + "_" +
         lutra_datatype_name(unary.input) + "_" + lutra_datatype_name(unary.output);
}

bool HasFrameworkArithmetic(const Unary& unary) {
  return unary.type == lutra_unary_convert && (IsCode(unary.input) || IsCode(unary.output)) &&
         (IsFloat(unary.input) || IsFloat(unary.output) ||
          IsCode(unary.input) == IsCode(unary.output));
}

void RoundTrueValues(const Unary& unary, size_t count, float* values) {
  const auto value = ReferenceOf(unary.type).value;
  for (size_t i = 0; i < count; i++) values[i] = static_cast<float>(value(values[i], unary.params));
}

Verdict Judge(const Unary& unary, Bits input, Bits output) {
  if (GoesThroughFp32(unary.input) || GoesThroughFp32(unary.output))
    return JudgeThroughFp32(unary, input, output);
  const double x = ValueOf(unary.input, input);
  if (IsCode(unary.output)) {
    const double code = Saturate(ExpectedSteps(unary, x), unary.output, unary.output_quantization);
    return {ValueOf(unary.output, output) == code};
  }
  if (IsCode(unary.input)) {
    const lutra_quantization_params& codes = unary.input_quantization;
    const double real =
        IsFloat(unary.output) ? Dequantize(x, codes) : (x - codes.zero_point) * codes.scale;
    return {output == BitsOf(unary.output, real)};
  }
  if (IsFloat(unary.output)) return JudgeFloat(unary, x, output);
  if (unary.output == kBool) return {output == BitsOf(kBool, TrueValue(unary, x))};
  if (unary.input == kInt32) return {output == ExpectedInt32(unary, input)};
  return {output == BitsOf(kInt32, unary.flags & LUTRA_FLAG_TRUNCATE ? std::trunc(x) : x)};
}

}  // namespace lutra::test
