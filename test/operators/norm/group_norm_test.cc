#include <cfloat>

#include "test/support/guarded_run.h"
#include "test/support/norm_reference.h"

namespace lutra::test {
namespace {

Elements Apply(const GroupNorm& norm, const NormInputs& inputs, const RunOptions& options = {}) {
  return ApplyOnEveryIsa(norm,
                         {{norm.datatype, inputs.input},
                          {norm.WeightType(), inputs.weight},
                          {norm.WeightType(), inputs.bias}},
                         norm.datatype, inputs.input.size(), options);
}

std::string Fault(const GroupNorm& norm, const NormInputs& inputs, const RunOptions& options = {}) {
  return FindFault(norm, inputs, Apply(norm, inputs, options));
}

Elements Fp32(const std::vector<double>& values) { return BitsOf(kFp32, values); }

TEST(GroupNorm, KnownValues) {
  for (const double size : {1e30, double{FLT_MAX}, 1.0, 1e-30, 0x1p-149}) {
    for (const Shape& shape : {Shape{1, 2, 1}, {1, 1, 2}})
      EXPECT_EQ(Apply({kFp32, 1, shape, 0}, {Fp32({size, -size})}), Fp32({1, -1})) << size;
  }
  EXPECT_EQ(Apply({kFp32, 2, {1, 2, 2}, 0}, {Fp32({1, 8, 3, 4}), {}, Fp32({2, 3}), Fp32({10, 20})}),
            Fp32({8, 23, 12, 17}));
  EXPECT_EQ(Apply({kFp32, 1, {1, 2, 1}}, {Fp32({FLT_MAX, FLT_MAX}), {}, {}, Fp32({5})}),
            Fp32({5, 5}));
}

TEST(GroupNorm, SpoilsOnlyTheGroupOfANanOrAnInfinity) {
  for (const double bad : {double{NAN}, HUGE_VAL}) {
    for (const Elements& x : {Fp32({bad, 1, 2, 3}), Fp32({2, 1, bad, 3})})
      EXPECT_TRUE(
          SameElements(kFp32, Apply({kFp32, 2, {1, 2, 2}, 0}, {x}), Fp32({NAN, -1, NAN, 1})));
  }
}

TEST(GroupNorm, AnyShape) {
  Random random(1);
  const auto between = [&](int low, int high) -> size_t { return random.Between(low, high); };
  for (const lutra_datatype type : TestableFloats()) {
    for (size_t turn = 0; turn < Draws(160, 16); turn++) {
      const size_t groups = between(1, turn % 5 == 0 ? 40 : 3);
      const size_t channels = groups * between(1, turn % 5 == 1 ? 60 : 4);
      GroupNorm norm = {
          type,
          groups,
          {between(1, 2), between(1, 1 + 2000 / static_cast<int>(channels)), channels}};
      norm.flags = random.Next() & LUTRA_FLAG_FP32_WEIGHTS;
      NormInputs inputs = {Uniform(type, Count(norm.shape), random.Between(-9, 9), 2, turn)};
      if (between(0, 2) != 0) inputs.weight = Uniform(norm.WeightType(), channels, 1, 2, 2);
      if (between(0, 2) != 0) inputs.bias = Uniform(norm.WeightType(), channels, 0, 2, 3);
      ASSERT_EQ(Fault(norm, inputs, NthOptions(turn)), "") << testing::PrintToString(norm.shape);
    }
  }
}

TEST(GroupNorm, AnyMeanAndDeviation) {
  for (const double center : {0.0, 1e-38, 1e-20, 1.0, -1e10, 1e38}) {
    for (const double spread : {1e-7, 1e-4, 1.0}) {
      for (const float epsilon : {0.0f, 1e-5f, FLT_MAX}) {
        if (!IsSampled(4)) continue;
        const GroupNorm norm = {kFp32, 2, {1, 301, 6}, epsilon};
        Elements x = Uniform(kFp32, Count(norm.shape), center, (center == 0 ? 1 : center) * spread);
        ASSERT_EQ(Fault(norm, {x}), "") << center << " " << spread << " " << epsilon;
        // The sums are taken from the first element.
        x[0] = BitsOf(kFp32, -center - 1e4);
        ASSERT_EQ(Fault(norm, {x}), "") << center << " " << spread << " " << epsilon;
      }
    }
  }
}

TEST(GroupNorm, HasTheSameBitsOnAnyPoolAndInAnyBatch) {
  for (const Shape& shape : Sampled<Shape>({{1, 40001, 3}, {2, 700, 96}, {13, 100, 66}}, 3)) {
    GroupNorm norm = {kFp32, 3, shape};
    const NormInputs inputs = {Uniform(kFp32, Count(shape), 5, 2)};
    const Elements expected = Apply(norm, inputs);
    ASSERT_EQ(FindFault(norm, inputs, expected), "");
    for (pthreadpool_t pool : {Pool(), FakePool(3)})
      EXPECT_TRUE(
          SameElements(kFp32, Apply(norm, inputs, {Mode::kLifecycle, pool, true}), expected));
    norm.shape[0] = 1;
    const size_t count = Count(norm.shape), first = expected.size() - count;
    EXPECT_TRUE(SameElements(kFp32, Apply(norm, {Slice(inputs.input, first, count)}),
                             Slice(expected, first, count)));
  }
}

TEST(GroupNorm, Refuses) {
  float x[8] = {}, y[8] = {7};
  for (const Mode mode : kModes) {
    const auto run = [&](const GroupNorm& norm) {
      return Perform(norm, mode, {x, nullptr, nullptr, y});
    };
    EXPECT_TRUE(IsUnsupported(run({kQint8, 1, {1, 2, 2}}), "datatype is qint8"));
    EXPECT_TRUE(IsInvalid(run({kFp32, 0, {1, 2, 2}}), "groups is 0"));
    EXPECT_TRUE(IsInvalid(run({kFp32, 3, {1, 2, 4}}), "multiple of groups, 3"));
    EXPECT_TRUE(IsInvalid(run({kFp32, 1, {1, 2, 2}, -1}), "epsilon is -1"));
    EXPECT_TRUE(IsInvalid(run({kFp32, 1, {1, 2, 2}, 0, 1}), "flags is 0x1"));
    EXPECT_TRUE(IsInvalid(run({kFp32, 1, {SIZE_MAX / 4, 2, 2}}), "input overflows"));
    EXPECT_TRUE(Succeeds(run({kFp32, 1, {1, 0, 2}})));
    EXPECT_TRUE(IsInvalid(Perform(GroupNorm{kFp32, 1, {1, 2, 2}}, mode, {x, y, nullptr, y}),
                          "overlaps weight"));
  }
  EXPECT_EQ(y[0], 7);
}

}  // namespace
}  // namespace lutra::test
