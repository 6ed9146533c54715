// Integer lanes and masks, one lane at a time.
#include "test/simd/check.h"

namespace lutra::test::simd {
namespace {

Lanewise Repeated(size_t size) {
  return Lanewise({}, size)
      .ForEach({{0}, {-1}, {INT32_MIN}, {0x12345678}, {0x7FFF8081}})
      .Against([](const Lane& lane) { return lane.n[0]; });
}

Lanewise Binary(size_t size) { return {{Integers(size), Integers(size)}, size}; }

// A leading one at each place, with nothing or with all ones below it.
Lanes Widths() {
  Lanes lanes = Integers(4);
  for (uint64_t power = 1; power >> 32 == 0; power *= 2)
    lanes.edges.insert(lanes.edges.end(), {power, 2 * power - 1});
  return lanes;
}

void CheckRarely(const Probe& probe) {
  EXPECT_EQ(probe.Result({}, 1, {0}), Words{0});
  EXPECT_EQ(probe.Result({}, 1, {1}), Words{1});
}

std::vector<Check> Checks() {
  const Lanes words = Integers(4), shorts = Between(INT16_MIN, INT16_MAX);
  const Lanes few_words = Between(-99999, 99999), few_halves = Between(-9999, 9999, 2);
  const auto has_bounds_in_order = [](const Lane& lane) { return lane.Int(1) <= lane.Int(2); };
  const auto has_large_divisor = [](const Lane& lane) {
    return lane.Int(1) < -1 || lane.Int(1) > 1;
  };
  const auto ordered = [](const Lane& lane) {
    return lane.n[0] ? std::max(lane.Int(0), lane.Int(1)) : std::min(lane.Int(0), lane.Int(1));
  };
  const auto product_half = [](const Lane& lane) {
    return int64_t{lane.Int(0)} * lane.Int(1) >> 32 * lane.n[0];
  };
  return {
      {"i32", Repeated(4)},
      {"u32", Repeated(4)},
      {"i16", Repeated(2)},
      {"u16", Repeated(2)},
      {"i8", Repeated(1)},
      {"u8", Repeated(1)},
      {"mask_and", Lanewise({Masks(), Masks()}, 4)},
      {"mask_or", Lanewise({Masks(), Masks()}, 4)},
      {"mask_not", Lanewise({Masks()}, 4)},
      {"u32_add_one", Lanewise({words, Masks()}, 4)},
      {"u32_select", Lanewise({Masks(), words, few_words}, 4)},
      {"i32_less", Binary(4)},
      {"i32_equal", Binary(4)},
      {"i32_min", Binary(4)},
      {"i32_max", Binary(4)},
      {"u32_min", Binary(4)},
      {"u32_max", Binary(4)},
      {"i32_clamp", Lanewise({words, few_words, words}, 4).Where(has_bounds_in_order)},
      {"i32_abs", Lanewise({words}, 4)},
      {"u32_leading_zeros", Lanewise({Widths()}, 4)},
      {"u32_popcount", Lanewise({Widths()}, 4)},
      {"i32_multiply_high", Binary(4)},
      {"i32_multiply_short", Lanewise({shorts, shorts}, 4)},
      {"i32_divide", Binary(4).Where(has_large_divisor)},
      {"i32_order", Binary(4).ForEach({{0}, {1}}).Against(ordered)},
      {"i32_multiply_wide", Binary(4).ForEach({{0}, {1}}).Against(product_half),
       [](const Probe& probe) { return !probe.has_float; }},
      {"i16_min", Binary(2)},
      {"i16_max", Binary(2)},
      {"u16_min", Binary(2)},
      {"u16_max", Binary(2)},
      {"u16_select_less", Lanewise({Integers(2), Integers(2), few_halves, few_halves}, 2)},
      {"i8_min", Binary(1)},
      {"i8_max", Binary(1)},
      {"u8_min", Binary(1)},
      {"u8_max", Binary(1)},
      {"rarely", CheckRarely},
  };
}

const Topic kTopic("integer", Checks);

}  // namespace
}  // namespace lutra::test::simd
