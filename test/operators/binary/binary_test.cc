// The results of every binary operator, datatype and arithmetic, against the reference.
#include <cmath>

#include "test/support/inputs.h"
#include "test/support/quantized_reference.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

struct Pairs {
  std::vector<Bits> a, b;
};

testing::AssertionResult IsRightOn(const Binary& binary, const Pairs& pairs,
                                   Mode mode = Mode::kLifecycle) {
  const std::vector<Bits> output = Apply(binary, pairs.a, pairs.b, mode);
  const Bits *a = pairs.a.data(), *b = pairs.b.data(), *y = output.data();
  for (size_t i = 0, count = output.size(); i < count; i++) {
    const Verdict verdict = Judge(binary, a[i], b[i], y[i]);
    if (verdict.is_right) continue;
    return testing::AssertionFailure()
           << NameOf(binary) << " of " << Describe(binary.datatype, a[i]) << " and "
           << Describe(binary.datatype, b[i]) << " gave " << Describe(OutputType(binary), y[i])
           << ", " << verdict.ulps << " ULP off, with scales " << binary.a.scale << ", "
           << binary.b.scale << ", " << binary.output.scale << " and zero points "
           << binary.a.zero_point << ", " << binary.b.zero_point << ", "
           << binary.output.zero_point;
  }
  return testing::AssertionSuccess();
}

Pairs EveryPairOf(const std::vector<Bits>& elements) {
  Pairs pairs;
  for (const Bits a : elements) {
    pairs.a.insert(pairs.a.end(), elements.size(), a);
    pairs.b.insert(pairs.b.end(), elements.begin(), elements.end());
  }
  return pairs;
}

std::vector<Binary> Binaries(bool are_codes) {
  std::vector<Binary> binaries;
  for (const Binary& binary : SupportedBinaries()) {
    if (IsCode(binary.datatype) == are_codes) binaries.push_back(binary);
  }
  return binaries;
}

std::string TestName(const testing::TestParamInfo<Binary>& test) { return NameOf(test.param); }

using UnquantizedBinaryTest = testing::TestWithParam<Binary>;

TEST_P(UnquantizedBinaryTest, OnPairsOfEdgeCases) {
  const lutra_datatype type = GetParam().datatype;
  const Pairs pairs = EveryPairOf(Sampled(EdgeElements(type), 3));
  for (const Mode mode : kModes) EXPECT_TRUE(IsRightOn(GetParam(), pairs, mode));
}

TEST_P(UnquantizedBinaryTest, OnCoveringInputs) {
  const std::vector<Bits> covering = Sampled(CoveringElements(GetParam().datatype), 11);
  const std::vector<Bits> others = Random(4).Elements(GetParam().datatype, covering.size());
  EXPECT_TRUE(IsRightOn(GetParam(), {covering, others}));
  EXPECT_TRUE(IsRightOn(GetParam(), {others, covering}));
}

INSTANTIATE_TEST_SUITE_P(All, UnquantizedBinaryTest, testing::ValuesIn(Binaries(false)), TestName);

// Where pow is hardest: results near the ends of the range, from bases near 1 and far from it.
TEST(Pow, KeepsItsBoundWithLargeExponents) {
  for (const lutra_datatype type : {kFp32, kFp16, kBf16}) {
    Random random(6);
    Pairs pairs;
    for (size_t i = 0, draws = Draws(60000, 12); i < draws; i++) {
      pairs.a.push_back(BitsOf(type, i % 3 ? random.Scale(-1, 0) : 1 + random.Scale(-24, -2)));
      const double exponent = random.Between(-15000, 12900) * (type == kFp16 ? 0.0015 : 0.01);
      pairs.b.push_back(BitsOf(type, exponent / std::log2(ValueOf(type, pairs.a.back()))));
    }
    EXPECT_TRUE(IsRightOn({lutra_binary_pow, type}, pairs));
  }
}

