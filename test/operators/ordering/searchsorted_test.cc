#include <cmath>

#include "test/support/guarded_buffer.h"
#include "test/support/ordering_reference.h"
#include "test/support/pretend_pool.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

constexpr lutra_side kSides[] = {lutra_side_left, lutra_side_right};

class SearchsortedTest
    : public testing::TestWithParam<std::tuple<lutra_datatype, lutra_side, Mode>> {
 protected:
  Bytes Search(lutra_datatype index_type, const Shape& sequence_shape,
               const std::vector<Bits>& sequence, const Shape& values_shape,
               const std::vector<Bits>& values, pthreadpool_t pool) {
    static const GuardedBuffer sequence_pages(1 << 18), values_pages(1 << 18), index_pages(1 << 18);
    const size_t size = values.size() * lutra_datatype_size(index_type);
    const void* s = sequence.empty() ? nullptr : sequence_pages.EndingWith(Pack(type_, sequence));
    const void* v = values_pages.EndingWith(Pack(type_, values));
    uint8_t* indices = index_pages.EndingWith(Bytes(size, 0xA5));
    const Searchsorted search = {type_, index_type, side_, sequence_shape, values_shape};
    if (std::get<2>(GetParam()) == Mode::kEager) {
      EXPECT_TRUE(Succeeds(search.RunEagerly({s, v, indices}, pool)));
      return {indices, indices + size};
    }
    // One operator is reshaped from case to case.
    if (operators_[index_type] == nullptr) Create(search, &operators_[index_type]);
    lutra_operator_t op = operators_[index_type].get();
    EXPECT_TRUE(Succeeds(search.Reshape(op, nullptr, pool)));
    EXPECT_TRUE(Succeeds(search.Setup(op, nullptr, {s, v, indices})));
    EXPECT_TRUE(Succeeds(lutra_run_operator(op, pool)));
    return {indices, indices + size};
  }

  void Check(lutra_datatype index_type, const Shape& sequence_shape, const Shape& values_shape,
             pthreadpool_t pool = nullptr) {
    const size_t count = Count(sequence_shape),
                 rows = Count({sequence_shape.begin(), sequence_shape.end() - 1});
    // topk's reference keeps the zeros and the NaNs in no order of their bits.
    const std::vector<Bits> sequence =
        Unpack(type_, Expected({Kind::kTopk, type_, sequence_shape},
                               MakeRow(Pattern::kMixed, type_, count, count))
                          .values);
    const std::vector<Bits> values = MakeRow(Pattern::kMixed, type_, Count(values_shape), count);
    ASSERT_TRUE(Search(index_type, sequence_shape, sequence, values_shape, values, pool) ==
                PackIndices(index_type, ExpectedPlaces(type_, side_, rows, sequence, values)))
        << count << " elements";
  }

  const lutra_datatype type_ = std::get<0>(GetParam());
  const lutra_side side_ = std::get<1>(GetParam());
  Operator operators_[kFp64 + 1];
};

TEST_P(SearchsortedTest, InBatches) {
  for (const lutra_datatype index_type : kIndexTypes) Check(index_type, {8, 9, 10}, {8, 9, 10});
  Check(kInt32, {7, 300}, {7, 1111}, PretendPool(5));
  Check(kInt32, {700, 50}, {700, 1});
  Check(kInt64, {400, 9}, {400, 3}, PretendPool(5));
  Check(kInt64, {3, 0}, {3, 4});
  Check(kInt64, {3, 4}, {3, 0});
}

TEST_P(SearchsortedTest, InOneSequenceOfEveryLength) {
  for (size_t n = 0; n <= 600; n += IsEmulated() ? 97 : 1)
    Check(kIndexTypes[n % 4], {n}, {n % 5 + 1, 13});
  Check(kInt32, {9}, {});
  for (const size_t n : Thinned<size_t>({4096, 4095, 9000}, 3)) Check(kInt64, {n}, {5000}, Pool());
}

TEST_P(SearchsortedTest, StaysWithinAnUnsortedSequence) {
  const std::vector<Bits> elements = MakeRow(Pattern::kAnyBits, type_, 5000, 1);
  for (const Bits index :
       Unpack(kInt32, Search(kInt32, {5000}, elements, {5000}, elements, nullptr)))
    ASSERT_LE(index, 5000u);
}

INSTANTIATE_TEST_SUITE_P(All, SearchsortedTest,
                         testing::Combine(testing::ValuesIn(kElementTypes),
                                          testing::ValuesIn(kSides), testing::ValuesIn(kModes)));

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
