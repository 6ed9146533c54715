#include <cmath>

#include "test/operators/ordering/runner.h"

namespace lutra::test {
namespace {

constexpr lutra_side kSides[] = {lutra_side_left, lutra_side_right};

class SearchsortedTest
    : public testing::TestWithParam<std::tuple<lutra_datatype, lutra_side, Mode>> {
 protected:
  Bytes Search(const Searchsorted& search, const Bytes& sequence, const Bytes& values,
               pthreadpool_t pool = nullptr) {
    static const GuardedBuffer sequence_pages(1 << 19), values_pages(1 << 18), index_pages(1 << 18);
    const size_t size = Count(search.values) * lutra_datatype_size(search.index_datatype);
    uint8_t* indices = index_pages.EndingWith(Bytes(size, 0xA5));
    const Addresses at = {sequence.empty() ? nullptr : sequence_pages.EndingWith(sequence),
                          values_pages.EndingWith(values), indices};
    if (std::get<2>(GetParam()) == Mode::kEager) {
      EXPECT_TRUE(Succeeds(search.RunEagerly(at, pool)));
      return {indices, indices + size};
    }
    // One operator is reshaped from case to case.
    Operator& op = operators_[search.index_datatype];
    if (op == nullptr) Create(search, &op);
    EXPECT_TRUE(Succeeds(search.Reshape(op.get(), nullptr, pool)));
    EXPECT_TRUE(Succeeds(search.Setup(op.get(), nullptr, at)));
    EXPECT_TRUE(Succeeds(lutra_run_operator(op.get(), pool)));
    return {indices, indices + size};
  }

  // The same seed gives the same first elements, so many values are in the sequence.
  [[nodiscard]] Bytes Row(size_t count, size_t seed) const {
    if (type_ == kInt64) return PackWide(type_, MakeWideRow(spread_, count, seed));
    return Pack(type_, MakeRow(Pattern::kMixed, type_, count, seed));
  }

  void Check(lutra_datatype index_type, const Shape& sequence_shape, const Shape& values_shape,
             pthreadpool_t pool = nullptr) {
    const Searchsorted search = {type_, index_type, side_, sequence_shape, values_shape};
    const size_t count = Count(sequence_shape);
    // Unlike sort's, topk's reference leaves equal zeros and NaNs in no order of their bits.
    const Bytes sequence =
        ExpectedOrder({Kind::kTopk, type_, sequence_shape}, Row(count, count)).values;
    const Bytes values = Row(Count(values_shape), count);
    ASSERT_TRUE(Search(search, sequence, values, pool) == ExpectedIndices(search, sequence, values))
        << count << " elements, spread " << static_cast<int>(spread_);
  }

  const lutra_datatype type_ = std::get<0>(GetParam());
  const lutra_side side_ = std::get<1>(GetParam());
  Spread spread_ = Spread::kAnyBits;
  Operator operators_[kFp64 + 1];
};

TEST_P(SearchsortedTest, InBatches) {
  for (const lutra_datatype index_type : kIndexTypes) Check(index_type, {8, 9, 10}, {8, 9, 10});
  Check(kInt32, {7, 300}, {7, 1111}, FakePool(5));
  Check(kInt32, {700, 50}, {700, 1});
  Check(kInt64, {400, 9}, {400, 3}, FakePool(5));
  Check(kInt64, {3, 0}, {3, 4});
  Check(kInt64, {3, 4}, {3, 0});
}

TEST_P(SearchsortedTest, InOneSequenceOfAnyLength) {
  for (const size_t n : Sampled(Range(0, 600), 90)) Check(kIndexTypes[n % 4], {n}, {n % 5 + 1, 13});
  Check(kInt32, {9}, {});
  for (const size_t n : Sampled<size_t>({4096, 4095, 9000}, 3)) Check(kInt64, {n}, {5000}, Pool());
}

TEST_P(SearchsortedTest, StaysWithinAnUnsortedSequence) {
  const Bytes elements = Pack(type_, MakeRow(Pattern::kAnyBits, type_, 5000, 1));
  const Searchsorted search = {type_, kInt32, side_, {5000}, {5000}};
  for (const Bits index : Unpack(kInt32, Search(search, elements, elements)))
    ASSERT_LE(index, 5000u);
}

INSTANTIATE_TEST_SUITE_P(All, SearchsortedTest,
                         testing::Combine(testing::ValuesIn(kElementTypes),
                                          testing::ValuesIn(kSides), testing::ValuesIn(kModes)));

using Int64SearchsortedTest = SearchsortedTest;

TEST_P(Int64SearchsortedTest, PlacesEachValue) {
  for (const Spread spread : Sampled<Spread>({std::begin(kSpreads), std::end(kSpreads)}, 12)) {
    spread_ = spread;
    for (size_t n = 0; n <= 34; n++)
      Check(kIndexTypes[n % 4], {1 + n % 3, n}, {1 + n % 3, 2 * n + 1});
    Check(kFp64, {3, 4099}, {3, 700}, Pool());
  }
}

INSTANTIATE_TEST_SUITE_P(All, Int64SearchsortedTest,
                         testing::Combine(testing::Values(kInt64), testing::ValuesIn(kSides),
                                          testing::ValuesIn(kModes)));

lutra_status SearchFloats(lutra_datatype index_type, lutra_side side, const Shape& sequence,
                          const Shape& values, const Addresses& at) {
  return Searchsorted{kFp32, index_type, side, sequence, values}.RunEagerly(at);
}

TEST(Searchsorted, TakesTheZerosAndTheNansAsEqual) {
  const float sequence[] = {-1, 0.0f, -0.0f, INFINITY, -NAN, NAN}, values[] = {-0.0f, 0.0f, NAN};
  std::vector<int32_t> indices(3);
  ASSERT_TRUE(Succeeds(
      SearchFloats(kInt32, lutra_side_left, {6}, {3}, {sequence, values, indices.data()})));
  EXPECT_EQ(indices, (std::vector{1, 1, 4}));
  ASSERT_TRUE(Succeeds(
      SearchFloats(kInt32, lutra_side_right, {6}, {3}, {sequence, values, indices.data()})));
  EXPECT_EQ(indices, (std::vector{3, 3, 6}));
}

TEST(Searchsorted, Refuses) {
  float x[8] = {}, y[8];
  const lutra_side left = lutra_side_left;
  EXPECT_TRUE(IsInvalid(SearchFloats(kInt32, static_cast<lutra_side>(2), {2}, {2}, {x, x, y}),
                        "side is 2"));
  EXPECT_TRUE(
      IsUnsupported(SearchFloats(kQuint8, left, {2}, {2}, {x, x, y}), "index_datatype is quint8"));
  EXPECT_TRUE(IsInvalid(SearchFloats(kInt32, left, {}, {2}, {x, x, y}), "num_sequence_dims is 0"));
  EXPECT_TRUE(IsInvalid(SearchFloats(kInt32, left, {2, 2}, {2}, {x, x, y}), "values_shape [2]"));
  EXPECT_TRUE(IsInvalid(SearchFloats(kInt32, left, {2, 2}, {3, 2}, {x, x, y}), "only in the last"));
  EXPECT_TRUE(
      IsInvalid(SearchFloats(kFp32, left, {(1 << 24) + 1}, {2}, {x, x, y}), "up to 16777217"));
  EXPECT_TRUE(IsInvalid(SearchFloats(kInt32, left, {2}, {2}, {nullptr, x, y}), "sequence is NULL"));
  EXPECT_TRUE(IsInvalid(SearchFloats(kInt32, left, {2}, {2}, {x, y, y}), "overlaps values"));
  if (sizeof(size_t) == 8) {
    EXPECT_TRUE(
        IsUnsupported(SearchFloats(kInt64, left, {size_t{1} << 31}, {2}, {x, x, y}), "2^31"));
  }
}

}  // namespace
}  // namespace lutra::test