TEST(Pow, WithAScalarExponentGivesTheGeneralKernelsBits) {
  for (const lutra_datatype type : {kFp32, kFp16, kBf16}) {
    const std::vector<Bits> x = Sampled(CoveringElements(type), 7);
    const Binary pow = {lutra_binary_pow, type};
    for (const double exponent : {2.0, 0.5, -1.0, 4.0, -0.5, 3.0, -2.0, 6.0}) {
      const Pairs pairs = {x, std::vector(x.size(), BitsOf(type, exponent))};
      EXPECT_TRUE(IsRightOn(pow, pairs));
      for (const Mode mode : kModes)
        EXPECT_TRUE(SameElements(type, Apply(pow, x, {pairs.b[0]}, mode), Apply(pow, x, pairs.b)))
            << exponent;
    }
  }
}

TEST(Int32Divisions, ByAScalarGiveTheGeneralKernelsResults) {
  std::vector<Bits> divisors = Sampled(EdgeElements(kInt32), 3);
  for (const Bits each : Random(7).Elements(kInt32, Draws(32, 8)))
    divisors.push_back(static_cast<Bits>(static_cast<int32_t>(each) >> divisors.size() % 31));
  for (const Bits divisor : divisors) {
    std::vector<Bits> x = EdgeElements(kInt32);
    // A multiplier that is slightly off shows beside the largest multiples.
    for (const Bits each : Random(divisor).Elements(kInt32, 100)) {
      const int64_t wide = static_cast<int32_t>(each),
                    by = static_cast<int32_t>(divisor | !divisor);
      for (const int offset : {-1, 0, 1}) x.push_back(static_cast<Bits>(wide / by * by + offset));
    }
    for (const lutra_binary_operator type : {lutra_binary_divide, lutra_binary_modulus,
                                             lutra_binary_floor_divide, lutra_binary_remainder}) {
      const Pairs pairs = {x, std::vector(x.size(), divisor)};
      ASSERT_TRUE(IsRightOn({type, kInt32}, pairs));
      ASSERT_EQ(Apply({type, kInt32}, x, {divisor}), Apply({type, kInt32}, x, pairs.b)) << divisor;
    }
  }
}

TEST(KnownValues, PythonsDivisionAndComparisonsWithNan) {
  const auto apply = [](lutra_binary_operator type, lutra_datatype datatype,
                        const std::vector<double>& a, const std::vector<double>& b) {
    return Apply({type, datatype}, BitsOf(datatype, a), BitsOf(datatype, b));
  };
  for (const lutra_datatype type : {kInt32, kFp32, kBf16, kQint8}) {
    EXPECT_EQ(apply(lutra_binary_floor_divide, type, {-7, 7}, {2, -2}), BitsOf(type, {-4, -4}));
    EXPECT_EQ(apply(lutra_binary_remainder, type, {-1, -2}, {3, 3}), BitsOf(type, {2, 1}));
  }
  EXPECT_EQ(apply(lutra_binary_greater, kFp32, {1}, {NAN}), std::vector<Bits>{0});
  EXPECT_EQ(apply(lutra_binary_not_equal, kFp32, {NAN}, {NAN}), std::vector<Bits>{1});
}

class CodeBinaryTest : public testing::TestWithParam<Binary> {
 protected:
  // Add, subtract and multiply get every pair with each set of parameters, and the others 400.
  static void Check(const Binary& binary, bool wants_every_pair = false) {
    static const Pairs every_pair = EveryPairOf(CoveringElements(kQuint8));
    const size_t count =
        wants_every_pair || HasIntegerArithmetic(binary.type) ? Draws(65536, 160) : 400;
    const auto drawn = [&](uint64_t seed) { return Random(seed).Elements(kQuint8, count); };
    EXPECT_TRUE(count == 65536 ? IsRightOn(binary, every_pair)
                               : IsRightOn(binary, {drawn(1), drawn(2)}));
  }
};

TEST_P(CodeBinaryTest, OnEveryPair) {
  SKIP_MOST_IF_EMULATED(11);
  EXPECT_TRUE(IsRightOn(GetParam(), EveryPairOf(CoveringElements(kQuint8))));
}

