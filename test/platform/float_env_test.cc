// The default floating-point environment, and the exception flags that a caller finds after a call.
#include "src/platform/float_env.h"

#include <cmath>

#include "test/subjects/subject.h"
#include "test/support/fake_pool.h"
#include "test/support/float_settings.h"
#include "test/support/inputs.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

// Raised by arithmetic, since feraiseexcept may use another unit than the library does.
int RaiseFlags() {
  volatile float zero = 0, huge = 0x1p127f;
  [[maybe_unused]] volatile float nan = zero / zero, infinity = huge * huge;
  return FE_INVALID | FE_OVERFLOW | FE_INEXACT;
}

// The call neither raises a flag nor clears one.
void ExpectFlagsKept(const std::string& name, const std::function<lutra_status()>& call,
                     lutra_status expected = lutra_status_success) {
  for (const bool raises : {false, true}) {
    std::feclearexcept(FE_ALL_EXCEPT);
    const int before = raises ? RaiseFlags() : 0;
    const lutra_status status = call();
    const int after = std::fetestexcept(FE_ALL_EXCEPT);
    EXPECT_EQ(after, before) << name;
    EXPECT_EQ(status, expected) << name;
  }
}

TEST(DefaultEnvironment, ReplacesTheCallersAndGivesItBack) {
  const std::vector<float> defaults = ProbeFloatSettings();
  for (const int rounding : kRoundingModes) {
    SetFloatSettings(rounding, true);
    const std::vector<float> before = ProbeFloatSettings();
    std::feclearexcept(FE_ALL_EXCEPT);
    const lutra_float_env saved = enter_default_float_env();
    const std::vector<float> inside = ProbeFloatSettings();
    RaiseFlags();
    leave_default_float_env(saved);
    const int flags = std::fetestexcept(FE_ALL_EXCEPT);
    const std::vector<float> after = ProbeFloatSettings();
    SetFloatSettings(FE_TONEAREST, false);
    EXPECT_TRUE(rounding == FE_TONEAREST || before != defaults);
    EXPECT_EQ(inside, defaults);
    EXPECT_EQ(after, before);
    EXPECT_EQ(flags, 0);
  }
}

TEST(ExceptionFlags, SurviveEveryWorkload) {
  for (const PreparedCase& workload : Workloads()) {
    for (const Mode mode : kModes) {
      Data output;
      for (const size_t threads : Sampled<size_t>({1, 3}, 2)) {
        ExpectFlagsKept(workload.name + " " + NameOf(mode),
                        [&] { return workload.Run(mode, FakePool(threads), &output); });
      }
    }
  }
}

// Seven elements leave lanes of every vector unused, and 0 / 0 in those is invalid.
constexpr size_t kFew = 7;

Bytes FewElements(lutra_datatype type, uint64_t seed) {
  return Pack(type, Random(seed).Elements(type, kFew));
}

TEST(ExceptionFlags, SurviveSixOverTwo) {
  const std::vector<float> six(kFew, 6), two(kFew, 2);
  std::vector<float> y(kFew);
  ExpectFlagsKept("6 / 2", [&] {
    return Perform(BinaryCall{{lutra_binary_divide, kFp32}, {kFew}, {kFew}}, Mode::kEager,
                   {six.data(), two.data(), y.data()});
  });
  EXPECT_EQ(y, std::vector<float>(kFew, 3));
}

TEST(ExceptionFlags, SurviveEverySmallElementwiseCall) {
  uint64_t y[kFew];
  for (const Mode mode : kModes) {
    for (const Unary& unary : SupportedUnaries()) {
      const Bytes x = FewElements(unary.input, 1);
      ExpectFlagsKept(NameOf(unary), [&] {
        return Perform(UnaryCall{unary, {1, kFew}}, mode, {x.data(), y});
      });
    }
    for (const Binary& binary : SupportedBinaries()) {
      const Bytes a = FewElements(binary.datatype, 2), b = FewElements(binary.datatype, 3);
      for (const size_t b_count : {kFew, size_t{1}}) {
        ExpectFlagsKept(NameOf(binary), [&] {
          return Perform(BinaryCall{binary, {kFew}, {b_count}}, mode, {a.data(), b.data(), y});
        });
      }
    }
  }
}

TEST(ExceptionFlags, SurviveChoosingAndRefusingParameters) {
  lutra_quantization_params params;
  const auto choose = [&](float min) {
    return lutra_choose_quantization(kQint8, lutra_scheme_asymmetric, 0, 0, min, 0.77f, &params);
  };
  ExpectFlagsKept("a range", [&] { return choose(-0.3f); });
  ExpectFlagsKept(
      "a NaN bound", [&] { return choose(NAN); }, lutra_status_invalid_parameter);

  Unary quantize = TypicalUnary(lutra_unary_convert, kFp32, kQint8);
  quantize.output_quantization.scale = NAN;
  Operator op;
  ExpectFlagsKept(
      "a NaN scale", [&] { return Create(quantize, &op); }, lutra_status_invalid_parameter);
}

}  // namespace
}  // namespace lutra::test
