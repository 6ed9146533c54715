// sort, argsort and topk against std::stable_sort, with every buffer between guard pages.
#include <array>
#include <cmath>

#include "test/operators/ordering/runner.h"

namespace lutra::test {
namespace {

class OrderingTest : public testing::TestWithParam<std::tuple<Kind, lutra_datatype, Mode>> {
 protected:
  [[nodiscard]] Ordering Case(const Shape& shape, int32_t axis, size_t k, size_t variant) const {
    return Variant(kind_, type_, shape, axis, k, variant);
  }

  const Kind kind_ = std::get<0>(GetParam());
  const lutra_datatype type_ = std::get<1>(GetParam());
  const Mode mode_ = std::get<2>(GetParam());
  Runner runner_{mode_};
};

TEST_P(OrderingTest, TvmsSmallShapes) {
  const std::pair<Shape, int32_t> cases[] = {
      {{2, 3, 4}, 0}, {{1, 4, 6}, 1}, {{3, 5, 6}, -1}, {{1000, 1, 1}, 0}};
  for (const auto& [shape, axis] : cases) {
    for (size_t variant = 0; variant < 8; variant++)
      ASSERT_TRUE(runner_.IsRight(Case(shape, axis, 2, variant), Pattern::kMixed, {Pool()}));
  }
}

TEST_P(OrderingTest, TvmsLargeShapes) {
  SKIP_MOST_IF_EMULATED(13);
  const size_t variant = static_cast<size_t>(type_) + (mode_ == Mode::kEager);
  for (const Shape& shape : {Shape{3, 2000, 6}, {3, 6000, 6}, {1, 122640}})
    ASSERT_TRUE(runner_.IsRight(Case(shape, 1, 2, variant), Pattern::kMixed, {Pool()}));
}

TEST_P(OrderingTest, ShortRows) {
  // One mode takes the odd lengths, and the other the even ones.
  for (const size_t n : Sampled(Range(mode_ == Mode::kEager, 600, 2), 23)) {
    for (const Pattern pattern : {Pattern::kMixed, kPatterns[n / 2 % std::size(kPatterns)]})
      ASSERT_TRUE(runner_.IsRight(Case({n}, 0, n * 7 / 8 % 67, n / 62), pattern));
  }
}

// They are ordered in batches, up to a length that depends on the ISA. A sort runs in place.
TEST_P(OrderingTest, ManyRowsOfAFewElements) {
  Runner runner(mode_, true);
  size_t variant = static_cast<size_t>(type_);
  for (const size_t n : Sampled(Range(1 + (mode_ == Mode::kEager), 35, 2), 5)) {
    const size_t rows = 3 + 1100 / n, k = 1 + ++variant * 5 % n;
    const Pattern pattern = kPatterns[variant % std::size(kPatterns)];
    ASSERT_TRUE(runner.IsRight(Case({rows, n}, 1, k, variant), Pattern::kMixed, {FakePool(2)}));
    ASSERT_TRUE(runner.IsRight(Case({2, n, rows}, 1, k, variant / 3), pattern));
  }
}

INSTANTIATE_TEST_SUITE_P(All, OrderingTest,
                         testing::Combine(testing::ValuesIn(kKinds),
                                          testing::ValuesIn(kElementTypes),
                                          testing::ValuesIn(kModes)));

// It has too many distinct values for a counting sort of a few, and one value that is very common.
TEST(Sort, LongRowOfHalvesThatIsMostlyZero) {
  const Ordering ordering = {Kind::kSort, kFp16, {131073}, 0, kDescending, kIndexTypes[0], 0};
  std::vector<Bits> input(ordering.shape[0]);
  for (size_t i = 0; i < input.size(); i += 9) input[i] = i % 0x7C00;
  EXPECT_TRUE(Runner().IsRight(ordering, Pack(kFp16, input), {nullptr, FakePool(3)}));
}

using ThresholdTest = OrderingTest;

// The lengths at which the method changes: the pivot's sample grows, counting sort or selection
// takes over, or a row is split.
TEST_P(ThresholdTest, OnEachSideInManyPatterns) {
  size_t variant = static_cast<size_t>(type_);
  for (const size_t threshold : {1024, 1600, 3000, 4096, 16384, 32768, 50000, 131072, 262144}) {
    for (const size_t n : {threshold - 1, threshold, threshold + 1}) {
      for (const Pattern pattern : kPatterns) {
        if (++variant % (n < 10000 ? 1 : n < 100000 ? 5 : 11) != 0) continue;
        if (!IsSampled(n < 10000 ? 10 : 25)) continue;
        const Ordering ordering = Case({n}, 0, variant % 3 ? 50 : 1 + variant % 900, variant / 3);
        ASSERT_TRUE(runner_.IsRight(ordering, pattern, {FakePool(1 + variant % 4)}));
      }
    }
  }
}

TEST_P(ThresholdTest, InnerAxesOnAnyThreadCount) {
  size_t variant = static_cast<size_t>(type_);
  for (const Shape& shape :
       {Shape{2, 37, 70}, {1, 1100, 17}, {3, 700, 2}, {1, 40000, 2}, {5, 1, 3}, {2, 300, 5}}) {
    for (const size_t k : {size_t{1}, shape[1]}) {
      if (!IsSampled(Count(shape) > 10000 ? 25 : 3)) continue;
      ASSERT_TRUE(runner_.IsRight(Case(shape, 1, k, ++variant), Pattern::kMixed,
                                  {nullptr, Pool(), FakePool(3), FakePool(64)}));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, ThresholdTest,
                         testing::Combine(testing::ValuesIn(kKinds),
                                          testing::ValuesIn(kElementTypes),
                                          testing::Values(Mode::kLifecycle)));

TEST(Ordering, OneLongRowOnManyThreads) {
  for (const Ordering& ordering :
       Sampled<Ordering>({{Kind::kTopk, kFp32, {540001}, 0, kDescending, kInt64, 1024},
                          {Kind::kTopk, kFp16, {270001}, 0, kAscending, kInt32, 100000},
                          {Kind::kSort, kBf16, {400003}},
                          {Kind::kSort, kQint8, {400003}, 0, kDescending},
                          {Kind::kSort, kInt32, {270001}},
                          {Kind::kArgsort, kFp32, {270001}}},
                         6)) {
    for (const Pattern pattern : Sampled<Pattern>({Pattern::kAnyBits, Pattern::kFew}, 2))
      ASSERT_TRUE(Runner().IsRight(ordering, pattern, {Pool(), FakePool(64)}));
  }
}

// A row with few distinct values is counted. One more value, which the sample misses, must send it
// to the general sort.
TEST(Sort, OfFewValuesAndOneOther) {
  size_t variant = 0;
  for (const lutra_datatype type : kElementTypes) {
    for (const size_t n : {4099, 33001}) {
      for (const size_t values : {1, 2, 5, 16, 17}) {
        for (const size_t other : {n, n - 1, n / 3}) {
          const Ordering ordering = {
              Kind::kSort, type, {n}, 0, ++variant % 2 ? kAscending : kDescending};
          if (!IsSampled(n > 5000 ? 40 : 5)) continue;
          const std::vector<Bits> few = MakeRow(Pattern::kMixed, type, values + 1, variant);
          std::vector<Bits> input(n);
          for (size_t i = 0; i < n; i++) input[i] = few[i == other ? values : i * i / 7 % values];

          ASSERT_TRUE(
              Runner().IsRight(ordering, Pack(type, input), {FakePool(1 + variant % 5 / 3)}));
        }
      }
    }
  }
}

TEST(Topk, TvmsCases) {
  for (const Mode mode : kModes) {
    Runner runner(mode);
    for (size_t variant = 0; variant < 36; variant++) {
      const Ordering ordering = {Kind::kTopk,
                                 variant / 18 ? kFp16 : kFp32,
                                 {20, 100},
                                 static_cast<int32_t>(variant % 3) - 1,
                                 variant / 9 % 2 ? kDescending : kAscending,
                                 kInt64,
                                 std::array<size_t, 3>{0, 1, 5}[variant / 3 % 3]};
      const Bytes input =
          Pack(ordering.datatype, MakeRow(Pattern::kMixed, ordering.datatype, 2000, variant));
      const Ordered both = ExpectedOrder(ordering, input);
      for (const Ordered& wanted : {both, Ordered{both.values, {}}, Ordered{{}, both.indices}})
        ASSERT_TRUE(runner.Gives(ordering, input, wanted));
    }
  }
}

// It goes through argmax, 128 rows or 32,768 elements at a time.
TEST(Topk, OfOne) {
  Runner runner;
  size_t variant = 0;
  for (const lutra_datatype type : {kFp32, kFp16, kBf16, kInt32, kQint8, kQuint8}) {
    for (const Shape& shape : {Shape{300, 7}, Shape{3, 1000}, Shape{2, 50, 3}, Shape{2, 32768},
                               Shape{2, 32769}, Shape{1, 98304}}) {
      for (const Pattern pattern : kPatterns) {
        if (++variant % (Count(shape) > 10000 ? 5 : 1) != 0 || !IsSampled(10)) continue;
        const lutra_datatype index_type = kIndexTypes[variant % std::size(kIndexTypes)];
        ASSERT_TRUE(
            runner.IsRight({Kind::kTopk, type, shape, 1, kDescending, index_type, 1}, pattern));
      }
    }
  }
}

TEST(Topk, OfTheLeastKey) {
  const Ordering ordering = {Kind::kTopk, kInt32, {140000}, 0, kAscending, kInt32, 3};
  const Bytes least = Pack(kInt32, std::vector<Bits>(3, 0x80000000));
  EXPECT_TRUE(Runner().Gives(ordering, Pack(kInt32, std::vector<Bits>(140000, 0x80000000)),
                             {least, PackIndices(kInt32, {0, 1, 2})}));
}

TEST(Ordering, ReportedFaults) {
  for (const Mode mode : kModes) {
    for (const lutra_datatype type : {kFp32, kFp16, kBf16}) {
      const auto packed = [&](const std::vector<double>& values) {
        return Pack(type, BitsOf(type, values));
      };
      Runner runner(mode);
      EXPECT_TRUE(runner.Gives({Kind::kTopk, type, {5}, 0, kDescending, kInt32, 2},
                               packed({1, 2, 5, 4, 5}),
                               {packed({5, 5}), PackIndices(kInt32, {2, 4})}));
      EXPECT_TRUE(runner.Gives({Kind::kTopk, type, {4}, 0, kDescending, kInt32, 3},
                               packed({NAN, 1, 2, 3}), {packed({NAN, 3, 2}), {}}));
      const std::vector<double> infinities(5, INFINITY);
      EXPECT_TRUE(
          runner.Gives({Kind::kSort, type, {5}}, packed(infinities), {packed(infinities), {}}));
    }
  }
}

TEST(Sort, HasTheDocumentedOrderOfEquals) {
  const std::vector<Bits> bits = {0xFC00, 0x8000, 0x0000, 0x7C00, 0x7C01, 0x7E00, 0xFE00, 0xFC01};
  const Bytes sorted = Pack(kFp16, bits), reversed = Pack(kFp16, {bits.rbegin(), bits.rend()});
  EXPECT_TRUE(Runner().Gives({Kind::kSort, kFp16, {8}}, reversed, {sorted, {}}));
  EXPECT_TRUE(Runner().Gives({Kind::kSort, kFp16, {8}, 0, kDescending}, sorted, {reversed, {}}));
}

TEST(Sort, InPlace) {
  Runner in_place(Mode::kEager, true);
  for (const lutra_datatype type : {kFp16, kFp32, kQuint8}) {
    for (const Shape& shape : Sampled<Shape>({{70000, 1}, {500, 9}, {33000, 2}}, 3))
      EXPECT_TRUE(
          in_place.IsRight({Kind::kSort, type, shape, 0}, Pattern::kAnyBits, {FakePool(3)}));
  }
}

}  // namespace
}  // namespace lutra::test