TEST_P(CodeBinaryTest, WithTiesAndExtremeRatios) {
  const float scales[][3] = {{1, 1, 1},
                             {0.125f, 0.125f, 0.25f},
                             {0.5f, 0.25f, 2},
                             {0.1f, 0.1f, 0.2f},
                             {0.1f, 0.1f, 0.001f},
                             {3.9f, 3.96f, 1},
                             {1, 1, 0x1p-18f},
                             {1, 1, 0x1p-19f},
                             {1, 1, 0x1p-20f},
                             {0.3f, 0.1f, 1e-9f},
                             {1, 1e-9f, 2},
                             {1e-11f, 1, 2},
                             {4096, 1, 0.01f},
                             {3e38f, 3e38f, 2e-38f},
                             {2e-38f, 2e-38f, 3e38f},
                             {3e38f, 1e38f, 3e38f},
                             {2e-38f, 3e-38f, 2e-38f},
                             {0.00392f, 0.124f, 1e-7f}};
  Binary binary = GetParam();
  Random random(binary.type);
  for (const auto& [a, b, output] : scales) {
    binary.a.scale = a;
    binary.b.scale = b;
    binary.output.scale = output;
    Check(binary, binary.flags == 0);
    for (lutra_quantization_params* side : {&binary.a, &binary.b, &binary.output}) {
      const int offsets[] = {0, 1, 127, 128, 254, 255};
      side->zero_point = LowestCode(binary.datatype) + offsets[random.Between(0, 5)];
    }
  }
}

TEST_P(CodeBinaryTest, WithRandomParameters) {
  Binary binary = GetParam();
  Random random(binary.type + 100 * binary.flags);
  for (int trial = 0; trial < 32; trial++) {
    const int ranges[][2] = {{-6, -4}, {-9, 1}, {-40, 39}, {-126, 127}};
    const auto [low, high] = ranges[trial % 4];
    binary.a = random.Quantization(binary.datatype, low, high);
    binary.b = trial % 7 < 2 ? binary.a : random.Quantization(binary.datatype, low, high);
    binary.output = trial % 7 == 0 ? binary.a : random.Quantization(binary.datatype, low, high);
    Check(binary);
  }
}

INSTANTIATE_TEST_SUITE_P(All, CodeBinaryTest, testing::ValuesIn(Binaries(true)), TestName);

TEST(CodeBinary, ThroughFloatIsDequantizeOperateQuantize) {
  const Pairs pairs = EveryPairOf(CoveringElements(kQuint8));
  for (const Binary& binary : Binaries(true)) {
    if (binary.flags != kExecuTorch && binary.flags != kOnnx) continue;
    if (!IsSampled(14)) continue;
    const std::vector<Bits> a =
        Apply({lutra_unary_convert, binary.datatype, kFp32, {}, binary.a}, pairs.a);
    const std::vector<Bits> b =
        Apply({lutra_unary_convert, binary.datatype, kFp32, {}, binary.b}, pairs.b);
    const Unary quantize = {lutra_unary_convert, kFp32,       binary.datatype, {}, {},
                            binary.output,       binary.flags};
    EXPECT_EQ(Apply(binary, pairs.a, pairs.b), Apply(quantize, Apply({binary.type, kFp32}, a, b)))
        << NameOf(binary);
  }
}

