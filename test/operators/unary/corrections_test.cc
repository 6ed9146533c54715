// Inputs on which an earlier release was wrong, and the known values of the newer functions.
#include "test/support/quantized_reference.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

constexpr lutra_quantization_params kWhole = {0, 1, 0, 0}, kTenths = {0, 0.1f, 0, 0};

std::vector<Bits> Code(double code) { return {BitsOf(kQint8, code)}; }

TEST(Corrections, TvmQuantizesByTheReciprocal) {
  const lutra_quantization_params codes = {-52, 0.1f, 0, 0};
  const float x = 0.65f;
  EXPECT_EQ(Apply({lutra_unary_convert, kFp32, kQint8, {}, {}, codes, kTvm}, {BitsOf(kFp32, x)}),
            Code(-45));
  // But for each channel it divides.
  int8_t code = 0;
  EXPECT_TRUE(Succeeds(PerChannel{kFp32, kQint8, {codes}, {1}, 0, kTvm}.RunEagerly({&x, &code})));
  EXPECT_EQ(code, -46);
}

TEST(Corrections, OperatorsThatJumpSeeDequantizedValues) {
  EXPECT_EQ(Apply({lutra_unary_ceiling, kQint8, kQint8, {}, kTenths, kTenths}, Code(10)), Code(10));
  EXPECT_EQ(Apply({lutra_unary_floor, kQint8, kQint8, {}, kTenths, kTenths}, Code(-10)), Code(-10));
  EXPECT_EQ(Apply({lutra_unary_bankers_rounding, kQint8, kQint8, {}, kTenths, kTenths}, Code(5)),
            Code(0));
  EXPECT_EQ(Apply({lutra_binary_modulus, kQint8, kWhole, kTenths, kWhole}, Code(46), Code(92)),
            Code(0));
  EXPECT_EQ(Apply({lutra_binary_pow, kQint8, kWhole, kTenths, kWhole}, Code(-10), Code(10)),
            Code(-10));
}

TEST(Corrections, TfLiteHasItsOwnLeakyRelu) {
  Unary leaky_relu = {lutra_unary_leaky_relu, kQint8, kQint8, {}, {3, 0.057f, 0, 0},
                      {-20, 0.083f, 0, 0},    kTfLite};
  leaky_relu.params.leaky_relu.negative_slope = 0.2f;
  EXPECT_EQ(Apply(leaky_relu, Code(-124)), Code(-38));
  leaky_relu.flags = 0;
  EXPECT_EQ(Apply(leaky_relu, Code(-124)), Code(-37));
  // A tie, as LiteRT 2.4.1 gives it.
  Unary negative = {lutra_unary_leaky_relu, kQint8, kQint8};
  negative.params.leaky_relu.negative_slope = -0.5f;
  negative.flags = LUTRA_FLAG_ARITHMETIC_TFLITE;
  EXPECT_EQ(Apply(negative, Code(-3)), Code(1));
}

TEST(KnownValues, SoftplusAtBothEnds) {
  const std::vector<Bits> y =
      Apply({lutra_unary_softplus, kFp32, kFp32}, BitsOf(kFp32, {100, -20}));
  EXPECT_EQ(ValueOf(kFp32, y[0]), 100);
  EXPECT_NEAR(ValueOf(kFp32, y[1]), 2.0612e-9, 1e-13);
}

// The fp32 kernels that bound a table give NaN on one side of -1.
TEST(KnownValues, Log1pOfACodeAtTheEndOfItsDomain) {
  EXPECT_EQ(Apply({lutra_unary_log1p, kQint8, kQint8, {}, kWhole, {0, 100, 0, 0}},
                  BitsOf(kQint8, {-1, -2})),
            BitsOf(kQint8, {-128, 0}));
}

}  // namespace
}  // namespace lutra::test
