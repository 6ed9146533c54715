// Holds each fp32 function to the bound that stands beside it, which is tighter than the docs' 4
// ULP.
#include <cmath>

#include "test/support/inputs.h"
#include "test/support/runners.h"

extern "C" {
#include "microkernels/binary/kernels.h"
#include "microkernels/unary/kernels.h"
}

namespace lutra::test {
namespace {

// A bound is its worst input's error, rounded up.
constexpr double kMostSlack = 0.02;

std::vector<Unary> InexactUnaries() {
  std::vector<Unary> unaries;
  for (const lutra_unary_operator type : UnaryOperators()) {
    if (lutra_describe_unary(type)->accuracy != nullptr)
      unaries.push_back(TypicalUnary(type, kFp32, kFp32));
  }
  return unaries;
}

using OwnBoundTest = testing::TestWithParam<Unary>;

TEST_P(OwnBoundTest, HoldsOnItsWorstInputAndOnASample) {
  const Unary& unary = GetParam();
  const lutra_accuracy& bound = *lutra_describe_unary(unary.type)->accuracy;
  EXPECT_LE(bound.ulps, 4);
  const Bits worst = BitsOf(kFp32, bound.worst[0]);
  std::vector<Bits> input = Sampled(CoveringElements(kFp32), 5);
  for (Bits distance = 5000; distance-- != 0;)
    input.insert(input.end(), {worst - distance, worst + distance});
  const std::vector<Bits> output = Apply(unary, input);
  for (size_t i = 0; i < input.size(); i++) {
    const Verdict verdict = Judge(unary, input[i], output[i]);
    if (verdict.is_right && verdict.ulps <= bound.ulps && !(verdict.absolute > bound.absolute))
      continue;
    FAIL() << Describe(kFp32, input[i]) << " is " << verdict.ulps << " ULP or " << verdict.absolute
           << " off";
  }
  EXPECT_GT(Judge(unary, worst, output.back()).ulps, bound.ulps - kMostSlack)
      << "it has a lower bound now";
}

INSTANTIATE_TEST_SUITE_P(All, OwnBoundTest, testing::ValuesIn(InexactUnaries()),
                         [](const auto& test) { return NameOf(test.param); });

TEST(OwnBound, IsGivenForEveryInexactFunction) {
  for (const lutra_unary_operator type : UnaryOperators())
    EXPECT_EQ(lutra_describe_unary(type)->accuracy != nullptr, IsApproximate(type)) << type;
}

// Their pairs of inputs are too many to try, so the worst is that of a large sample.
TEST(OwnBound, HoldsForTheBinaryFunctions) {
  for (const lutra_binary_operator type : {lutra_binary_atan2, lutra_binary_pow}) {
    const lutra_accuracy& bound = *lutra_describe_binary(type)->accuracy;
    EXPECT_LE(bound.ulps, 4);
    Random random(type);
    std::vector<Bits> a = {BitsOf(kFp32, bound.worst[0])}, b = {BitsOf(kFp32, bound.worst[1])};
    for (size_t i = 0, draws = Draws(50000, 25); i < draws; i++) {
      a.push_back(i % 2 ? a[0] + random.Between(-999, 999) : random.Element(kFp32));
      b.push_back(i % 2 ? b[0] + random.Between(-999, 999) : random.Element(kFp32));
    }
    const std::vector<Bits> y = Apply({type, kFp32}, a, b);
    for (size_t i = 0; i < y.size(); i++)
      ASSERT_LE(Judge({type, kFp32}, a[i], b[i], y[i]).ulps, bound.ulps)
          << Describe(kFp32, a[i]) << ", " << Describe(kFp32, b[i]);
    EXPECT_GT(Judge({type, kFp32}, a[0], b[0], y[0]).ulps, 0.8 * bound.ulps);
  }
}

}  // namespace
}  // namespace lutra::test
