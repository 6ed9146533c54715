// What the unary operators must give.
#pragma once

#include <string>
#include <vector>

#include "test/support/elements.h"

namespace lutra::test {

// The arguments of create.
struct Unary {
  lutra_unary_operator type;
  lutra_datatype input, output;
  lutra_unary_params params = {};
  lutra_quantization_params input_quantization = {0, 1, 0, 0};
  lutra_quantization_params output_quantization = {0, 1, 0, 0};
  uint32_t flags = 0;
};

// With parameters that exercise the operator.
Unary TypicalUnary(lutra_unary_operator type, lutra_datatype input, lutra_datatype output);
std::vector<lutra_unary_operator> UnaryOperators();
// As the references have them.
std::pair<int, std::string> NumberAndName(lutra_unary_operator type);
bool IsApproximate(lutra_unary_operator type);
bool IsSupported(const Unary& unary);
// Every combination of operator and datatypes that the docs list, but for int64.
std::vector<Unary> SupportedUnaries();
std::string NameOf(const Unary& unary);
// Whether it is a quantize, dequantize or requantize.
bool HasFrameworkArithmetic(const Unary& unary);

struct Verdict {
  bool is_right;
  // 0 where the result has to be exact, or has an absolute bound.
  double ulps = 0;
  // The error of a result that has an absolute bound.
  double absolute = 0;
};

Verdict Judge(const Unary& unary, Bits input, Bits output);

// Replaces each input by its correctly rounded result, which Judge would accept. Far quicker.
void RoundTrueValues(const Unary& unary, size_t count, float* values);

}  // namespace lutra::test
