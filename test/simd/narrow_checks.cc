// Elements of 8 and 16 bits: to and from 32-bit lanes, and the arithmetic on bytes.
#include <cmath>

#include "test/simd/check.h"

namespace lutra::test::simd {
namespace {

// Around the ties between fp16 numbers, at every exponent that fp16 has and some beyond.
Lanewise ToFp16() {
  Lanes lanes = Floats();
  for (uint32_t exponent = 100; exponent < 145; exponent++) {
    for (uint32_t tie = 0x1000; tie <= 0x800000; tie *= 2) {
      for (const uint32_t fraction : {tie - 1, tie, tie + 1, 3 * tie, 0 - tie})
        lanes.edges.push_back(exponent << 31 | exponent << 23 | (fraction & 0x7FFFFF));
    }
  }
  return Lanewise({lanes}, 2)
      .Giving(kFp16)
      .Where([](const Lane& lane) { return RoundsToFp16Here(lane.x[0]); })
      .Against([](const Lane& lane) { return BitsOf(kFp16, lane.Float(0)); });
}

Lanewise Narrowing() {
  Lanes lanes = Integers(4);
  for (int32_t near = -520; near <= 520; near++) lanes.edges.push_back(static_cast<uint32_t>(near));
  return Lanewise({lanes}, 1).ForEach({{-255}, {-128}, {-1}, {0}, {3}, {127}, {255}});
}

// An end of the range one time in two.
int32_t OftenAnEnd(Random& random, int low, int high) {
  const int kind = random.Between(0, 3);
  return kind == 0 ? low : kind == 1 ? high : random.Between(low, high);
}

std::vector<Numbers> AffineCases(size_t count) {
  Random random(1);
  std::vector<Numbers> cases(count);
  for (Numbers& n : cases) {
    n = {OftenAnEnd(random, -32767, 32767),
         OftenAnEnd(random, -32767, 32767) / (1 << random.Between(0, 7)),
         random.Between(0, 1),
         OftenAnEnd(random, 0, 255),
         OftenAnEnd(random, 1, 127),
         OftenAnEnd(random, 0, 255)};
    if (n[0] > n[1]) std::swap(n[0], n[1]);
  }
  return cases;
}

Lanewise WeightedSum() {
  constexpr int kMostWeight = (1 << 21) - (1 << 14);
  Random random(1);
  std::vector<Numbers> cases(40);
  for (Numbers& n : cases) {
    const int is_unsigned = random.Between(0, 1);
    n = {OftenAnEnd(random, 0, kMostWeight),
         OftenAnEnd(random, 0, kMostWeight),
         OftenAnEnd(random, -(1 << 22), (1 << 22) - 1) / (1 << 2 * random.Between(0, 3)) * 128,
         random.Between(19, 21),
         OftenAnEnd(random, -128, 127) + 128 * is_unsigned,
         is_unsigned};
  }
  return Lanewise({Every(1), Between(-128, 127, 1)}, 1)
      .ForEach(cases)
      .Against([](const Lane& lane) {
        const int32_t* n = lane.n;
        const int64_t sum = int64_t{n[2]} + int64_t{n[0]} * static_cast<int8_t>(lane.x[0]) +
                            int64_t{n[1]} * static_cast<int8_t>(lane.x[1]);
        return std::clamp<int64_t>(n[4] + (sum >> n[3]), n[5] ? 0 : -128, n[5] ? 255 : 127);
      });
}

// For either signedness, three zero points and a factor.
std::vector<Numbers> ProductCases() {
  Random random(1);
  std::vector<Numbers> cases(30);
  for (size_t i = 0; i < cases.size(); i++) {
    const int is_unsigned = random.Between(0, 1);
    const auto zero_point = [&] { return OftenAnEnd(random, -128, 127) + 128 * is_unsigned; };
    cases[i] = {is_unsigned, zero_point(), zero_point(), zero_point(),
                static_cast<int32_t>(FloatBits(i < 4 ? 0.5f : random.Scale(-12, 3)))};
  }
  return cases;
}

int StepsOf(const Lane& lane, size_t operand) {
  return (lane.n[0] ? lane.Int(operand) : static_cast<int8_t>(lane.x[operand])) -
         lane.n[1 + operand];
}

uint64_t ScaledProduct(const Lane& lane) {
  const float steps = static_cast<float>(StepsOf(lane, 0) * StepsOf(lane, 1)) *
                      static_cast<float>(ValueOf(kFp32, lane.n[4]));
  return BitsOf(lane.n[0] ? kQuint8 : kQint8, std::rint(steps) + static_cast<float>(lane.n[3]));
}

// Each index in each lane, with the table against each guard page.
auto Lookup(size_t entries) {
  return [=](const Probe& probe) {
    const GuardedBuffer buffer(entries);
    for (const auto edge : {Edge::kStart, Edge::kEnd}) {
      uint8_t* table = buffer.At(edge, entries);
      for (size_t i = 0; i < entries; i++) table[i] = i * 167 + 13;
      for (size_t first = 0; first < entries; first++) {
        Bytes indices(probe.block), y(probe.block), expected(probe.block);
        for (size_t i = 0; i < probe.block; i++) {
          indices[i] = (first + i * 37 + i / 16) % entries;
          expected[i] = table[indices[i]];
        }
        probe.Call({table, indices.data()}, y.data());
        ASSERT_EQ(y, expected);
      }
    }
  };
}

std::vector<Check> Checks() {
  const auto multiplier = [](const Lane& lane) { return lane.n[!lane.n[2] || lane.x[0] < 0x8000]; };
  const auto affine = [](const Lane& lane) {
    const int32_t *n = lane.n, steps = lane.Int(0) - n[3];
    const double product = 0x1p-15 * steps * n[4] * n[!n[2] || steps >= 0];
    return static_cast<uint64_t>(std::clamp(n[5] + std::floor(product + 0.5), 0.0, 255.0));
  };
  using X = const Lane&;
  const Lanewise u8 = Lanewise({Every(1)}, 4).Against([](X lane) { return lane.x[0]; });
  const Lanewise i8 =
      Lanewise({Every(1)}, 4).Against([](X lane) { return static_cast<int8_t>(lane.x[0]); });
  const Lanewise from_upper =
      Lanewise({Integers(2)}, 4).Against([](X lane) { return lane.x[0] << 16; });
  const Lanewise to_upper =
      Lanewise({Integers(4)}, 2).Against([](X lane) { return lane.x[0] >> 16; });
  const Lanewise from_fp16 = Lanewise({Every(2)}, 4).Giving(kFp32).Against([](X lane) {
    return BitsOf(kFp32, ValueOf(kFp16, lane.x[0]));
  });
  return {
      {"u32_load_u8", u8},
      {"block_load_u8", u8},
      {"u32_load_i8", i8},
      {"block_load_i8", i8},
      {"u32_load_upper16", from_upper},
      {"block_load_upper16", from_upper},
      {"u32_load_f16", from_fp16},
      {"block_load_f16", from_fp16},
      {"u32_store_upper16", to_upper},
      {"block_store_upper16", to_upper},
      {"u32_store_f16", ToFp16()},
      {"block_store_f16", ToFp16()},
      {"block_narrow_u8", Narrowing()},
      {"block_narrow_i8", Narrowing()},
      {"f32_to_f16", ToFp16(), X86},
      {"f32_stream_f16", ToFp16(), X86},
      {"u8_affine", Lanewise({Every(1)}, 1).ForEach(AffineCases(100)).Against(affine)},
      {"affine_multiplier", Lanewise({Integers(2)}, 2).ForEach(AffineCases(8)).Against(multiplier),
       WithVectors},
      {"u8_shuffle16", Lookup(16)},
      {"i8_weighted_sum", WeightedSum()},
      {"u8_scaled_product",
       Lanewise({Every(1), Integers(1)}, 1).ForEach(ProductCases()).Against(ScaledProduct), Neon},
      {"block_steps", Lanewise({Every(1)}, 4).ForEach(ProductCases()).Against([](X lane) {
         return BitsOf(kFp32, StepsOf(lane, 0));
       }),
       Neon},
      {"byte_table_load", Lookup(256)},
      {"u8_lookup", Lookup(256)},
  };
}

const Topic kTopic("narrow", Checks);

}  // namespace
}  // namespace lutra::test::simd
