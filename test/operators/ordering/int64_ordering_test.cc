// sort, argsort and topk on int64, on each ISA and between guard pages.
#include "test/operators/ordering/runner.h"
#include "test/support/targets.h"

namespace lutra::test {
namespace {

// A sort runs in place.
void ExpectRight(const Ordering& ordering, Spread spread,
                 const std::vector<pthreadpool_t>& pools = {nullptr}) {
  const size_t count = Count(ordering.shape);
  const Bytes input = PackWide(kInt64, MakeWideRow(spread, count, count));
  const Ordered expected = ExpectedOrder(ordering, input);
  for (const lutra_isa_id isa : RunnableIsas()) {
    const TargetScope scope(isa);
    for (pthreadpool_t pool : pools)
      ASSERT_TRUE(Runner(Mode::kLifecycle, true).Gives(ordering, input, expected, pool))
          << ", spread " << static_cast<int>(spread) << ", on " << lutra_isas[isa].name;
  }
}

class Int64OrderingTest : public testing::TestWithParam<std::tuple<Kind, Spread>> {
 protected:
  const Kind kind_ = std::get<0>(GetParam());
  const Spread spread_ = std::get<1>(GetParam());
  size_t variant_ = static_cast<size_t>(spread_);
};

TEST_P(Int64OrderingTest, ShortRows) {
  for (size_t n = 0; n <= 600 && !HasFailure(); n += n < 20 ? 1 : 9) {
    if (n < 20 || IsSampled(14))
      ExpectRight(Variant(kind_, kInt64, {n}, 0, n * 7 / 8 % 67, ++variant_), spread_);
  }
}

TEST_P(Int64OrderingTest, ManyRowsOfAFewElements) {
  for (const size_t n : Sampled<size_t>({2, 3, 9, 20, 32}, 3)) {
    const size_t rows = 3 + 600 / n, k = 1 + ++variant_ % n;
    ExpectRight(Variant(kind_, kInt64, {rows, n}, 1, k, variant_), spread_);
    ExpectRight(Variant(kind_, kInt64, {n, rows}, 0, k, variant_ + 1), spread_);
  }
}

// Long enough for topk to select, for a larger sample of pivots, and for a partition while loading.
TEST_P(Int64OrderingTest, LongRows) {
  for (const size_t n : {1024, 3001, 16385}) {
    if (!IsSampled(n < 4000 ? 2 : 12)) continue;
    for (const size_t k : {size_t{1}, n / 32, n / 2}) {
      if (kind_ == Kind::kTopk || k != 1)
        ExpectRight(Variant(kind_, kInt64, {n}, 0, k, ++variant_), spread_);
    }
  }
}

TEST_P(Int64OrderingTest, InnerAxes) {
  for (const Shape& shape : Sampled<Shape>({{2, 37, 35}, {1, 1100, 3}, {1, 2100, 2}, {5, 1, 3}}, 2))
    ExpectRight(Variant(kind_, kInt64, shape, 1, std::min<size_t>(shape[1], 9), ++variant_),
                spread_, {nullptr, Pool(), FakePool(64)});
}

INSTANTIATE_TEST_SUITE_P(All, Int64OrderingTest,
                         testing::Combine(testing::ValuesIn(kKinds), testing::ValuesIn(kSpreads)));

TEST(Int64Ordering, OneLongRowOnManyThreads) {
  size_t variant = 0;
  for (const Spread spread : Sampled<Spread>({Spread::kLargeGroups, Spread::kAnyBits,
                                              Spread::kNarrow, Spread::kSentinels, Spread::kEqual},
                                             5)) {
    for (const Kind kind : kKinds)
      ExpectRight(Variant(kind, kInt64, {50001}, 0, 20000, ++variant), spread,
                  {Pool(), FakePool(3)});
  }
}

// These are too long to be copied out first, and are read with a stride.
TEST(Int64Ordering, LongRowsSideBySide) {
  for (const Spread spread : Sampled<Spread>({Spread::kLargeGroups, Spread::kNarrow}, 2)) {
    for (const Kind kind : kKinds)
      ExpectRight(Variant(kind, kInt64, {17000, 2}, 0, 7, static_cast<size_t>(kind)), spread,
                  {FakePool(2)});
  }
}

TEST(Int64Ordering, EagerCalls) {
  const Wides x = {5, int64_t{1} << 40, 7};
  Wides sorted(3), values(2), indices(2);
  ASSERT_TRUE(
      Succeeds(Ordering{Kind::kSort, kInt64, {3}}.RunEagerly({x.data(), sorted.data(), nullptr})));
  EXPECT_EQ(sorted, (Wides{5, 7, x[1]}));
  ASSERT_TRUE(Succeeds(Ordering{Kind::kTopk, kInt64, {3}, 0, kDescending, kInt64, 2}.RunEagerly(
      {x.data(), values.data(), indices.data()})));
  EXPECT_EQ(values, (Wides{x[1], 7}));
  EXPECT_EQ(indices, (Wides{1, 2}));
}

}  // namespace
}  // namespace lutra::test
