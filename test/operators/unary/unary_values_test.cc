// Results that are known from elsewhere, and the tables.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "test/support/inputs.h"
#include "test/support/quantized_reference.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

double Of(lutra_unary_operator type, double x) {
  return ValueOf(kFp32, Apply({type, kFp32, kFp32}, {BitsOf(kFp32, x)})[0]);
}

TEST(KnownValues, FaultsThatOtherLibrariesHad) {
  EXPECT_EQ(Of(lutra_unary_square_root, INFINITY), INFINITY);
  EXPECT_EQ(Of(lutra_unary_reciprocal_square_root, 0), INFINITY);
  EXPECT_NEAR(Of(lutra_unary_reciprocal_square_root, 1e-40), 1e20, 1e15);
  EXPECT_TRUE(std::isnan(Of(lutra_unary_exp, NAN)));
  EXPECT_EQ(Of(lutra_unary_log, INFINITY), INFINITY);
  EXPECT_EQ(Of(lutra_unary_sigmoid, 5e29), 1);
  EXPECT_EQ(Of(lutra_unary_sigmoid, -5e29), 0);
  EXPECT_NEAR(Of(lutra_unary_sine, 1e10), -0.487506, 1e-6);
  for (const double huge : {double{INFINITY}, 0x1p32}) {
    EXPECT_EQ(Apply({lutra_unary_convert, kFp32, kQuint8}, std::vector(10, BitsOf(kFp32, huge))),
              std::vector<Bits>(10, 255));
  }
}

// A polynomial that is only good to 1 ULP gives the neighbour.
TEST(KnownValues, SixteenBitsAreRoundedProperly) {
  EXPECT_EQ(Apply({lutra_unary_sine, kFp16, kFp16}, {BitsOf(kFp16, 7.5625)})[0],
            BitsOf(kFp16, 0.958008));
}

TEST(KnownValues, FrameworksQuantizeDifferently) {
  Unary quantize = {lutra_unary_convert, kFp32, kQuint8};
  quantize.output_quantization.scale = 0.3f;
  for (const auto& [flags, code] : {std::pair{0u, 8u}, {kExecuTorch, 8u}, {kOnnx, 7u}}) {
    quantize.flags = flags;
    EXPECT_EQ(Apply(quantize, {BitsOf(kFp32, 2.25)})[0], code) << ArithmeticName(flags);
  }
}

// The figures are those of TVM's test of its Hexagon tables.
TEST(KnownValues, TvmTableTest) {
  const std::vector<double> x = {0.3034368, 0.60848576, 0.29697746, 0.67340654,
                                 0.656068,  0.23129226, 0.42117321, 0.81263936};
  const struct {
    lutra_unary_operator type;
    double (*function)(double);
    float scale;
    int32_t zero_point;
  } cases[] = {
      {lutra_unary_tanh, std::tanh, 0.002631544131858676f, 0},
      {lutra_unary_sigmoid, [](double v) { return 1 / (1 + std::exp(-v)); }, 0.002631544131858676f,
       0},
      {lutra_unary_square_root, std::sqrt, 0.003535157327728918f, 0},
      {lutra_unary_reciprocal_square_root, [](double v) { return 1 / std::sqrt(v); },
       0.008154160766635542f, 0},
      {lutra_unary_exp, std::exp, 0.008838622987079832f, 0},
      {lutra_unary_erf, std::erf, 0.002939393251118067f, 0},
      {lutra_unary_hardswish, [](double v) { return v * (v + 3) / 6; }, 0.0020250332087720325f, 0},
      {lutra_unary_log, std::log, 0.0057414634248614226f, 255},
      {lutra_unary_abs, std::fabs, 0.0031868210196078434f, 0},
  };
  Unary quantize = {lutra_unary_convert, kFp32, kQuint8};
  quantize.output_quantization.scale = 0.003186821002586215f;
  const std::vector<Bits> codes = Apply(quantize, BitsOf(kFp32, x));
  for (const auto& known : cases) {
    const Unary unary = {known.type,
                         kQuint8,
                         kQuint8,
                         {},
                         quantize.output_quantization,
                         {known.zero_point, known.scale, 0, 0}};
    EXPECT_NE(KernelName(unary).find("lut"), std::string::npos) << NameOf(unary);
    const std::vector<Bits> output = Apply(unary, codes);
    for (size_t i = 0; i < x.size(); i++) {
      const double steps = std::rint(known.function(x[i]) / known.scale);
      EXPECT_NEAR(output[i], Saturate(steps, kQuint8, unary.output_quantization), 2)
          << NameOf(unary);
    }
  }
}

// Without vectors, a lookup takes fewer steps than a multiplication.
bool LookupBeatsMultiplying() { return lutra_isa() == std::string("scalar"); }

