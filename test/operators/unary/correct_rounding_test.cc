// The functions that docs/numerics.md calls correctly rounded in fp16 or bf16, on all 65,536
// inputs.
#include <cmath>

#include "test/support/guarded_run.h"
#include "test/support/inputs.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

// The references are in double, and so good to about 2^-40 of a 16-bit ULP. A result counts as
// correctly rounded only if it is nearer than its neighbour by much more than that.
constexpr double kMostUlps = 0.5 - 0x1p-30;

std::vector<Unary> CorrectlyRounded() {
  std::vector<Unary> unaries;
  for (const auto type : {lutra_unary_cube_root, lutra_unary_erf, lutra_unary_exp, lutra_unary_gelu,
                          lutra_unary_log, lutra_unary_reciprocal_square_root, lutra_unary_tanh})
    unaries.insert(unaries.end(),
                   {TypicalUnary(type, kFp16, kFp16), TypicalUnary(type, kBf16, kBf16)});
  for (const auto type : {lutra_unary_cosine, lutra_unary_expm1, lutra_unary_log1p,
                          lutra_unary_sigmoid, lutra_unary_sine, lutra_unary_softplus})
    unaries.push_back(TypicalUnary(type, kBf16, kBf16));
  return unaries;
}

// Judge allows gelu an absolute error below 0.
double GeluUlps(lutra_datatype type, double x, double y) {
  // The true result is x / 2 + 0.4 x^2. Here the second term only breaks ties, and double would
  // lose it, so a larger one stands in.
  if (std::fabs(x) < 0x1p-30) return UlpError(type, y, x / 2 + std::fabs(x) * 0x1p-20);
  return UlpError(type, y, x * (std::erfc(-x * M_SQRT1_2) / 2));
}

using CorrectRoundingTest = testing::TestWithParam<Unary>;

TEST_P(CorrectRoundingTest, HoldsOnEveryInputAndIsa) {
  const Unary& unary = GetParam();
  const std::vector<Bits> input = CoveringElements(unary.input);
  ASSERT_EQ(input.size(), 65536u);
  const std::vector<Bits> output = OnEveryIsa(unary.output, [&] { return Apply(unary, input); });
  for (size_t i = 0; i < input.size(); i++) {
    Verdict verdict = Judge(unary, input[i], output[i]);
    const double x = ValueOf(unary.input, input[i]);
    if (unary.type == lutra_unary_gelu && std::isfinite(x) && x != 0)
      verdict.ulps = GeluUlps(unary.output, x, ValueOf(unary.output, output[i]));
    ASSERT_TRUE(verdict.is_right && verdict.ulps < kMostUlps)
        << Describe(unary.input, input[i]) << " is " << verdict.ulps << " ULP off";
  }
}

INSTANTIATE_TEST_SUITE_P(All, CorrectRoundingTest, testing::ValuesIn(CorrectlyRounded()),
                         [](const auto& test) { return NameOf(test.param); });

}  // namespace
}  // namespace lutra::test
