// Select against a loop over bytes, in any layout, between guard pages.
#include <cmath>

#include "test/support/guarded_run.h"

namespace lutra::test {
namespace {

using Views = std::vector<View>;

void Check(lutra_datatype type, Mode mode, const Shape& shape, const Views& views,
           bool is_in_place = false) {
  const size_t size = lutra_datatype_size(type);
  Random random(Count(shape));
  GuardedRun run({mode, Pool()});
  const uint8_t* condition = run.Place(kBool, random.Elements(kBool, views[0].Span()));
  uint8_t* a = run.Place(kQuint8, random.Elements(kQuint8, views[1].Span() * size));
  const uint8_t* b = run.Place(kQuint8, random.Elements(kQuint8, views[2].Span() * size));
  const Select select = {type, views};
  const Bytes expected = select.Expected(condition, a, b);
  uint8_t* output = is_in_place ? a : run.Allocate(expected.size());
  ASSERT_TRUE(Succeeds(run.Run(select, {condition, a, b, output})));
  EXPECT_TRUE(Bytes(output, output + expected.size()) == expected)
      << lutra_datatype_name(type) << " " << testing::PrintToString(shape);
}

constexpr lutra_datatype kTypes[] = {kFp32,   kFp16, kBf16,  kInt32, kQint8,
                                     kQuint8, kBool, kInt64, kFp64};

TEST(Select, InAnyLayout) {
  Random random(1);
  for (const lutra_datatype type : kTypes) {
    for (size_t trial = 0; trial < Draws(40, 7); trial++) {
      const size_t extents[] = {1, 2, 3, 7, 40, 197};
      Shape shape;
      for (int rank = random.Between(0, 4); rank != 0; rank--)
        shape.push_back(Count(shape) > 300 ? 2 : extents[random.Next() % std::size(extents)]);
      Views views(3);
      for (size_t i = 0; i < 3; i++) {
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
  const Shape scores = {2, Draws(6, 6), 33, 197};
  for (const lutra_datatype type : {kFp32, kFp16, kQint8, kInt64})
    Check(type, Mode::kLifecycle, scores,
          {DenseView({2, 1, 1, 197}), DenseView(scores), DenseView({})}, true);
}

TEST(Select, CopiesBits) {
  const View pair = DenseView({2});
  const uint8_t condition[] = {1, 0};
  const float a[] = {-0.0f, NAN}, b[] = {INFINITY, -0.0f};
  std::vector<Bits> y(2);
  ASSERT_TRUE(Succeeds(
      Perform(Select{kFp32, {pair, pair, pair}}, Mode::kEager, {condition, a, b, y.data()})));
  EXPECT_EQ(y, std::vector<Bits>(2, 0x80000000));
}

TEST(Select, RefusesBadArgumentsAndWritesNothing) {
  const View four = DenseView({4});
  std::vector<float> x(8, 1), y(4, 7);
  for (const Mode mode : kModes) {
    const auto select = [&](lutra_datatype type, const View& b, void* output, uint32_t flags = 0) {
      return Perform(Select{type, {four, four, b}, flags}, mode,
                     {x.data(), x.data(), x.data(), output});
    };
    EXPECT_TRUE(IsInvalid(select(lutra_datatype_invalid, four, y.data()), "datatype is 0"));
    EXPECT_TRUE(IsInvalid(select(kFp32, four, y.data(), 1), "flags is 0x1"));
    EXPECT_TRUE(IsInvalid(select(kFp32, DenseView({3}), y.data()), "b [3]"));
    EXPECT_TRUE(IsInvalid(select(kFp32, four, nullptr), "output is NULL"));
    EXPECT_TRUE(IsInvalid(select(kFp32, four, x.data()), "overlaps condition"));
    EXPECT_TRUE(Succeeds(Perform(Select{kFp32, {DenseView({0, 1}), four, four}}, mode,
                                 {nullptr, nullptr, nullptr, nullptr})));
  }
  EXPECT_TRUE(IsInvalid(
      lutra_run_select_nd(kFp32, 0, nullptr, x.data(), x.data(), x.data(), y.data(), nullptr),
      "layouts is NULL"));
  EXPECT_EQ(y, std::vector<float>(4, 7));
}

}  // namespace
}  // namespace lutra::test