TEST(Table, ServesEveryOperatorThatIsNotLinear) {
  for (const Unary& unary : SupportedUnaries()) {
    const bool is_linear = unary.type == lutra_unary_convert || unary.type == lutra_unary_clamp;
    if (unary.type == lutra_unary_leaky_relu) continue;
    const bool has_codes = IsCode(unary.input) && IsCode(unary.output);
    const bool converts_a_mask = unary.type == lutra_unary_convert && SizeOf(unary.input) == 1 &&
                                 SizeOf(unary.output) == 1 && !has_codes;
    const bool is_table =
        converts_a_mask || (has_codes && (!is_linear || LookupBeatsMultiplying()));
    EXPECT_EQ(KernelName(unary).find("lut") != std::string::npos, is_table) << NameOf(unary);
  }
}

TEST(Table, GivesWayToArithmeticOnlyWhereThatIsExact) {
  Unary requantize = {lutra_unary_convert, kQint8, kQint8};
  EXPECT_EQ(KernelName(requantize).rfind("clamp", 0), 0u);
  requantize.input_quantization.scale = 0.7318f;
  EXPECT_EQ(KernelName(requantize).rfind(LookupBeatsMultiplying() ? "lut" : "affine", 0), 0u);
  Unary leaky = requantize;
  leaky.type = lutra_unary_leaky_relu;
  leaky.params.leaky_relu.negative_slope = 0.1f;
  // VBMI looks up a table in fewer steps.
  const bool is_table = LookupBeatsMultiplying() || lutra_isa() == std::string("avx512vbmi");
  EXPECT_EQ(KernelName(leaky).rfind(is_table ? "lut" : "affine_bent", 0), 0u);
  // Ties go to even, which no multiplication does.
  requantize.input_quantization.scale = 0.5f;
  EXPECT_EQ(KernelName(requantize).rfind("lut", 0), 0u);
}

TEST(Table, FromTheCallerIsCopiedAndIndexedByByte) {
  std::vector<uint8_t> table = Pack(kQuint8, Random(2).Elements(kQuint8, 256));
  std::vector<uint8_t> input(size_t{3} * 129), expected(size_t{3} * 117);
  std::iota(input.begin(), input.end(), 0);
  for (size_t row = 0; row < 3; row++) {
    for (size_t i = 0; i < 100; i++) expected[row * 117 + i] = table[input[row * 129 + i]];
  }
  std::vector<uint8_t> eager(expected.size()), staged(expected.size());
  ASSERT_TRUE(Succeeds(
      lutra_run_lut_nc(table.data(), 0, 3, 100, 129, 117, Pool(), input.data(), eager.data())));
  EXPECT_EQ(eager, expected);

  lutra_operator_t op = nullptr;
  ASSERT_TRUE(Succeeds(lutra_create_lut_nc(table.data(), 0, &op)));
  const Operator owner(op);
  table.assign(256, 0);
  ASSERT_TRUE(Succeeds(lutra_reshape_unary_elementwise_nc(op, 3, 100, 129, 117, nullptr)));
  ASSERT_TRUE(Succeeds(lutra_setup_unary_elementwise_nc(op, input.data(), staged.data())));
  ASSERT_TRUE(Succeeds(lutra_run_operator(op, nullptr)));
  EXPECT_EQ(staged, expected);
  EXPECT_EQ(lutra_operator_kernel_name(op), std::string("lut_") + lutra_isa());

  EXPECT_TRUE(IsInvalid(lutra_create_lut_nc(nullptr, 0, &op), "table is NULL"));
  EXPECT_TRUE(IsInvalid(lutra_create_lut_nc(table.data(), kTvm, &op), "flags is 0x1"));
}

// The kernels treat every even exponent alike, and every odd one, so these are all the cases.
TEST(SquareRoot, IsCorrectlyRoundedForEverySignificand) {
  SKIP_IF_EMULATED("it takes 33 million roots");
  std::vector<float> x(1 << 16), y(x.size());
  // Consecutive vectors use two different methods, so each significand comes twice, one vector
  // apart.
  for (Bits turn = 0; turn < 514; turn++) {
    const Bits first = BitsOf(kFp32, 1) + (turn / 2 << 16) - turn % 2 * 16;
    for (Bits i = 0; i < x.size(); i++) StoreBits(kFp32, x.data(), i, first + i);
    ASSERT_TRUE(Succeeds(Perform(UnaryCall{{lutra_unary_square_root, kFp32, kFp32}, {1, x.size()}},
                                 Mode::kEager, {x.data(), y.data()})));
    const auto is_root = [](float square, float root) {
      return root == static_cast<float>(std::sqrt(double{square}));
    };
    ASSERT_TRUE(std::equal(x.begin(), x.end(), y.begin(), is_root)) << x[0];
  }
}

}  // namespace
}  // namespace lutra::test