// The figures are those of TVM's tests of its QNN add.
TEST(KnownValues, TvmAdd) {
  const struct {
    lutra_quantization_params a_side, b_side, output_side;
    std::vector<Bits> a, b, output;
  } cases[] = {
      {{127, 0.00784314f, 0, 0},
       {127, 0.00784314f, 0, 0},
       {127, 0.00784314f, 0, 0},
       {140, 153, 165, 178, 25, 153, 178, 216, 25, 153, 216, 165},
       {204, 178, 165, 140, 204, 178, 191, 25, 204, 178, 25, 191},
       {217, 204, 203, 191, 102, 204, 242, 114, 102, 204, 114, 229}},
      {{127, 0.0156863f, 0, 0},
       {85, 0.0117647f, 0, 0},
       {128, 0.0235294f, 0, 0},
       {76, 140, 153, 172, 133, 140, 146, 153, 76, 140, 172, 146},
       {136, 119, 128, 17, 136, 119, 111, 94, 136, 119, 17, 128},
       {120, 154, 167, 124, 158, 154, 154, 150, 120, 154, 124, 163}},
      {{0, 0.125f, 0, 0},
       {0, 0.125f, 0, 0},
       {0, 0.125f, 0, 0},
       {255, 1, 1, 0},
       {255, 255, 128, 0},
       {255, 255, 129, 0}},
      {{0, 0.125f, 0, 0},
       {0, 0.125f, 0, 0},
       {0, 0.25f, 0, 0},
       {255, 1, 1, 0},
       {255, 255, 127, 0},
       {255, 129, 65, 0}},
      {{0, 0.5f, 0, 0},
       {0, 0.25f, 0, 0},
       {0, 0.125f, 0, 0},
       {255, 0, 1, 0},
       {0, 128, 64, 0},
       {255, 255, 132, 0}},
  };
  for (const auto& known : cases) {
    const Binary add = {lutra_binary_add, kQuint8,           known.a_side,
                        known.b_side,     known.output_side, kTvm};
    for (const Mode mode : kModes) EXPECT_EQ(Apply(add, known.a, known.b, mode), known.output);
  }

  const Pairs pairs = EveryPairOf(CoveringElements(kQuint8));
  Binary add = {lutra_binary_add,     kQuint8, cases[1].a_side, cases[1].b_side,
                cases[1].output_side, kTvm};
  const std::vector<Bits> tvm = Apply(add, pairs.a, pairs.b);
  add.flags = kTfLite;
  const std::vector<Bits> tflite = Apply(add, pairs.a, pairs.b);
  size_t differences = 0;
  for (size_t i = 0; i < tvm.size(); i++) differences += tvm[i] != tflite[i];
  EXPECT_EQ(differences, 15815u);
}

// The figures are those of ExecuTorch's tests of its quantized add.
TEST(KnownValues, ExecuTorchAdd) {
  const lutra_quantization_params half = {1, 0.5f, 0, 255}, quarter = {2, 0.25f, 0, 255},
                                  tenth = {5, 0.1f, 0, 255};
  const auto filled = [](Bits bits) { return std::vector<Bits>(15, bits); };
  for (const uint32_t flags : {0u, kExecuTorch}) {
    EXPECT_EQ(Apply({lutra_unary_convert, kFp32, kQuint8, {}, {}, half, flags},
                    filled(BitsOf(kFp32, 3.5))),
              filled(8));
    EXPECT_EQ(Apply({lutra_unary_convert, kFp32, kQuint8, {}, {}, quarter, flags},
                    filled(BitsOf(kFp32, 3.5))),
              filled(16));
    EXPECT_EQ(Apply({lutra_binary_add, kQuint8, half, half, half, flags}, filled(8), filled(8)),
              filled(15));
    EXPECT_EQ(
        Apply({lutra_binary_add, kQuint8, half, quarter, tenth, flags}, filled(8), filled(16)),
        filled(75));
    EXPECT_EQ(Apply({lutra_unary_convert, kQuint8, kFp32, {}, tenth, {}, flags}, filled(75)),
              filled(BitsOf(kFp32, 7)));
    Binary add = {lutra_binary_add, kQuint8};
    add.flags = flags;
    EXPECT_EQ(Apply(add, filled(255), filled(255)), filled(255));
    add.output = {1, 0.5f, -1, 256};
    Operator op;
    EXPECT_TRUE(IsInvalid(Create(add, &op), "output_quantization->quant_min is -1"));
  }
}

TEST(KnownValues, OperandsThatCancelIntoATinyScale) {
  for (const uint32_t flags : kArithmetics) {
    const Binary add = {lutra_binary_add,     kQuint8, {10, 1, 0, 0}, {10, 1, 0, 0},
                        {77, 0x1p-20f, 0, 0}, flags};
    EXPECT_EQ(Apply(add, {11}, {9}), std::vector<Bits>{77});
  }
}

}  // namespace
}  // namespace lutra::test
