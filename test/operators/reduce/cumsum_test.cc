#include "test/operators/reduce/checks.h"

namespace lutra::test::reductions {
namespace {

class EveryCumsum : public testing::TestWithParam<lutra_datatype> {
  void SetUp() override {
    if (!CanRoundTo(GetParam())) GTEST_SKIP() << kBochsFault;
  }
};

INSTANTIATE_TEST_SUITE_P(, EveryCumsum, testing::Values(kFp32, kFp16, kBf16, kInt32, kInt64),
                         [](const auto& each) { return lutra_datatype_name(each.param); });

TEST_P(EveryCumsum, AlongAnyAxis) {
  for (const size_t length : {1, 2, 7, 16, 33, 100, 257, 600}) {
    for (const size_t inner : {1, 2, 3, 7, 8, 15, 16, 37, 64, 65, 300}) {
      if (length * inner > 40000 || (length * inner > 2500 && !IsSampled(10))) continue;
      ASSERT_TRUE(
          IsRightOnSomeInput(Cumsum{GetParam(), {inner == 1 ? 9U : 2U, length, inner}, -2}));
    }
  }
}

TEST_P(EveryCumsum, OfManySmallItems) {
  for (const Shape& shape : {Shape{300, 2, 1}, {70, 5, 3}, {7, 128, 1}, {7, 129, 1}})
    ASSERT_TRUE(IsRightOnSomeInput(Cumsum{GetParam(), shape, 1}));
}

TEST_P(EveryCumsum, OnAnyPool) {
  for (const Shape& shape : {Shape{301, 101, 1}, {1, 100, 333}, {5, 40, 130}, {2, 150001, 1}})
    ASSERT_TRUE(IsRightOnSomeInput(Cumsum{GetParam(), shape, 1}, SomePools()));
}

TEST_P(EveryCumsum, InPlace) {
  for (const size_t inner : {1, 3, 70}) {
    const Cumsum cumsum = {GetParam(), {5, 90, inner}, 1};
    const Bytes input = RandomTensor(GetParam(), Count(cumsum.shape), Mix::kOrdinary, inner);
    Bytes tensor = input;
    ASSERT_TRUE(Succeeds(cumsum.RunEagerly({tensor.data(), tensor.data()})));
    EXPECT_EQ(FindFault(cumsum, input, tensor), "");
  }
}

TEST(Cumsum, CountsPastWhereFp16Stops) {
  const Bytes sums = Apply(Cumsum{kFp16, {3000}, 0}, TensorOf(kFp16, std::vector<double>(3000, 1)));
  EXPECT_EQ(LoadWide(kFp16, sums, 2999), BitsOf(kFp16, 3000));
}

// The last sum is just above a tie, which rounding it first to fp32 would hide.
TEST(Cumsum, RoundsOnce) {
  for (const size_t width : {1, 40}) {
    std::vector<double> values;
    for (const double value : {256.0, 1.0, 0x1p-24}) values.insert(values.end(), width, value);
    const Bytes sums = Apply(Cumsum{kBf16, {3, width}, 0}, TensorOf(kBf16, values));
    EXPECT_EQ(LoadWide(kBf16, sums, width), BitsOf(kBf16, 256));
    EXPECT_EQ(LoadWide(kBf16, sums, 2 * width), BitsOf(kBf16, 258));
  }
}

TEST(Cumsum, TakesAnEmptyTensor) {
  for (const int32_t axis : {0, 1})
    EXPECT_TRUE(Succeeds(Cumsum{kFp32, {0, 3}, axis}.RunEagerly({nullptr, nullptr})));
}

TEST(Cumsum, Refuses) {
  float x[9] = {}, y[8];
  EXPECT_TRUE(IsUnsupported(Cumsum{kQint8, {8}, 0}.RunEagerly({x, y}), "datatype is qint8"));
  EXPECT_TRUE(IsInvalid(Cumsum{kFp32, {8}, 0, 2}.RunEagerly({x, y}), "flags is 0x2"));
  EXPECT_TRUE(IsInvalid(Cumsum{kFp32, {8}, 1}.RunEagerly({x, y}), "axis is 1"));
  EXPECT_TRUE(IsInvalid(Cumsum{kFp32, {8}, 0}.RunEagerly({x, x + 1}), "overlaps input"));
  EXPECT_TRUE(IsInvalid(Cumsum{kFp32, {8}, 0}.RunEagerly({nullptr, nullptr}), "is NULL"));
  EXPECT_TRUE(IsInvalid(Cumsum{kFp32, {SIZE_MAX / 2}, 0}.RunEagerly({x, y}), "input overflows"));
}

}  // namespace
}  // namespace lutra::test::reductions
