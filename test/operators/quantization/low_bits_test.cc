// qint16, qint32, the 4-bit types and fp8, in the elementwise operators.
#include <cmath>

#include "test/support/guarded_run.h"
#include "test/support/ordering_reference.h"
#include "test/support/quantized_reference.h"

namespace lutra::test {
namespace {

constexpr lutra_quantization_params kUnit = {0, 1, 0, 0};
constexpr uint32_t kNoSaturation = LUTRA_FLAG_NO_SATURATION;

Elements Guarded(const Unary& unary, const Elements& x, size_t turn = 0) {
  return ApplyOnEveryIsa(UnaryCall{unary, {1, x.size()}}, {{unary.input, x}}, unary.output,
                         x.size(), NthOptions(turn));
}

testing::AssertionResult IsRight(const Unary& unary, const Elements& x, size_t turn = 0) {
  return AreRight(unary, x, Guarded(unary, x, turn));
}

Elements FromFp32(lutra_datatype type, const std::vector<double>& values, uint32_t flags = 0) {
  return Guarded({lutra_unary_convert, kFp32, type, {}, kUnit, kUnit, flags},
                 BitsOf(kFp32, values));
}

TEST(LowBits, KnownValues) {
  EXPECT_EQ(Pack(kQint4, FromFp32(kQint4, {1, -2.5, 9, -20, 3.5})), (Bytes{0xE1, 0x87, 0x04}));
  EXPECT_EQ(FromFp32(kE4m3, {500, -1e4, 200.01}), (Elements{0x7E, 0xFE, 0x75}));
  EXPECT_EQ(FromFp32(kE2m1, {0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5}),
            (Elements{0, 2, 2, 4, 4, 6, 6}));
  EXPECT_EQ(FromFp32(kE4m3, {464, 465, -HUGE_VAL, NAN}, kNoSaturation),
            (Elements{0x7E, 0x7F, 0xFF, 0x7F}));
  EXPECT_EQ(FromFp32(kE5m2, {61439, 61440, -HUGE_VAL, NAN}, kNoSaturation),
            (Elements{0x7B, 0x7C, 0xFC, 0x7E}));
  EXPECT_EQ(FromFp32(kE5m2, {1e9, -HUGE_VAL, 0x1p-17, 0x1.02p-17}), (Elements{0x7B, 0xFB, 0, 1}));
  EXPECT_EQ(FromFp32(kQint16, {32766.5, -1e9, NAN}, kTfLite), (Elements{0x7FFF, 0x8000, 0}));
  EXPECT_EQ(FromFp32(kQint32, {4194304.5, -3e9, 3e9}, kTvm),
            (Elements{4194305, 0x80000000, 0x7FFFFFFF}));
  EXPECT_EQ(
      Guarded({lutra_unary_convert, kQint32, kFp32, {}, {INT32_MIN, 0.5f, 0, 0}}, {INT32_MAX}),
      BitsOf(kFp32, std::vector{0x1p31}));
}

TEST(LowBits, HaveNamesAndSizes) {
  const std::tuple<lutra_datatype, std::string, size_t, size_t> rows[] = {
      {kQint16, "qint16", 16, 2}, {kQint32, "qint32", 32, 4},
      {kQint4, "qint4", 4, 1},    {kQuint4, "quint4", 4, 1},
      {kE4m3, "fp8_e4m3", 8, 1},  {kE5m2, "fp8_e5m2", 8, 1},
      {kE2m1, "fp4_e2m1", 4, 1},  {static_cast<lutra_datatype>(25), "unknown", 0, 0}};
  for (const auto& row : rows) {
    const lutra_datatype type = std::get<0>(row);
    EXPECT_EQ(std::tuple(type, std::string(lutra_datatype_name(type)), lutra_datatype_bits(type),
                         lutra_datatype_size(type)),
              row);
  }
}

std::vector<uint32_t> FlagsFor(lutra_datatype input, lutra_datatype output) {
  const auto is_real = [](lutra_datatype type) { return type != kInt32 && type != kBool; };
  if (!is_real(input) || !is_real(output)) return {0};
  if (IsSmallFloat(output)) return {0, kOnnx | kNoSaturation};
  if (IsSmallFloat(input)) return {0, kOnnx};
  if (IsCode(input) && IsCode(output) && std::max(BitsIn(input), BitsIn(output)) > 8)
    return {0, kExecuTorch, kOnnx};
  return {std::begin(kArithmetics), std::end(kArithmetics)};
}

class LowBitsTest : public testing::TestWithParam<lutra_datatype> {
 protected:
  Unary Convert(lutra_datatype input, lutra_datatype output, uint32_t flags = 0) {
    return {lutra_unary_convert,
            input,
            output,
            {},
            random_.Quantization(input, -9, 1),
            random_.Quantization(output, -9, 1),
            flags};
  }

