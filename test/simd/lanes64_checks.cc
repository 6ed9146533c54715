// 64-bit lanes.
#include "test/simd/check.h"

namespace lutra::test::simd {
namespace {

std::vector<Check> Checks() {
  const Lanes wide = Integers(8), words = Integers(4), truths = Between(-1, 0, 8);
  Lanes counts = Between(0, 63, 8);
  counts.edges.insert(counts.edges.end(), {31, 32, 33});
  const Lanewise unary({wide}, 8), binary({wide, wide}, 8), shift({wide, counts}, 8);
  const Lanewise copy = Lanewise(unary).Against([](const Lane& lane) { return lane.x[0]; });
  return {
      {"u64", Lanewise({}, 8).ForEach({{0, 0}, {-1, 0}, {5, INT32_MIN}})},
      {"u64_load", copy},
      {"u64_store", copy},
      {"u64_load_at", copy},
      {"u64_store_at", copy},
      {"u64_low_words", Lanewise({wide}, 4)},
      {"u64_high_words", Lanewise({wide}, 4)},
      {"u64_from_u32", Lanewise({words}, 8)},
      {"u64_from_words", Lanewise({words, words}, 8)},
      {"u64_add", binary},
      {"u64_subtract", binary},
      {"u64_multiply", binary},
      {"u64_and", binary},
      {"u64_or", binary},
      {"u64_xor", binary},
      {"u64_shift_left", shift},
      {"u64_shift_right", shift},
      {"i64_less", binary},
      {"i64_equal", binary},
      {"u64_select", Lanewise({truths, wide, wide}, 8)},
      {"i64_is_negative", unary},
      {"i64_negate_if", Lanewise({wide, truths}, 8)},
      {"i64_abs", unary},
      {"i64_min", binary},
      {"i64_max", binary},
  };
}

const Topic kTopic("lanes64", Checks);

}  // namespace
}  // namespace lutra::test::simd
