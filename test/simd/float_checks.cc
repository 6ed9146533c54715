// Float lanes, one lane at a time.
#include <cmath>

#include "test/simd/check.h"
#include "test/support/bochs.h"
#include "test/support/runners.h"

namespace lutra::test::simd {
namespace {

Lanewise Unary() { return Lanewise({Floats()}, 4).Giving(kFp32); }
Lanewise Binary() { return Lanewise({Floats(), Floats()}, 4).Giving(kFp32); }

// Random floats seldom cancel or tie. Those with few bits and nearby exponents often do: near 1,
// and near the bounds of the subnormal numbers and of overflow.
auto Arithmetic(size_t operands) {
  return [=](const Probe& probe) {
    Lanewise(std::vector(operands, Floats()), 4).Giving(kFp32)(probe);
    for (const int field : {127, 2, 63, 190, 252}) {
      const auto draw = [=](Random& random) -> uint64_t {
        const uint32_t few_bits = random.Next() & random.Next() & random.Next();
        return ((random.Next() & 1 ? few_bits : ~few_bits) & 0x807FFFFF) |
               static_cast<uint32_t>(field + random.Between(-2, 2)) << 23;
      };
      Lanewise(std::vector(operands, Lanes{4, {0}, draw}), 4).Giving(kFp32)(probe);
    }
  };
}

bool NeonFp16(const Probe& probe) { return probe.isa == "neonfp16"; }

double Maximum(double a, double b) {
  if (a == b) return std::signbit(a) ? b : a;
  return a > b || std::isnan(a) ? a : b;
}

Lanewise InFp16(double (*function)(double a, double b)) {
  return Lanewise({Integers(2), Integers(2)}, 2).Giving(kFp16).Against([=](const Lane& lane) {
    return BitsOf(kFp16, function(ValueOf(kFp16, lane.x[0]), ValueOf(kFp16, lane.x[1])));
  });
}

// Of opposite zeros either will do, unless the bound is this one.
Lanewise Bounded(float zero_that_leaves_x) {
  return Binary()
      .Where([](const Lane& lane) { return !std::isnan(lane.Float(1)); })
      .OrElse([=](const Probe&, const Lane& lane, uint64_t actual) {
        return lane.Float(0) == 0 && lane.Float(1) == 0 && actual == lane.x[1] &&
               actual != FloatBits(zero_that_leaves_x);
      });
}

Lanewise TimesPositive() {
  return Binary()
      .Where([](const Lane& lane) { return lane.Float(1) > 0 && std::isfinite(lane.Float(1)); })
      .OrElse([](const Probe& probe, const Lane& lane, uint64_t actual) {
        const double product = double{lane.Float(0)} * lane.Float(1);
        return !probe.has_float && std::fabs(product) < 0x1p-126 &&
               actual == (lane.x[0] & 0x80000000);
      });
}

Lanewise UncheckedConversion() {
  // No float converts to this.
  constexpr int32_t kMark = INT32_MIN + 1;
  return Lanewise({Floats()}, 4)
      .ForEach({{kMark}})
      .OrElse([](const Probe&, const Lane& lane, uint64_t actual) {
        return static_cast<int32_t>(actual) == kMark && !(std::fabs(lane.Float(0)) < 0x1p31f);
      });
}

double Scaled(const Lane& lane) { return std::ldexp(double{lane.Float(0)}, lane.Int(1)); }

Lanewise Scaling() {
  const Lanes significands =
      Between(static_cast<int>(FloatBits(0.5f)), static_cast<int>(FloatBits(2)));
  Lanes exponents = Between(-250, 250);
  for (const int32_t edge : {-151, -150, -149, -148, -127, -126, -125, 126, 127, 128, 129})
    exponents.edges.push_back(static_cast<uint32_t>(edge));
  return Lanewise({significands, exponents}, 4).Against([](const Lane& lane) {
    return BitsOf(kFp32, Scaled(lane));
  });
}

constexpr double kEstimateError = 0x1p-14;

// Bochs 2.7 is off by a factor of sqrt(2) for an odd power of two, such as 2 or 0.5.
bool CanEstimateRsqrt(float x) { return !IsInBochs() || (FloatBits(x) & 0xFFFFFF) != 0; }

Lanewise RsqrtEstimate() {
  const auto exact = [](const Lane& lane) { return 1 / std::sqrt(double{lane.Float(0)}); };
  return Unary()
      .Where([](const Lane& lane) {
        const float x = lane.Float(0);
        return x > 0 && std::isnormal(x) && CanEstimateRsqrt(x);
      })
      .Against([=](const Lane& lane) { return BitsOf(kFp32, exact(lane)); })
      .OrElse([=](const Probe&, const Lane& lane, uint64_t actual) {
        return std::fabs(ValueOf(kFp32, actual) / exact(lane) - 1) < kEstimateError;
      });
}

// Before its last rounding, the result is within 2^-20 ULP of the root. So only a root that is
// nearly halfway between two floats could go wrong, and those meet every estimate in the bound.
// Every even exponent is like 0, and every odd one like 1.
void CheckSqrtFromEveryEstimate(const Probe& probe) {
  size_t hard_roots = 0;
  const size_t end = FloatBits(1) + Draws(FloatBits(4) - FloatBits(1), 200);
  for (uint32_t bits = FloatBits(1); bits < end; bits++) {
    const double root =
        std::sqrt(((bits & 0x7FFFFF) | 0x800000) * (bits < 1u << 30 ? 0x1p23 : 0x1p24));
    if (std::fabs(root - std::floor(root) - 0.5) > 0x1p-16) continue;
    hard_roots++;
    const Words x(probe.block, bits), expected(probe.block, BitsOf(kFp32, root * 0x1p-23));
    Words estimates(probe.block), y(probe.block);
    const uint32_t last = BitsOf(kFp32, (1 + kEstimateError) * 0x1p23 / root) + 1;
    for (uint32_t next = BitsOf(kFp32, (1 - kEstimateError) * 0x1p23 / root) - 1; next <= last;) {
      for (uint32_t& estimate : estimates) estimate = std::min(next++, last);
      probe.Call({x.data(), estimates.data()}, y.data());
      ASSERT_EQ(y, expected) << "for the bits " << bits;
    }
  }
  EXPECT_GT(hard_roots, 0u);
}

std::vector<Check> Checks() {
  const Lanes floats = Floats();
  const auto same = [](const Lane& lane) { return lane.x[0]; };
  const auto number = [](const Lane& lane) { return lane.n[0]; };
  const auto has_normal_scale = [](const Lane& lane) {
    return lane.Float(1) > 0 && std::isnormal(lane.Float(1));
  };
  const auto stays_normal = [](const Lane& lane) {
    return Scaled(lane) >= 0x1p-126 && Scaled(lane) < 0x1p128;
  };
  return {
      {"f32", Lanewise({}, 4).ForEach({{0}, {INT32_MIN}, {1}, {0x3FC00001}}).Against(number)},
      {"f32_bits", Lanewise({floats}, 4).Against(same)},
      {"f32_from_bits", Lanewise({floats}, 4).Against(same)},
      {"f32_estimate_rsqrt", RsqrtEstimate(), Avx512},
      {"f32_sqrt_from_estimate", CheckSqrtFromEveryEstimate, Avx512},
      {"f32_abs", Lanewise({floats}, 4)},
      {"f32_sign_bit", Lanewise({floats}, 4)},
      {"f32_xor", Lanewise({floats, Integers(4)}, 4)},
      {"f32_copysign", Lanewise({floats, floats}, 4)},
      {"f32_select", Lanewise({Masks(), floats, floats}, 4).ForEach({{0}, {1}, {2}})},
      {"f32_less", Lanewise({floats, floats}, 4)},
      {"f32_less_equal", Lanewise({floats, floats}, 4)},
      {"f32_equal", Lanewise({floats, floats}, 4)},
      {"f32_is_nan", Lanewise({floats}, 4)},
      {"f32_at_least", Bounded(-0.0f)},
      {"f32_at_most", Bounded(0.0f)},
      {"f32_maximum", Binary()},
      {"f32_minimum", Binary()},
      {"f32_round", Unary()},
      {"f32_floor", Unary()},
      {"f32_ceil", Unary()},
      {"f32_from_i32", Lanewise({Integers(4)}, 4)},
      {"f32_to_i32", Lanewise({floats}, 4)},
      {"f32_times_positive", TimesPositive()},
      {"f32_from_steps", Lanewise({Between(-255, 255), floats}, 4).Where(has_normal_scale)},
      {"f32_to_i32_unchecked", UncheckedConversion()},
      {"f32_negate", Unary()},
      {"f32_add", Arithmetic(2)},
      {"f32_subtract", Arithmetic(2)},
      {"f32_multiply", Arithmetic(2)},
      {"f32_divide", Arithmetic(2)},
      {"f32_fma", Arithmetic(3)},
      {"f16_add", InFp16([](double a, double b) { return a + b; }), NeonFp16},
      {"f16_subtract", InFp16([](double a, double b) { return a - b; }), NeonFp16},
      {"f16_multiply", InFp16([](double a, double b) { return a * b; }), NeonFp16},
      {"f16_divide", InFp16([](double a, double b) { return a / b; }), NeonFp16},
      {"f16_maximum", InFp16(Maximum), NeonFp16},
      {"f16_minimum", InFp16([](double a, double b) { return -Maximum(-a, -b); }), NeonFp16},
      {"f16_sqrt", InFp16([](double x, double) { return std::sqrt(x); }), NeonFp16},
      {"f16_round", InFp16([](double x, double) { return std::rint(x); }), NeonFp16},
      {"f16_floor", InFp16([](double x, double) { return std::floor(x); }), NeonFp16},
      {"f16_ceil", InFp16([](double x, double) { return std::ceil(x); }), NeonFp16},
      {"f32_sqrt", Unary(), WithFloat},
      {"f32_scale", Scaling(), WithFloat},
      {"f32_scale_normal", Scaling().Where(stays_normal), WithFloat},
  };
}

const Topic kTopic("float", Checks);

}  // namespace
}  // namespace lutra::test::simd
