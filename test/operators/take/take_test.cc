#include <algorithm>

#include "test/support/fake_pool.h"
#include "test/support/guarded_buffer.h"
#include "test/support/ordering_reference.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

constexpr lutra_take_mode kChecked = lutra_take_mode_checked, kClip = lutra_take_mode_clip,
                          kWrap = lutra_take_mode_wrap;

using TakeTest = testing::TestWithParam<std::tuple<lutra_datatype, lutra_take_mode, Mode>>;

std::vector<int64_t> RandomIndices(Random& random, const Take& take, int length) {
  const bool may_be_outside = take.mode != kChecked || random.Between(0, 3) == 0;
  const int64_t far = take.index_datatype == kInt32 ? INT32_MAX : INT64_MAX;
  std::vector<int64_t> indices(Count(take.indices_shape));
  for (int64_t& index : indices) {
    const int64_t outside[] = {length, -length - 1, far, -far - 1, random.Between(-9999, 9999)};
    index = may_be_outside && random.Between(0, 3) == 0 ? outside[random.Between(0, 4)]
                                                        : random.Between(-length, length - 1);
    if (take.index_datatype == kQuint8)
      index = (may_be_outside || index >= 0 ? index : ~index) & 255;
  }
  return indices;
}

TEST_P(TakeTest, AnyAxisAndBatch) {
  const auto [index_type, mode, run_mode] = GetParam();
  static const GuardedBuffer data_pages(1 << 20), index_pages(1 << 20), output_pages(1 << 20);
  const std::vector<std::tuple<Shape, Shape, int32_t, size_t>> cases = {
      {{5}, {}, 0, 0},
      {{200}, {30, 20}, 0, 0},
      {{300}, {20000}, -1, 0},
      {{40, 77}, {3, 4}, 0, 0},
      {{900, 7}, {2}, 1, 0},
      {{3, 9, 2}, {700}, -2, 0},
      {{4, 6, 4}, {4, 5}, 1, 1},
      {{2, 3, 50, 6}, {2, 3, 30}, 3, 2},
      {{2, 3, 5}, {2}, 2, 1},
      {{9, 3000}, {40}, 0, 0},
      {{4, 3}, {0}, 0, 0},
      {{0, 3}, {2}, 1, 0},
      {{3, 150, 4, 2}, {3, 3}, 2, 1},
      {{7001, 3}, {2}, 1, 0}};
  Random random(1);
  for (const lutra_datatype type : {kQint8, kBf16, kFp32, kFp64}) {
    for (const auto& [data_shape, indices_shape, axis, batch_dims] : cases) {
      if (!IsSampled(Count(data_shape) + Count(indices_shape) > 2000 ? 20 : 2)) continue;
      const Take take = {type, index_type, mode, data_shape, indices_shape, axis, batch_dims};

      ASSERT_EQ(ReportedShape(Reshaped(take, nullptr)), OutputShape(take));
      Bytes data(Count(data_shape) * lutra_datatype_size(type));
      for (uint8_t& byte : data) byte = static_cast<uint8_t>(random.Next());
      const size_t length = data_shape[(data_shape.size() + axis) % data_shape.size()];
      const std::vector<int64_t> indices = RandomIndices(random, take, static_cast<int>(length));
      const Bytes untouched(Count(OutputShape(take)) * lutra_datatype_size(type), 0xA5);
      const std::optional<Bytes> expected = Expected(take, data, indices);
      uint8_t* output = output_pages.EndingWith(untouched);
      const lutra_status status =
          Perform(take, run_mode,
                  {data_pages.EndingWith(data),
                   index_pages.EndingWith(PackIndices(index_type, indices)), output},
                  type == kFp32 ? Pool() : FakePool(3));
      ASSERT_TRUE(expected ? Succeeds(status) : IsInvalid(status, "indices["));
      ASSERT_TRUE(Bytes(output, output + untouched.size()) == expected.value_or(untouched))
          << lutra_datatype_name(type) << " " << testing::PrintToString(data_shape);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, TakeTest,
                         testing::Combine(testing::Values(kInt32, kInt64, kQuint8),
                                          testing::Values(kChecked, kClip, kWrap),
                                          testing::ValuesIn(kModes)));

TEST(Take, KnownValues) {
  const int32_t data[] = {1, 2, 3, 4, 5};
  const auto take = [&](lutra_take_mode mode, std::vector<int32_t> indices) {
    std::vector<int32_t> output(3);
    EXPECT_TRUE(Succeeds(Perform(Take{kInt32, kInt32, mode, {5}, {3}}, Mode::kEager,
                                 {data, indices.data(), output.data()})));
    return output;
  };
  EXPECT_EQ(take(kChecked, {-1, -3, 0}), (std::vector{5, 3, 1}));
  EXPECT_EQ(take(kClip, {-1, 9, 2}), (std::vector{1, 5, 3}));
  EXPECT_EQ(take(kWrap, {-1, 9, -11}), (std::vector{5, 5, 5}));
}

TEST(Take, NamesTheFirstBadIndexOnAnyThreadCount) {
  std::vector<int32_t> indices(100000), output(100000);
  indices[60000] = 5;
  indices[90000] = -6;
  const int32_t data[5] = {};
  for (pthreadpool_t pool : {pthreadpool_t{}, Pool(), FakePool(7)}) {
    EXPECT_TRUE(IsInvalid(Perform(Take{kInt32, kInt32, kChecked, {5}, {100000}}, Mode::kEager,
                                  {data, indices.data(), output.data()}, pool),
                          "indices[60000] is 5; it must be from -5 to 4"));
  }
}

TEST(Take, Refuses) {
  int32_t x[8] = {}, y[8];
  const auto run = [&](const Take& take) { return Perform(take, Mode::kLifecycle, {x, x, y}); };
  EXPECT_TRUE(IsInvalid(run({lutra_datatype_invalid, kInt32, kClip, {2}, {2}}), "datatype is 0"));
  EXPECT_TRUE(IsUnsupported(run({kFp32, kFp32, kClip, {2}, {2}}), "index_datatype is fp32"));
  EXPECT_TRUE(
      IsInvalid(run({kFp32, kInt32, static_cast<lutra_take_mode>(3), {2}, {2}}), "mode is 3"));
  EXPECT_TRUE(IsInvalid(run({kFp32, kInt32, kClip, {2}, {2}, 1}), "axis is 1"));
  EXPECT_TRUE(IsInvalid(run({kFp32, kInt32, kClip, {2, 2}, {2}, 0, 1}), "batch_dims is 1"));
  EXPECT_TRUE(IsInvalid(run({kFp32, kInt32, kClip, {2, 2}, {}, 1, 1}), "batch_dims is 1"));
  EXPECT_TRUE(IsInvalid(run({kFp32, kInt32, kClip, {2, 2}, {3}, 1, 1}), "must be equal"));
  EXPECT_TRUE(IsUnsupported(run({kFp32, kInt32, kClip, Shape(5, 1), Shape(5, 1)}), "9 dimensions"));
  EXPECT_TRUE(IsInvalid(run({kFp32, kInt32, kWrap, {0}, {2}}), "nothing to take"));
  EXPECT_TRUE(
      IsInvalid(run({kFp32, kQuint8, kClip, {2, 1 << 20}, {SIZE_MAX >> 20}}), "output overflows"));
  EXPECT_TRUE(IsInvalid(Perform(Take{kFp32, kInt32, kClip, {2}, {2}}, Mode::kEager, {x, y, y}),
                        "overlaps indices"));
}

}  // namespace
}  // namespace lutra::test