  Random random_{3};
};

TEST_P(LowBitsTest, ConvertsToAndFromEveryDatatype) {
  std::vector<lutra_datatype> others = TestableFloats();
  others.insert(others.end(), {kInt32, kBool});
  others.insert(others.end(), std::begin(kScaledTypes), std::end(kScaledTypes));
  size_t turn = 0;
  for (const lutra_datatype other : others) {
    for (const auto& [input, output] :
         {std::pair(GetParam(), other), std::pair(other, GetParam())}) {
      for (const uint32_t flags : FlagsFor(input, output)) {
        Elements x = random_.Elements(input, Draws(2501, 8));
        // fp4 would show the sign of a NaN that arithmetic has passed on, which is not promised.
        for (Bits& element : x) {
          if (IsSmallFloat(input) && output == kE2m1 && std::isnan(ValueOf(input, element)))
            element = 0;
        }
        ASSERT_TRUE(IsRight(Convert(input, output, flags), x, turn++));
      }
    }
  }
}

TEST_P(LowBitsTest, TakesCoveringValuesAndTheirTies) {
  const lutra_datatype type = GetParam();
  const Elements all = Sampled(CoveringElements(type), BitsIn(type) > 8 ? 97 : 1);
  ASSERT_TRUE(IsRight({lutra_unary_convert, type, kFp32}, all));
  Elements ties = EdgeElements(kFp32);
  for (const Bits each : all) {
    const Bits tie = BitsOf(
        kFp32, (ValueOf(type, each) + ValueOf(type, (each + 1) & ~0u >> (32 - BitsIn(type)))) / 2);
    ties.insert(ties.end(), {tie - 1, tie, tie + 1});
  }
  for (const uint32_t flags : FlagsFor(kFp32, type)) {
    ASSERT_TRUE(IsRight({lutra_unary_convert, kFp32, type, {}, kUnit, kUnit, flags}, ties));
    ASSERT_TRUE(IsRight({lutra_unary_convert, kBf16, type, {}, kUnit, kUnit, flags},
                        Sampled(CoveringElements(kBf16), 97)));
  }
}

INSTANTIATE_TEST_SUITE_P(All, LowBitsTest,
                         testing::Values(kQint16, kQint32, kQint4, kQuint4, kE4m3, kE5m2, kE2m1),
                         [](const auto& test) { return lutra_datatype_name(test.param); });

TEST(FourBits, AtEveryLength) {
  Random random(1);
  // Past two blocks of the widest ISA.
  for (size_t count = 0; count < 520; count++) {
    const lutra_datatype type = count % 4 < 2 ? kQint4 : kQuint4;
    ASSERT_TRUE(
        IsRight({lutra_unary_convert, kQint8, type}, random.Elements(kQint8, count), count / 2));
    ASSERT_TRUE(
        IsRight({lutra_unary_convert, type, kQint8}, random.Elements(type, count), count / 2));
  }
  EXPECT_TRUE(IsRight({lutra_unary_convert, kQint4, kQuint4, {}, kUnit, {8, 1, 0, 0}},
                      random.Elements(kQint4, 70001), 10));
}

TEST(FourBits, RowsWithGapsStartAByte) {
  const Unary quantize = {lutra_unary_convert, kFp32, kQuint4},
              dequantize = {lutra_unary_convert, kQuint4, kFp32};
  const std::vector<float> x = {1, 2, 3, 9, 4, 5, 6};
  for (const Mode mode : kModes) {
    Bytes y(5, 0xAA);
    EXPECT_TRUE(Succeeds(Perform(UnaryCall{quantize, {2, 3, 4, 6}}, mode, {x.data(), y.data()})));
    EXPECT_EQ(y, (Bytes{0x21, 0x03, 0xAA, 0x54, 0x06}));
    std::vector<float> back(7, 9);
    EXPECT_TRUE(
        Succeeds(Perform(UnaryCall{dequantize, {2, 3, 6, 4}}, mode, {y.data(), back.data()})));
    EXPECT_EQ(back, x);
    EXPECT_TRUE(Succeeds(Perform(UnaryCall{quantize, {2, 3, 3, 3}}, mode, {x.data(), y.data()})));
    EXPECT_EQ(y, (Bytes{0x21, 0x93, 0x54, 0x54, 0x06}));
    EXPECT_TRUE(
        IsUnsupported(Perform(UnaryCall{quantize, {2, 3, 4, 3}}, mode, {x.data(), y.data()}),
                      "output_stride is 3"));
    EXPECT_TRUE(
        IsInvalid(Perform(UnaryCall{quantize, {1, 7}}, mode, {back.data(), &back[6]}), "overlaps"));
    EXPECT_TRUE(
        IsInvalid(Perform(UnaryCall{quantize, {SIZE_MAX / 2, 3, 3, 3}}, mode, {x.data(), y.data()}),
                  "overflows"));
  }
}

TEST(LowBits, Refusals) {
  Operator op;
  const auto convert = [&](lutra_datatype input, lutra_datatype output, uint32_t flags,
                           lutra_quantization_params to = kUnit) {
    return Create(Unary{lutra_unary_convert, input, output, {}, kUnit, to, flags}, &op);
  };
  EXPECT_TRUE(IsInvalid(convert(kFp32, kE4m3, 0, {0, 0, 0, 0}), "output_quantization->scale is 0"));
  EXPECT_TRUE(IsInvalid(convert(kFp32, kE5m2, 0, {1, 1, 0, 0}), "fp8_e5m2 takes only a scale"));
  EXPECT_TRUE(
      IsInvalid(convert(kFp32, kQint4, 0, {8, 1, 0, 0}), "for qint4 it must be from -8 to 7"));
  EXPECT_TRUE(IsUnsupported(convert(kFp32, kE4m3, kTvm), "only the ONNX flag"));
  EXPECT_TRUE(IsUnsupported(convert(kQint16, kQint8, kTfLite), "up to 8 bits"));
  EXPECT_TRUE(IsUnsupported(convert(kFp32, kQint4, kNoSaturation), "qint4 always saturates"));
  EXPECT_TRUE(IsUnsupported(convert(lutra_datatype_int64, kE2m1, 0), "int64 to fp4_e2m1"));
  EXPECT_TRUE(IsUnsupported(Create(Unary{lutra_unary_abs, kQint4, kQint4}, &op),
                            "abs does not take qint4"));
  EXPECT_TRUE(
      IsUnsupported(Create(Unary{lutra_unary_abs, kQint16, kQint8}, &op), "it gives qint16"));
  EXPECT_TRUE(IsUnsupported(Create(Binary{lutra_binary_add, kE4m3}, &op), "datatype is fp8_e4m3"));
  EXPECT_TRUE(
      IsUnsupported(Create(Binary{lutra_binary_add, kQint16, kUnit, kUnit, kUnit, kTfLite}, &op),
                    "add in qint16"));
  lutra_operator_t raw = nullptr;
  EXPECT_TRUE(IsUnsupported(lutra_create_select_nd(kQint4, 0, &raw), "datatype is qint4"));
  EXPECT_TRUE(IsInvalid(lutra_create_unary_elementwise_nc(lutra_unary_convert, kFp32, kQint4,
                                                          nullptr, nullptr, nullptr, 0, &raw),
                        "is NULL"));
}

TEST(SmallFloats, NeedNoQuantization) {
  const float x[] = {1, -448};
  Bytes y(2);
  ASSERT_TRUE(
      Succeeds(lutra_run_unary_elementwise_nc(lutra_unary_convert, kFp32, kE4m3, nullptr, nullptr,
                                              nullptr, 0, 1, 2, 2, 2, nullptr, x, y.data())));
  EXPECT_EQ(y, (Bytes{0x38, 0xFE}));
}

TEST(SmallFloats, CanBeFused) {
  const lutra_fused_input input = {kE5m2, {}};
  lutra_fused_step steps[3] = {};
  steps[0].datatype = kFp32;
  steps[1].unary = lutra_unary_square, steps[1].a = 1;
  steps[2].datatype = kE4m3, steps[2].a = 2, steps[2].quantization.scale = 2;
  const size_t count = 2;
  const lutra_layout layout = {1, &count, nullptr};
  const Bytes x = Pack(kE5m2, BitsOf(kE5m2, {-4, 1024}));
  Bytes y(count);
  const void* const inputs[] = {x.data()};
  void* const outputs[] = {y.data()};
  const auto run = [&](uint32_t last) {
    return lutra_run_fused_elementwise_nd(1, &input, 3, steps, 1, &last, 0, &layout, nullptr,
                                          inputs, outputs, nullptr);
  };
  ASSERT_TRUE(Succeeds(run(3)));
  EXPECT_EQ(y, Pack(kE4m3, BitsOf(kE4m3, {8, 448})));
  steps[2].datatype = kE2m1;
  EXPECT_TRUE(IsUnsupported(run(3), "step 2: datatype is fp4_e2m1"));
}

TEST(Qint16, TakesEveryUnaryOperatorOfFloats) {
  Random random(2);
  size_t taken = 0;
  for (const lutra_unary_operator type : UnaryOperators()) {
    Unary unary = TypicalUnary(type, kQint16, kQint16);
    unary.input_quantization = {-700, 0.000237f, 0, 0};
    unary.output_quantization = {300, 0.000411f, -30000, 32000};
    Operator op;
    ASSERT_EQ(Create(unary, &op) == lutra_status_success, IsSupported(unary)) << NameOf(unary);
    if (!IsSupported(unary)) continue;
    EXPECT_TRUE(IsRight(unary, random.Elements(kQint16, 701), taken++));
  }
  EXPECT_EQ(taken, 30u);
}

TEST(Qint16, TakesEveryBinaryOperatorOfFloats) {
  Random random(2);
  size_t taken = 0;
  for (const lutra_binary_operator type : BinaryOperators()) {
    for (const uint32_t flags : {0u, kOnnx}) {
      const Binary binary = {type,
                             kQint16,
                             {-700, 0.000237f, 0, 0},
                             {99, 0.000237f, 0, 0},
                             {300, 0.000811f, -30000, 32000},
                             flags};
      Operator op;
      ASSERT_EQ(Create(binary, &op) == lutra_status_success, IsSupported(binary)) << NameOf(binary);
      if (!IsSupported(binary)) continue;
      const Elements a = random.Elements(kQint16, 701), b = random.Elements(kQint16, 701);
      const Elements y =
          OnEveryIsa(OutputType(binary), [&] { return Apply(binary, a, b, kModes[taken % 2]); });
      for (size_t i = 0; i < y.size(); i++)
        ASSERT_TRUE(Judge(binary, a[i], b[i], y[i]).is_right) << NameOf(binary) << ", " << i;
      taken++;
    }
  }
  EXPECT_EQ(taken, 2 * 20u);
}

}  // namespace
}  // namespace lutra::test
