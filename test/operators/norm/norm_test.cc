#include <cfloat>
#include <cmath>

#include "test/support/guarded_run.h"
#include "test/support/norm_reference.h"

namespace lutra::test {
namespace {

constexpr lutra_norm kLayer = lutra_norm_layer, kRms = lutra_norm_rms, kL2 = lutra_norm_l2;

enum class Sum { kNone, kApart, kInput, kResidual };

// Also checks the sum, and that the gaps between the output's rows are as they were.
Elements ApplyOnce(const Norm& norm, const NormInputs& inputs, const RunOptions& options, Sum sum) {
  const lutra_datatype type = norm.datatype;
  GuardedRun run(options);
  uint8_t *input = run.Place(type, inputs.input), *residual = run.Place(type, inputs.residual);
  const size_t span = norm.Span(norm.output_stride);
  const bool is_in_place =
      options.is_in_place && sum != Sum::kInput && norm.input_stride == norm.output_stride;
  uint8_t* output = is_in_place ? input : run.Allocate(span * SizeOf(type));
  uint8_t* total = sum == Sum::kApart      ? run.Allocate(inputs.input.size() * SizeOf(type))
                   : sum == Sum::kInput    ? input
                   : sum == Sum::kResidual ? residual
                                           : nullptr;
  Elements gaps = GuardedRun::Read(type, output, span);
  EXPECT_TRUE(Succeeds(run.Run(norm, {input, residual, run.Place(norm.WeightType(), inputs.weight),
                                      run.Place(norm.WeightType(), inputs.bias), total, output})));
  Elements y = GuardedRun::Read(type, output, span);
  for (size_t i = 0; i < span; i++) {
    if (i % norm.output_stride < norm.channels) gaps[i] = y[i];
  }
  EXPECT_EQ(y, gaps);
  if (total == nullptr) return y;
  const Elements actual = GuardedRun::Read(type, total, inputs.input.size()),
                 expected = SumOf(norm, inputs);
  for (size_t first = 0; first < actual.size(); first += norm.input_stride)
    EXPECT_TRUE(SameElements(type, Slice(actual, first, norm.channels),
                             Slice(expected, first, norm.channels)));
  return y;
}

Elements Apply(const Norm& norm, const NormInputs& inputs, const RunOptions& options = {},
               Sum sum = Sum::kNone) {
  return OnEveryIsa(norm.datatype, [&] { return ApplyOnce(norm, inputs, options, sum); });
}

std::string Fault(const Norm& norm, const NormInputs& inputs, const RunOptions& options = {},
                  Sum sum = Sum::kNone) {
  return FindFault(norm, inputs, Apply(norm, inputs, options, sum));
}

// Bits 0, 1 and 2 of `parts` ask for a residual, a weight and a bias.
NormInputs InputsFor(const Norm& norm, size_t parts, double center = 0) {
  const lutra_datatype type = norm.datatype;
  const size_t span = norm.Span(norm.input_stride);
  return {Uniform(type, span, center, 3, parts), Uniform(type, parts & 1 ? span : 0, 0, 1, 101),
          Uniform(norm.WeightType(), parts & 2 ? norm.channels : 0, 1, 2, 102),
          Uniform(norm.WeightType(), parts & 4 ? norm.channels : 0, 0, 1, 103)};
}

void ExpectNear(lutra_datatype type, const Elements& actual, const std::vector<double>& expected,
                double tolerance) {
  for (size_t i = 0; i < expected.size(); i++)
    EXPECT_NEAR(ValueOf(type, actual.at(i)), expected[i], tolerance) << i;
}

// ---- Known results ----

TEST(Norm, LayerSurvivesALargeMean) {
  ExpectNear(kFp32, Apply({kLayer, kFp32, 1, 3}, {BitsOf(kFp32, {70000, 70002, 70004})}),
             {-1.2247426, 0, 1.2247426}, 2e-7);
}

TEST(Norm, RmsSurvivesSquaresThatOverflow) {
  ExpectNear(kFp32, Apply({kRms, kFp32, 1, 2}, {BitsOf(kFp32, {3e25, 4e25})}),
             {0.8485282, 1.1313708}, 2e-7);
  ExpectNear(kFp16, Apply({kRms, kFp16, 1, 2}, {BitsOf(kFp16, {300, -400})}), {0.8486, -1.1318},
             5e-5);
}

TEST(Norm, ZerosStayZerosUnlessEpsilonIsZero) {
  for (const lutra_norm type : kNorms) {
    for (const float epsilon : {1e-6f, FLT_TRUE_MIN})
      EXPECT_EQ(Apply({type, kFp32, 1, 40, epsilon}, {Elements(40)}), Elements(40));
    EXPECT_TRUE(SameElements(kBf16, Apply({type, kBf16, 1, 40, 0}, {Elements(40)}),
                             Elements(40, BitsOf(kBf16, NAN))));
  }
}

TEST(Norm, NaNSpoilsItsOwnRowAlone) {
  for (const lutra_norm type : kNorms) {
    for (const lutra_datatype datatype : kRowFloats) {
      const Norm norm = {type, datatype, 3, 70};
      NormInputs inputs = InputsFor(norm, 6);
      inputs.input[75] = SizeOf(datatype) == 2 ? 0xFFFF : 0xFFFFFFFF;
      const Elements y = Apply(norm, inputs);
      EXPECT_EQ(FindFault(norm, inputs, y), "");
      EXPECT_TRUE(SameElements(datatype, Slice(y, 70, 70), Elements(70, BitsOf(datatype, NAN))));
    }
  }
}

TEST(Norm, InfinityFollowsTheFormula) {
  const Elements x = BitsOf(kBf16, {1, INFINITY, -2});
  EXPECT_TRUE(
      SameElements(kBf16, Apply({kLayer, kBf16, 1, 3}, {x}), BitsOf(kBf16, {NAN, NAN, NAN})));
  for (const lutra_norm type : {kRms, kL2})
    EXPECT_TRUE(
        SameElements(kBf16, Apply({type, kBf16, 1, 3}, {x}), BitsOf(kBf16, {0, NAN, -0.0})));
}

// ---- fp32 weights ----

Norm WithFp32Weights(Norm norm) {
  norm.flags = LUTRA_FLAG_FP32_WEIGHTS;
  return norm;
}

TEST(Norm, Takes16BitDataWithFp32Weights) {
  ExpectNear(kFp16,
             Apply(WithFp32Weights({kRms, kFp16, 1, 2}),
                   {BitsOf(kFp16, {3, 4}), {}, BitsOf(kFp32, {1, 2})}),
             {0.8485, 2.263}, 1e-3);
  // Neither weight is an fp16 number.
  ExpectNear(kFp16,
             Apply(WithFp32Weights({kL2, kFp16, 1, 2}),
                   {BitsOf(kFp16, {3, 4}), {}, BitsOf(kFp32, {1e5, -7e4})}),
             {60000, -56000}, 0);
}

TEST(Norm, IsWithinItsBoundWithFp32Weights) {
  Random random(23);
  const std::vector<lutra_datatype> types = TestableFloats();
  for (size_t n = 0; n < 150; n++) {
    const size_t channels = random.Between(1, n % 25 == 0 ? 20000 : 200);
    const Norm norm = WithFp32Weights({kNorms[random.Between(0, 2)], types[n % types.size()],
                                       static_cast<size_t>(random.Between(1, 4)), channels});
    const NormInputs inputs = InputsFor(norm, random.Between(2, 7), random.Between(0, 1) * 20);
    ASSERT_EQ(Fault(norm, inputs, NthOptions(n)), "") << "case " << n;
  }
}

TEST(Norm, PassesOnAnyNaNInAnFp32Weight) {
  const Norm norm = WithFp32Weights({kLayer, kBf16, 2, 150});
  NormInputs inputs = InputsFor(norm, 6);
  inputs.weight[3] = inputs.bias[149] = 0x7FFFFFFF;
  const Elements y = Apply(norm, inputs);
  for (const size_t i : {3, 149, 153, 299}) EXPECT_TRUE(std::isnan(ValueOf(kBf16, y[i]))) << i;
}

// ---- Bounds ----

TEST(Norm, IsWithinItsBoundAtEveryLength) {
  std::vector<size_t> lengths = {96, 127, 128, 129, 255, 256, 257, 511, 576, 768, 1000, 4096, 4097};
  for (size_t length = 1; length <= 67; length++) lengths.push_back(length);
  size_t n = 0;
  for (const size_t length : lengths) {
    for (const lutra_datatype datatype : TestableFloats()) {
      for (const lutra_norm type : kNorms) {
        for (const double center : {0, 20}) {
          const Norm norm = {type, datatype,
                             n % 5 == 0 || length > 600 ? 1u
                             : length < 20              ? 35u
                                                        : 3u,
                             length};
          ASSERT_EQ(Fault(norm, InputsFor(norm, n % 11, center), NthOptions(n)), "")
              << type << " " << datatype << " " << n;
          n++;
        }
      }
    }
  }
}

TEST(Norm, TakesEveryMixOfTensorsAndStrides) {
  size_t n = 0;
  for (const lutra_datatype datatype : TestableFloats()) {
    for (size_t parts = 0; parts < 8; parts++) {
      for (const Sum sum : {Sum::kNone, Sum::kApart, Sum::kInput, Sum::kResidual}) {
        for (const size_t rows : {1, 4, 2}) {
          const size_t channels = rows == 2 && IsSampled(8) ? 4200 : 141;
          const Norm norm = {kNorms[n / 3 % 3],
                             datatype,
                             rows,
                             channels,
                             1e-5f,
                             channels + 3,
                             channels + (n % 5 == 0 ? 0 : 3)};
          ASSERT_EQ(Fault(norm, InputsFor(norm, parts), NthOptions(n), sum), "") << n;
          n++;
        }
      }
    }
  }
}

TEST(Norm, IsWithinItsBoundAtAnyMagnitude) {
  for (int exponent = -149; exponent <= 127; exponent += 3) {
    if (!IsSampled(7)) continue;
    for (const double spread : {0.0, 0x1p-23, 1e-4, 0.45, 0.99}) {
      for (const float epsilon : {0.0f, FLT_TRUE_MIN, 1e-12f, 1e-5f, FLT_MAX}) {
        const Norm norm = {kLayer, kFp32, 2, 37, epsilon};
        const double scale = std::ldexp(1, exponent);
        Elements x = Uniform(kFp32, 74, scale, scale * spread, exponent + 200);
        // The second row has both signs, and one element far below the others.
        for (size_t i = 37; i < 74; i += 2) x[i] ^= 0x80000000;
        x[40] = BitsOf(kFp32, scale * 0x1.234p-120);
        for (const lutra_norm type : kNorms) {
          Norm typed = norm;
          typed.type = type;
          ASSERT_EQ(Fault(typed, {x}), "")
              << type << " " << exponent << " " << spread << " " << epsilon;
        }
      }
    }
  }
}

TEST(Norm, IsWithinItsBoundWhereOneElementStandsOut) {
  for (const size_t length : {2, 3, 777, 30001}) {
    for (const double usual : {0.0, 1e-30, 0.1, 33333.3, double{FLT_MAX}}) {
      for (const double ratio : {1.0, 1 - 0x1p-23, -1.0, 1e-3}) {
        if (length > 777 && !IsSampled(20)) continue;
        Elements x(length, BitsOf(kFp32, usual));
        x[1] = BitsOf(kFp32, usual == 0 ? ratio : usual * ratio);
        for (const lutra_norm type : kNorms)
          ASSERT_EQ(Fault({type, kFp32, 1, length, 1e-30f}, {x}), "")
              << type << " " << usual << " " << ratio;
      }
    }
  }
}

// ---- The same bits ----

TEST(Norm, SixteenBitResultsAreThoseOfFp32Rounded) {
  for (const lutra_datatype datatype : {kFp16, kBf16}) {
    for (const lutra_norm type : kNorms) {
      const Norm norm = {type, datatype, Draws(40, 40), 101};
      const NormInputs narrow = InputsFor(norm, 6, 1);
      const auto widened = [&](const Elements& x) { return Converted(datatype, kFp32, x); };
      const Elements wide =
          Apply({type, kFp32, norm.rows, 101},
                {widened(narrow.input), {}, widened(narrow.weight), widened(narrow.bias)});
      EXPECT_TRUE(SameElements(datatype, Apply(norm, narrow), Converted(kFp32, datatype, wide)));
    }
  }
}

TEST(Norm, TheResidualGivesWhatAddingItFirstGives) {
  for (const lutra_datatype datatype : TestableFloats()) {
    const Norm norm = {kLayer, datatype, 5, 90};
    const NormInputs inputs = InputsFor(norm, 7);
    EXPECT_EQ(Apply(norm, inputs),
              Apply(norm, {SumOf(norm, inputs), {}, inputs.weight, inputs.bias}));
  }
}

TEST(Norm, ARowHasTheSameBitsInAnyBatchAndOnAnyPool) {
  for (const size_t channels : {70, 5, 576, 4500}) {
    for (const lutra_norm type : kNorms) {
      for (const size_t parts : {2, 7}) {
        if (!IsSampled(12)) continue;
        const Norm norm = {type, parts == 2 ? kFp32 : kBf16, 70000 / channels + 1, channels};
        NormInputs inputs = InputsFor(norm, parts);
        // Some rows have a large mean and squares that overflow. That sends their neighbours down
        // the slow
        // path too.
        for (size_t i = 0; i < inputs.input.size(); i++) {
          if (i / channels % 13 == 3)
            inputs.input[i] =
                BitsOf(norm.datatype, 1e30 * (9 + ValueOf(norm.datatype, inputs.input[i])));
        }
        inputs.input[1] = BitsOf(norm.datatype, -0.0);
        const Elements y = Apply(norm, inputs);
        ASSERT_EQ(Apply(norm, inputs, {Mode::kLifecycle, parts == 2 ? Pool() : FakePool(5)}), y);
        for (size_t first = 0; first < 15 * channels; first += channels) {
          const NormInputs row = {Slice(inputs.input, first, channels),
                                  parts == 2 ? Elements() : Slice(inputs.residual, first, channels),
                                  inputs.weight, inputs.bias};
          ASSERT_EQ(Apply({type, norm.datatype, 1, channels}, row), Slice(y, first, channels));
        }
      }
    }
  }
}

TEST(Norm, OneLongRowUsesThePoolAndKeepsItsBits) {
  for (const lutra_norm type : Sampled<lutra_norm>({kLayer, kRms}, 2)) {
    const Norm norm = {type, kFp32, 1, 140001};
    const NormInputs inputs = InputsFor(norm, 7, 100);
    const Elements y = Apply(norm, inputs);
    ASSERT_EQ(FindFault(norm, inputs, y), "");
    const CountingPool counting;
    for (pthreadpool_t pool : {counting.Get(), Pool()})
      ASSERT_EQ(Apply(norm, inputs, {Mode::kLifecycle, pool}), y);
    EXPECT_GT(counting.MostTasks(), 1);
  }
}

// ---- The calls ----

TEST(Norm, NeedsWorkspaceOnlyForVeryLongRows) {
  EXPECT_EQ(WorkspaceSize(Norm{kLayer, kFp32, 100, 49152}, FakePool(8)), 0);
  EXPECT_LE(WorkspaceSize(Norm{kLayer, kFp32, 100, 1000000}, FakePool(8)), 8 * 1000000 / 15);
}

TEST(Norm, TakesEmptyTensors) {
  for (const Mode mode : kModes) {
    EXPECT_TRUE(Succeeds(Perform(Norm{kLayer, kFp32, 0, 5}, mode, Addresses(6))));
    EXPECT_TRUE(Succeeds(Perform(Norm{kLayer, kFp32, 5, 0}, mode, Addresses(6))));
  }
}

TEST(Norm, TakesRowsThatInterleave) {
  float both[] = {3, 4, 0, 0, 0, -2, 0, 0};
  ASSERT_TRUE(Succeeds(Norm{kL2, kFp32, 2, 2, 0, 4, 4}.RunEagerly(
      {both, nullptr, nullptr, nullptr, nullptr, both + 2}, nullptr)));
  EXPECT_FLOAT_EQ(both[2], 0.6f);
  EXPECT_FLOAT_EQ(both[7], -1);
}

TEST(Norm, HasNames) {
  EXPECT_STREQ(lutra_norm_name(kRms), "rms");
  EXPECT_STREQ(lutra_norm_name(static_cast<lutra_norm>(3)), "unknown");
}

TEST(Norm, RefusesBadArguments) {
  for (const Mode mode : kModes) {
    float x[16] = {1}, other[16] = {}, y[16] = {};
    const auto run = [&](const Norm& norm, const Addresses& at) { return Perform(norm, mode, at); };
    const Addresses plain = {x, nullptr, nullptr, nullptr, nullptr, y};
    EXPECT_TRUE(IsInvalid(run({static_cast<lutra_norm>(3), kFp32, 2, 4}, plain), "type is 3"));
    EXPECT_TRUE(IsUnsupported(run({kRms, kQint8, 2, 4}, plain), "datatype"));
    for (const float epsilon : {-1e-40f, NAN, INFINITY})
      EXPECT_TRUE(IsInvalid(run({kRms, kFp32, 2, 4, epsilon}, plain), "epsilon is"));
    EXPECT_TRUE(IsInvalid(run({kRms, kFp32, 2, 4, 0, 4, 4, 1}, plain), "flags is"));
    EXPECT_TRUE(IsInvalid(run({kRms, kFp32, 2, 4, 0, 3, 4}, plain), "input_stride is 3"));
    EXPECT_TRUE(IsInvalid(run({kRms, kFp32, 2, 4, 0, 4, 3}, plain), "output_stride is 3"));
    EXPECT_TRUE(IsInvalid(run({kRms, kFp32, SIZE_MAX / 4, 4}, plain), "overflows"));
    const Norm norm = {kRms, kFp32, 2, 4};
    EXPECT_TRUE(IsInvalid(run(norm, {nullptr, x, x, x, other, y}), "input is NULL"));
    EXPECT_TRUE(IsInvalid(run(norm, {x, x, x, x, other, nullptr}), "output is NULL"));
    EXPECT_TRUE(
        IsInvalid(run(norm, {x, x, reinterpret_cast<char*>(x) + 1, x, other, y}), "aligned"));
    EXPECT_TRUE(IsInvalid(run(norm, {y + 1, x, x, x, other, y}), "overlaps input"));
    EXPECT_TRUE(IsInvalid(run(norm, {x, y, x, x, other, y}), "overlaps residual"));
    EXPECT_TRUE(IsInvalid(run(norm, {x, x, y + 7, x, other, y}), "overlaps weight"));
    EXPECT_TRUE(IsInvalid(run(norm, {x, x, x, other, other, y}), "overlaps bias"));
    EXPECT_TRUE(IsInvalid(run(norm, {y, x, x, x, y, y}), "overlaps sum"));
    EXPECT_TRUE(
        IsInvalid(run({kRms, kFp32, 2, 4, 0, 4, 5}, {y, x, x, x, other, y}), "overlaps input"));
    EXPECT_EQ(std::count(y, y + 16, 0.0f) + std::count(other, other + 16, 0.0f), 32);
  }
}

}  // namespace
}  // namespace lutra::test
