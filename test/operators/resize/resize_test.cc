#include <cmath>

#include "test/support/guarded_run.h"
#include "test/support/reduction_reference.h"
#include "test/support/resize_reference.h"

namespace lutra::test {
namespace {

using reductions::kMixes;
using reductions::RandomTensor;

constexpr lutra_alignment kHalfPixel = lutra_alignment_half_pixel,
                          kCorners = lutra_alignment_corners,
                          kAsymmetric = lutra_alignment_asymmetric;

Elements Apply(const Resize& resize, const Elements& input, RunOptions options = {}) {
  options.is_in_place = false;
  // An element of 8 bytes is held as two of 4.
  const size_t words = lutra_datatype_size(resize.datatype) == 8 ? 2 : 1;
  const lutra_datatype type = words == 2 ? kInt32 : resize.datatype;
  return ApplyOnEveryIsa(resize, {{type, input}}, type, words * Count(OutputShape(resize)),
                         options);
}

testing::AssertionResult IsRight(const Resize& resize, size_t turn, pthreadpool_t pool = nullptr) {
  const lutra_datatype type = resize.datatype == kInt64 ? kInt32 : resize.datatype;
  const Bytes input =
      RandomTensor(resize.datatype, Count(resize.shape), kMixes[turn % std::size(kMixes)], turn);
  RunOptions options = NthOptions(turn);
  if (pool != nullptr) options.pool = pool;
  const std::string fault =
      FindFault(resize, input, Pack(type, Apply(resize, Unpack(type, input), options)));
  if (fault.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << Describe(resize) << ": " << fault;
}

std::vector<Resize> EveryKind() {
  std::vector<Resize> kinds;
  for (const lutra_datatype type : TestableFloats()) kinds.push_back({kBilinear, kHalfPixel, type});
  for (const lutra_datatype type : {kQint8, kQuint8})
    kinds.push_back({kBilinear, kHalfPixel, type});
  for (const lutra_datatype type : {kQuint8, kBf16, kInt32, kInt64})
    kinds.push_back({kNearest, kHalfPixel, type});
  return kinds;
}

TEST(Resize, KnownValues) {
  const auto resize = [](lutra_interpolation interpolation, lutra_alignment alignment,
                         lutra_datatype type, const std::vector<double>& x,
                         const std::vector<double>& y) {
    const Elements input = BitsOf(type, x), expected = BitsOf(type, y);
    EXPECT_TRUE(SameElements(
        type, Apply({interpolation, alignment, type, {1, 1, x.size(), 1}, 1, y.size()}, input),
        expected));
    EXPECT_TRUE(SameElements(
        type, Apply({interpolation, alignment, type, {1, x.size(), 1, 1}, y.size(), 1}, input),
        expected));
  };
  for (const lutra_datatype type : {kFp32, kBf16, kQint8}) {
    resize(kBilinear, kHalfPixel, type, {0, 12}, {0, 3, 9, 12});
    resize(kBilinear, kCorners, type, {0, 12}, {0, 4, 8, 12});
    resize(kBilinear, kAsymmetric, type, {0, 12}, {0, 6, 12, 12});
  }
  resize(kBilinear, kCorners, kFp32, {5, 6, 7}, {5});
  resize(kBilinear, kCorners, kQint8, {0, 1, 2, -5}, {0, 0, 1, 2, 2, -2, -5});
  resize(kNearest, kAsymmetric, kFp32, {1, 2, 3}, {1, 1, 2, 2, 3});
  resize(kNearest, kHalfPixel, kFp32, {1, 2, 3}, {1, 1, 2, 3, 3});
  resize(kNearest, kCorners, kFp32, {1, 2, 3}, {1, 2, 2, 3, 3});
  // A pixel with no weight has no effect.
  resize(kBilinear, kCorners, kFp32, {1, INFINITY, -0.0, NAN},
         {1, INFINITY, INFINITY, INFINITY, -0.0, NAN, NAN});
}

TEST(Resize, AnyShape) {
  Random random(1);
  const auto between = [&](int low, int high) -> size_t { return random.Between(low, high); };
  for (Resize resize : EveryKind()) {
    for (size_t turn = 0; turn < Draws(80, 16); turn++) {
      resize.alignment = kAlignments[turn % 3];
      resize.shape = {between(1, 2), between(1, 6), between(1, 12),
                      between(1, turn % 4 == 0 ? 140 : 9)};
      resize.height = between(1, 7);
      resize.width = between(1, turn % 4 == 1 ? 50 : 12);
      ASSERT_TRUE(IsRight(resize, random.Next()));
    }
  }
}

TEST(Resize, SeveralStripsOnAnyPool) {
  size_t turn = 0;
  for (Resize resize : EveryKind()) {
    for (const Shape& sizes : {Shape{2, 5, 30, 70, 9, 47},
                               {1, 1, 9000, 1, 1, 25001},
                               {1, 3, 2, 2100, 4, 5},
                               {1, 150, 40, 3, 110, 71}}) {
      if (!IsSampled(12)) continue;
      resize.shape = Slice(sizes, 0, 4), resize.height = sizes[4], resize.width = sizes[5];
      turn++;
      ASSERT_TRUE(IsRight(resize, turn, turn % 3 == 0 ? Pool() : FakePool(turn % 3 * 3)));
    }
  }
}

TEST(Resize, TakesEmptyImages) {
  for (const Resize& resize : {Resize{kBilinear, kCorners, kFp32, {0, 2, 2, 3}, 4, 4},
                               Resize{kNearest, kCorners, kFp32, {1, 2, 0, 3}, 4, 0}}) {
    size_t size;
    EXPECT_EQ(ReportedShape(Reshaped(resize, &size)), OutputShape(resize));
    EXPECT_TRUE(Succeeds(resize.RunEagerly({nullptr, nullptr})));
  }
}

TEST(Resize, Refuses) {
  float x[4] = {}, y[16] = {7};
  const Resize valid = {kBilinear, kHalfPixel, kFp32, {1, 2, 2, 1}, 4, 4};
  for (const Mode mode : kModes) {
    const auto run = [&](const auto& change) {
      Resize resize = valid;
      change(resize);
      return Perform(resize, mode, {x, y});
    };
    EXPECT_TRUE(
        IsInvalid(run([](Resize& r) { r.interpolation = static_cast<lutra_interpolation>(2); }),
                  "interpolation is 2"));
    EXPECT_TRUE(IsInvalid(run([](Resize& r) { r.alignment = static_cast<lutra_alignment>(3); }),
                          "alignment is 3"));
    EXPECT_TRUE(IsUnsupported(run([](Resize& r) { r.datatype = kInt32; }), "datatype is int32"));
    EXPECT_TRUE(IsInvalid(run([](Resize& r) { r.flags = 8; }), "flags is 0x8"));
    EXPECT_TRUE(IsInvalid(run([](Resize& r) { r.shape[1] = 0; }), "height is 0"));
    EXPECT_TRUE(IsUnsupported(run([](Resize& r) { r.width = 1 << 24; }), "output_width is 1677"));
    EXPECT_TRUE(IsInvalid(run([](Resize& r) { r.shape[3] = SIZE_MAX / 8; }), "input overflows"));
    EXPECT_TRUE(IsInvalid(Perform(valid, mode, {y + 1, y}), "overlaps input"));
  }
  EXPECT_EQ(y[0], 7);
}

}  // namespace
}  // namespace lutra::test
