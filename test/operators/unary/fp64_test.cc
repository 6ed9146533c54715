// Convert from fp64.
#include <cfloat>
#include <cmath>
#include <cstring>

#include "test/support/guarded_run.h"
#include "test/support/row_reference.h"

namespace lutra::test {
namespace {

std::vector<Bits> Convert(const std::vector<double>& x, lutra_datatype type) {
  return OnEveryIsa(type, [&] {
    GuardedRun run({});
    uint8_t *input = run.Allocate(8 * x.size()), *output = run.Allocate(BytesOf(type, x.size()));
    std::memcpy(input, x.data(), 8 * x.size());
    EXPECT_TRUE(Succeeds(
        run.Run(UnaryCall{{lutra_unary_convert, kFp64, type}, {1, x.size()}}, {input, output})));
    return GuardedRun::Read(type, output, x.size());
  });
}

double FromBits(uint64_t bits) {
  double x;
  std::memcpy(&x, &bits, sizeof x);
  return x;
}

// Through fp32, each of these would become a tie and round down.
TEST(Fp64, RoundsOnce) {
  EXPECT_EQ(Convert({1 + 0x1p-11 + 0x1p-52}, kFp16)[0], BitsOf(kFp16, 1 + 0x1p-10));
  EXPECT_EQ(Convert({1 + 0x1p-8 + 0x1p-52}, kBf16)[0], BitsOf(kBf16, 1 + 0x1p-7));
  EXPECT_EQ(Convert({0x1p-134 + 0x1p-180}, kBf16)[0], 1);
}

TEST(Fp64, RoundsAtAndBesideTies) {
  Random random(23);
  for (const lutra_datatype type : TestableFloats()) {
    std::vector<double> x = {0.0,
                             -0.0,
                             DBL_MAX,
                             -DBL_MAX,
                             DBL_TRUE_MIN,
                             0x1p128,
                             FromBits(0x7FF0000000000001),
                             FromBits(UINT64_MAX)};
    std::vector<Bits> elements = EdgeElements(type);
    for (int i = 0; i < 3000; i++) elements.push_back(random.Next() >> (32 - BitsIn(type)));
    for (const Bits bits : elements) {
      const double value = ValueOf(type, bits);
      const double tie = value + std::copysign(UlpAt(type, value) / 2, value);
      const uint64_t high = random.Next();
      x.insert(x.end(),
               {value, tie, std::nextafter(tie, 0.0), std::nextafter(tie, 2 * tie),
                value * (1 + random.Next() * 0x1p-32), FromBits(high << 32 | random.Next())});
    }
    EXPECT_TRUE(SameElements(type, Convert(x, type), BitsOf(type, x)));
    for (size_t count = 1; count <= 130; count++) {
      const std::vector<double> last(x.end() - static_cast<ptrdiff_t>(count), x.end());
      ASSERT_TRUE(SameElements(type, Convert(last, type), BitsOf(type, last)));
    }
  }
}

TEST(Fp64, IsAStridedInputOfAFusedConvert) {
  const double x[] = {0.1, 7, 1e300, 7, -1e-300};
  const lutra_fused_input input = {lutra_datatype_fp64, {}};
  lutra_fused_step step = {};
  step.datatype = kFp32;
  const uint32_t result = 1;
  const size_t count = 3, stride = 2;
  const lutra_layout layout = {1, &count, &stride};
  std::vector<float> y(count, 7);
  const void* inputs[] = {x};
  void* outputs[] = {y.data()};
  const auto run = [&] {
    return lutra_run_fused_elementwise_nd(1, &input, 1, &step, 1, &result, 0, &layout, nullptr,
                                          inputs, outputs, nullptr);
  };
  EXPECT_TRUE(Succeeds(run()));
  EXPECT_EQ(y, (std::vector<float>{0.1f, INFINITY, 0}));
  step.unary = lutra_unary_exp;
  EXPECT_TRUE(IsUnsupported(run(), "exp does not take fp64"));
  step.unary = lutra_unary_convert;
  step.datatype = kInt32;
  EXPECT_TRUE(IsUnsupported(run(), "for that input it gives fp32, fp16 or bf16"));
}

}  // namespace
}  // namespace lutra::test
