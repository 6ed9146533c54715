// The primitives that cross lanes, against plain loops.
#include <numeric>

#include "test/simd/check.h"

namespace lutra::test::simd {
namespace {

Words Prefix(size_t lanes, int32_t count) {
  Words mask(lanes);
  for (size_t i = 0; i < lanes; i++) mask[i] = static_cast<int32_t>(i) < count;
  return mask;
}

void CheckLaneIndex(const Probe& probe) {
  Words expected(probe.lanes);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(probe.Result({}, probe.lanes), expected);
}

void CheckWithin(const Probe& probe) {
  for (const int32_t first : {0, 1, 32, 1000}) {
    for (int32_t count = std::max(first - 2, 0); count < first + 35; count++)
      EXPECT_EQ(probe.Result({}, probe.lanes, {first, count}), Prefix(probe.lanes, count - first));
  }
}

void CheckFirstLanes(const Probe& probe) {
  for (int32_t count = 0; count < 35; count++)
    EXPECT_EQ(probe.Result({}, probe.lanes, {count}), Prefix(probe.lanes, count));
}

uint32_t CountOf(const Words& mask) { return std::count(mask.begin(), mask.end(), ~0u); }

void CheckAny(const Probe& probe) {
  for (const Words& mask : MaskCases(probe.lanes))
    EXPECT_EQ(probe.Result(mask, 1), Words{CountOf(mask) != 0});
}

void CheckCount(const Probe& probe) {
  for (const Words& mask : MaskCases(probe.lanes))
    EXPECT_EQ(probe.Result(mask, 1), Words{CountOf(mask)});
}

void CheckCompress(const Probe& probe) {
  Random random(1);
  for (const Words& mask : MaskCases(probe.lanes)) {
    Words x = RandomWords(random, probe.lanes), expected;
    for (size_t i = 0; i < probe.lanes; i++) {
      if (mask[i]) expected.push_back(x[i]);
    }
    x.insert(x.end(), mask.begin(), mask.end());
    EXPECT_EQ(probe.Result(x, expected.size()), expected);
  }
}

// Random vectors, and then ones with an extreme in each lane in turn.
auto Reduction(uint32_t (*reduce)(const Words&)) {
  return [=](const Probe& probe) {
    Random random(1);
    for (size_t i = 0; i < 4 * probe.lanes; i++) {
      Words x = RandomWords(random, probe.lanes);
      if (i >= 2 * probe.lanes) x[i % probe.lanes] = i < 3 * probe.lanes ? 0x80000000 : 0x7FFFFFFF;
      EXPECT_EQ(probe.Result(x, 1), Words{reduce(x)});
    }
  };
}

uint32_t First(const Words& x) { return x[0]; }
uint32_t Sum(const Words& x) { return std::accumulate(x.begin(), x.end(), 0u); }
uint32_t Least(const Words& x) {
  return *std::min_element(x.begin(), x.end(), std::less<int32_t>());
}

// Between the first and the second half of the vectors.
auto SwapLanes(size_t vectors) {
  return [=](const Probe& probe) {
    const size_t half = vectors / 2 * probe.lanes;
    for (int32_t lane_bit = 0; size_t{1} << lane_bit < probe.lanes; lane_bit++) {
      const size_t bit = size_t{1} << lane_bit;
      ExpectMoves(probe, 4, 2 * half, {lane_bit},
                  [=](size_t i) { return (i < half) == ((i & bit) != 0) ? i ^ half ^ bit : i; });
    }
  };
}

void CheckAnyAtInt16Min(const Probe& probe) {
  for (const int32_t vectors : {2, 4}) {
    for (size_t i = 0; i < 4 * probe.lanes; i++) {
      for (const int32_t value : {INT32_MIN, -32769, -32768, -32767, 32768, INT32_MAX}) {
        Words x(4 * probe.lanes, 7);
        x[i] = value;
        EXPECT_EQ(probe.Result(x, 1, {vectors}),
                  Words{value <= INT16_MIN && i < vectors * probe.lanes});
      }
    }
  }
}

std::vector<Check> Checks() {
  return {
      {"i32_lane_index", CheckLaneIndex},
      {"mask_within", CheckWithin},
      {"mask_first", CheckFirstLanes},
      {"mask_any", CheckAny},
      {"mask_count", CheckCount},
      {"i32_compress", CheckCompress},
      {"i32_first", Reduction(First)},
      {"u32_sum", Reduction(Sum)},
      {"i32_least", Reduction(Least)},
      {"u32_unzip", Moves(4, 2, [](size_t i, size_t lanes) { return i % lanes * 2 + i / lanes; })},
      {"u32_widen", Moves(4, 2, [](size_t i, size_t) { return i % 2 == 0 ? i / 2 : kZero; })},
      {"i32_swap_lanes", SwapLanes(2), WithVectors},
      {"swap_lanes_of_all", SwapLanes(4), WithVectors},
      {"any_at_int16_min", CheckAnyAtInt16Min, X86},
  };
}

const Topic kTopic("crossing", Checks);

}  // namespace
}  // namespace lutra::test::simd
