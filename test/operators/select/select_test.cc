// Select against a loop over bytes, in any layout, between guard pages.
#include <array>
#include <cmath>
#include <list>

#include "test/support/fused_reference.h"
#include "test/support/guarded_buffer.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

using Bytes = std::vector<uint8_t>;
using Views = std::array<View, 3>;

lutra_status Select(lutra_datatype type, Mode mode, const Views& views, const void* condition,
                    const void* a, const void* b, void* output, uint32_t flags = 0) {
  lutra_layout layouts[3];
  for (size_t i = 0; i < 3; i++)
    layouts[i] = {views[i].shape.size(), views[i].shape.data(), views[i].strides.data()};
  if (mode == Mode::kEager)
    return lutra_run_select_nd(type, flags, layouts, condition, a, b, output, Pool());
  lutra_operator_t op = nullptr;
  lutra_status status = lutra_create_select_nd(type, flags, &op);
  const Operator owner(op);
  if (!status) status = lutra_reshape_select_nd(op, layouts, Pool());
  if (!status) status = lutra_setup_select_nd(op, condition, a, b, output);
  return status ? status : lutra_run_operator(op, Pool());
}

void Check(lutra_datatype type, Mode mode, const Shape& shape, const Views& views,
           bool is_in_place = false) {
  const size_t size = lutra_datatype_size(type);
  Random random(Count(shape));
  std::list<GuardedBuffer> pages;
  const auto place = [&](const Bytes& bytes) {
    return pages.emplace_back(bytes.size()).EndingWith(bytes);
  };
  const uint8_t* condition = place(Pack(kBool, random.Elements(kBool, views[0].Span())));
  uint8_t* a = place(Pack(kQuint8, random.Elements(kQuint8, views[1].Span() * size)));
  const uint8_t* b = place(Pack(kQuint8, random.Elements(kQuint8, views[2].Span() * size)));
  const std::vector<size_t> at[] = {views[0].Offsets(shape), views[1].Offsets(shape),
                                    views[2].Offsets(shape)};
  Bytes expected;
  for (size_t i = 0; i < Count(shape); i++) {
    const uint8_t* chosen = condition[at[0][i]] ? a + at[1][i] * size : b + at[2][i] * size;
    expected.insert(expected.end(), chosen, chosen + size);
  }
  uint8_t* output = is_in_place ? a : place(Bytes(expected.size(), 0xA5));
  ASSERT_TRUE(Succeeds(Select(type, mode, views, condition, a, b, output)));
  EXPECT_TRUE(Bytes(output, output + expected.size()) == expected)
      << lutra_datatype_name(type) << " " << testing::PrintToString(shape);
}

constexpr lutra_datatype kTypes[] = {
    kFp32, kFp16, kBf16, kInt32, kQint8, kQuint8, kBool, lutra_datatype_int64, lutra_datatype_fp64};

TEST(Select, InAnyLayout) {
  Random random(1);
  for (const lutra_datatype type : kTypes) {
    for (int trial = 0; trial < (IsEmulated() ? 6 : 40); trial++) {
      const size_t extents[] = {1, 2, 3, 7, 40, 197};
      Shape shape;
      for (int rank = random.Between(0, 4); rank != 0; rank--)
        shape.push_back(Count(shape) > 300 ? 2 : extents[random.Next() % std::size(extents)]);
      Views views;
      for (int i = 0; i < 3; i++) {
        Shape own = shape;
        for (size_t& extent : own)
          extent = i != trial % 3 && random.Between(0, 2) == 0 ? 1 : extent;
        views[i] = RandomView(random, own);
      }
      Check(type, kModes[trial % 2], shape, views);
    }
  }
}

TEST(Select, MasksAttentionScoresInPlace) {
  const Shape scores = {2, IsEmulated() ? 1u : 6u, 33, 197};
  for (const lutra_datatype type : {kFp32, kFp16, kQint8, lutra_datatype_int64})
    Check(type, Mode::kLifecycle, scores,
          {DenseView({2, 1, 1, 197}), DenseView(scores), DenseView({})}, true);
}

TEST(Select, CopiesBits) {
  const View pair = DenseView({2});
  const uint8_t condition[] = {1, 0};
  const float a[] = {-0.0f, NAN}, b[] = {INFINITY, -0.0f};
  std::vector<Bits> y(2);
  ASSERT_TRUE(Succeeds(Select(kFp32, Mode::kEager, {pair, pair, pair}, condition, a, b, y.data())));
  EXPECT_EQ(y, std::vector<Bits>(2, 0x80000000));
}

TEST(Select, RefusesBadArgumentsAndWritesNothing) {
  const View four = DenseView({4});
  std::vector<float> x(8, 1), y(4, 7);
  for (const Mode mode : kModes) {
    const auto select = [&](lutra_datatype type, const View& b, void* output, uint32_t flags = 0) {
      return Select(type, mode, {four, four, b}, x.data(), x.data(), x.data(), output, flags);
    };
    EXPECT_TRUE(IsInvalid(select(lutra_datatype_invalid, four, y.data()), "datatype is 0"));
    EXPECT_TRUE(IsInvalid(select(kFp32, four, y.data(), 1), "flags is 0x1"));
    EXPECT_TRUE(IsInvalid(select(kFp32, DenseView({3}), y.data()), "b [3]"));
    EXPECT_TRUE(IsInvalid(select(kFp32, four, nullptr), "output is NULL"));
    EXPECT_TRUE(IsInvalid(select(kFp32, four, x.data()), "overlaps condition"));
    EXPECT_TRUE(Succeeds(
        Select(kFp32, mode, {DenseView({0, 1}), four, four}, nullptr, nullptr, nullptr, nullptr)));
  }
  EXPECT_TRUE(IsInvalid(
      lutra_run_select_nd(kFp32, 0, nullptr, x.data(), x.data(), x.data(), y.data(), nullptr),
      "layouts is NULL"));
  EXPECT_EQ(y, std::vector<float>(4, 7));
}

}  // namespace
}  // namespace lutra::test
