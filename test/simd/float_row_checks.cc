// One vector of narrow elements, and pairs of floats.
#include <numeric>

#include "test/simd/check.h"

namespace lutra::test::simd {
namespace {

void CheckPairs(const Probe& probe) {
  const size_t lanes = probe.lanes;
  Words numbers(2 * lanes);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Words y = probe.Result(numbers, 5 * lanes);
  std::set<uint32_t> pairs;
  for (size_t i = 0; i < lanes; i++) {
    const uint32_t pair = y[4 * lanes + i];
    EXPECT_EQ(y[i], 2 * pair);
    EXPECT_EQ(y[lanes + i], 2 * pair + 1);
    pairs.insert(pair);
  }
  EXPECT_EQ(pairs.size(), lanes);
  EXPECT_EQ(Words(y.data() + 2 * lanes, y.data() + 4 * lanes), numbers);
}

std::vector<Check> Checks() {
  const auto widened = [](const Lane& lane) { return BitsOf(kFp32, ValueOf(kFp16, lane.x[0])); };
  const auto narrowed = [](const Lane& lane) { return BitsOf(kFp16, lane.Float(0)); };
  const auto is_trusted = [](const Lane& lane) { return RoundsToFp16Here(lane.x[0]); };
  return {
      {"u32_load_u8", Lanewise({Every(1)}, 4).Against([](const Lane& lane) { return lane.x[0]; }),
       WithFloat()},
      {"u32_load_upper16",
       Lanewise({Integers(2)}, 4).Against([](const Lane& lane) { return lane.x[0] << 16; }),
       WithFloat()},
      {"u32_load_f16", Lanewise({Every(2)}, 4).Giving(kFp32).Against(widened), WithFloat()},
      {"u32_store_upper16",
       Lanewise({Integers(4)}, 2).Against([](const Lane& lane) { return lane.x[0] >> 16; }),
       WithFloat()},
      {"u32_store_f16", Lanewise({Floats()}, 2).Giving(kFp16).Where(is_trusted).Against(narrowed),
       WithFloat()},
      {"f32_split_pairs", CheckPairs, WithFloat()},
      {"f32_join_pairs", CheckPairs, WithFloat()},
      {"f32_in_pair_order", CheckPairs, WithFloat()},
  };
}

const Topic kTopic("float_row", Checks);

}  // namespace
}  // namespace lutra::test::simd
