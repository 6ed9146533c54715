// How much work the sorter does, as the keys that its partitions pass over.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "test/support/guarded_buffer.h"
#include "test/support/internals.h"
#include "test/support/ordering_reference.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

// A longer row would take its first pivot from other places.
constexpr size_t kLength = 16000;

double PassesOver(const Ordering& ordering, const std::vector<Bits>& input) {
  size_t size = 0;
  const Operator op = Reshaped(ordering, &size);
  const GuardedBuffer workspace(size);
  const Ordered expected = Expected(ordering, input);
  Ordered actual = {Bytes(expected.values.size()), Bytes(expected.indices.size())};
  EXPECT_TRUE(
      Succeeds(ordering.Setup(op.get(), workspace.At(GuardedBuffer::Edge::kEnd, size),
                              {input.data(), actual.values.data(), actual.indices.data()})));
  const size_t keys = run_counting_partitioned_keys(op.get());
  EXPECT_TRUE(actual == expected) << NameOf(ordering);
  return static_cast<double>(keys) / kLength;
}

TEST(Sorter, NeedsFewPassesOnAnyPattern) {
  for (const Pattern pattern : Sampled<Pattern>({std::begin(kPatterns), std::end(kPatterns)}, 5)) {
    const std::vector<Bits> input = MakeRow(pattern, kFp32, kLength, 1);
    for (const Kind kind : {Kind::kSort, Kind::kArgsort})
      EXPECT_LT(PassesOver({kind, kFp32, {kLength}}, input), std::log2(kLength))
          << static_cast<int>(pattern);
    for (const lutra_order order : {kAscending, kDescending})
      EXPECT_LT(PassesOver({Kind::kTopk, kFp32, {kLength}, 0, order, kInt32, 50}, input), 1)
          << static_cast<int>(pattern);
  }
}

// Puts the greatest keys wherever the sorter will sample, round after round.
std::vector<Bits> AdversarialRow() {
  std::vector<Bits> row(kLength, 0);
  std::vector<size_t> places(kLength);
  std::iota(places.begin(), places.end(), 0);
  lutra_operator_t op = nullptr;
  EXPECT_TRUE(Succeeds(lutra_create_sort_nd(kInt32, kAscending, 0, &op)));
  const size_t samples = count_pivot_samples(Operator(op).get());
  for (Bits next = 2 * kLength; next > 2 * kLength - 100 * samples;) {
    std::vector<Bits> sampled;
    for (uint32_t i = 0; i < samples; i++) {
      Bits& key = row[places[place_of_sample(places.size() / samples, i)]];
      if (key == 0) key = next--;
      sampled.push_back(key);
    }
    std::sort(sampled.begin(), sampled.end());
    const auto is_split_off = [&](size_t place) { return row[place] >= sampled[samples / 2]; };
    places.erase(std::remove_if(places.begin(), places.end(), is_split_off), places.end());
  }
  for (size_t i = 0; i < kLength; i++) row[i] = row[i] == 0 ? static_cast<Bits>(i) : row[i];
  return row;
}

TEST(Sorter, StopsSamplingOnAnAdversarialRow) {
  for (const Kind kind : {Kind::kSort, Kind::kArgsort}) {
    const double passes = PassesOver({kind, kInt32, {kLength}}, AdversarialRow());
    EXPECT_GT(passes, 2 * std::log2(kLength)) << "the row no longer defeats the samples";
    EXPECT_LT(passes, 2 * std::log2(kLength) + 32);
  }
}

}  // namespace
}  // namespace lutra::test
