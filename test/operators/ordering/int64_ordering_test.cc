// sort, argsort, topk and searchsorted on int64, on each ISA and between guard pages.
#include <algorithm>

#include "test/support/guarded_buffer.h"
#include "test/support/int64_reference.h"
#include "test/support/ordering_reference.h"
#include "test/support/pretend_pool.h"
#include "test/support/runners.h"
#include "test/support/targets.h"

namespace lutra::test {
namespace {

// The order and the index datatype vary with `variant`.
Ordering Case(Kind kind, const Shape& shape, int32_t axis, size_t k, size_t variant) {
  return {kind,
          kInt64,
          shape,
          axis,
          variant % 2 ? kDescending : kAscending,
          kIndexTypes[variant / 2 % 4],
          kind == Kind::kTopk ? k : 0};
}

// A sort runs in place.
testing::AssertionResult Gives(const Ordering& ordering, const Wides& input,
                               const Ordered& expected, pthreadpool_t pool) {
  static const GuardedBuffer inputs(2 << 20), values(2 << 20), indices(2 << 20), scratch(8 << 20);
  uint8_t* x = inputs.EndingWith(PackWide(kInt64, input));
  const auto place = [](const GuardedBuffer& pages, const Bytes& bytes) {
    return bytes.empty() ? nullptr : pages.EndingWith(Bytes(bytes.size(), 0xA5));
  };
  uint8_t* y = ordering.kind == Kind::kSort ? x : place(values, expected.values);
  uint8_t* i = place(indices, expected.indices);
  const auto room = [](size_t size) { return scratch.At(GuardedBuffer::Edge::kEnd, size); };
  const lutra_status status = Perform(ordering, Mode::kLifecycle, {x, y, i}, pool, room);
  if (status) return Succeeds(status);
  if (Ordered{{y, y + expected.values.size()}, {i, i + expected.indices.size()}} == expected)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "wrong result";
}

void ExpectRight(const Ordering& ordering, Spread spread,
                 const std::vector<pthreadpool_t>& pools = {nullptr}) {
  const Wides input = MakeWideRow(spread, Count(ordering.shape), Count(ordering.shape));
  const Ordered expected = ExpectedWideOrder(ordering, input);
  for (const lutra_isa_id isa : RunnableIsas()) {
    const TargetScope scope(isa);
    for (pthreadpool_t pool : pools) {
      ASSERT_TRUE(Gives(ordering, input, expected, pool))
          << " from " << NameOf(ordering) << ", spread " << static_cast<int>(spread) << ", on "
          << lutra_isas[isa].name;
    }
  }
}

class Int64OrderingTest : public testing::TestWithParam<std::tuple<Kind, Spread>> {
 protected:
  const Kind kind_ = std::get<0>(GetParam());
  const Spread spread_ = std::get<1>(GetParam());
  size_t variant_ = static_cast<size_t>(spread_);
};

TEST_P(Int64OrderingTest, ShortRows) {
  for (size_t n = 0; n <= 600 && !HasFailure(); n += n < 20 ? 1 : IsEmulated() ? 123 : 9)
    ExpectRight(Case(kind_, {n}, 0, n * 7 / 8 % 67, ++variant_), spread_);
}

// Past where selection starts, a sample grows, and a row is partitioned as it is loaded.
TEST_P(Int64OrderingTest, LongRows) {
  for (const size_t n : Thinned<size_t>({3001, 1024, 16385}, 3)) {
    for (const size_t k : {size_t{1}, n / 32, n / 2}) {
      if (kind_ == Kind::kTopk || k != 1) ExpectRight(Case(kind_, {n}, 0, k, ++variant_), spread_);
    }
  }
}

TEST_P(Int64OrderingTest, InnerAxes) {
  for (const Shape& shape : Thinned<Shape>({{2, 37, 35}, {1, 1100, 3}, {1, 2100, 2}, {5, 1, 3}}, 2))
    ExpectRight(Case(kind_, shape, 1, std::min<size_t>(shape[1], 9), ++variant_), spread_,
                {nullptr, Pool(), PretendPool(64)});
}

INSTANTIATE_TEST_SUITE_P(All, Int64OrderingTest,
                         testing::Combine(testing::ValuesIn(kKinds), testing::ValuesIn(kSpreads)));

TEST(Int64Ordering, OneLongRowOnManyThreads) {
  size_t variant = 0;
  for (const Spread spread : Thinned<Spread>({Spread::kLargeGroups, Spread::kAnyBits,
                                              Spread::kNarrow, Spread::kSentinels, Spread::kEqual},
                                             5)) {
    for (const Kind kind : kKinds)
      ExpectRight(Case(kind, {50001}, 0, 20000, ++variant), spread, {Pool(), PretendPool(3)});
  }
}

// Such rows are not staged, and are read where they lie.
TEST(Int64Ordering, LongRowsSideBySide) {
  for (const Spread spread : Thinned<Spread>({Spread::kLargeGroups, Spread::kNarrow}, 2)) {
    for (const Kind kind : kKinds)
      ExpectRight(Case(kind, {17000, 2}, 0, 7, static_cast<size_t>(kind)), spread,
                  {PretendPool(2)});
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

void ExpectPlaces(Spread spread, size_t rows, size_t length, size_t count, lutra_side side) {
  const Shape sequence_shape = {rows, length}, values_shape = {rows, count};
  const Wides sequence = UnpackWide(kInt64, ExpectedWideOrder({Kind::kSort, kInt64, sequence_shape},
                                                              MakeWideRow(spread, rows * length, 1))
                                                .values);
  // The same seed gives values that are in the sequence.
  const Wides values = MakeWideRow(spread, rows * count, 1);
  const lutra_datatype index_type = kIndexTypes[length % 4];
  const Bytes expected = PackIndices(index_type, ExpectedWidePlaces(side, rows, sequence, values));
  static const GuardedBuffer sequence_pages(1 << 17), value_pages(1 << 17), index_pages(1 << 17);
  uint8_t* indices = index_pages.EndingWith(Bytes(expected.size(), 0xA5));
  const Searchsorted search = {kInt64, index_type, side, sequence_shape, values_shape};
  ASSERT_TRUE(
      Succeeds(search.RunEagerly({sequence_pages.EndingWith(PackWide(kInt64, sequence)),
                                  value_pages.EndingWith(PackWide(kInt64, values)), indices},
                                 Pool())));
  ASSERT_TRUE(Bytes(indices, indices + expected.size()) == expected)
      << length << ", spread " << static_cast<int>(spread);
}

TEST(Int64Searchsorted, PlacesEachValue) {
  for (const Spread spread : Thinned<Spread>({std::begin(kSpreads), std::end(kSpreads)}, 7)) {
    for (const lutra_side side : {lutra_side_left, lutra_side_right}) {
      for (size_t length = 0; length <= 34; length++)
        ExpectPlaces(spread, 1 + length % 3, length, 2 * length + 1, side);
      ExpectPlaces(spread, 3, 4099, 700, side);
    }
  }
}

}  // namespace
}  // namespace lutra::test
