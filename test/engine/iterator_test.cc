// The iterator, against nested loops over the dimensions as they were given.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <vector>

#include "src/core/iterator.h"
#include "test/support/inputs.h"

namespace lutra::test {
namespace {

constexpr size_t kOperands = 3;
using Offsets = std::vector<std::array<ptrdiff_t, kOperands>>;

struct Operands {
  lutra_loops loops = {};
  ptrdiff_t strides[kOperands][LUTRA_MAX_DIMS] = {};
};

// Most dimensions continue the one before, forwards or backwards. The others may broadcast.
Operands Draw(Random& random) {
  Operands drawn;
  drawn.loops.rank = random.Between(0, LUTRA_MAX_DIMS);
  for (size_t d = 0; d < drawn.loops.rank; d++) {
    drawn.loops.extents[d] = random.Between(1, drawn.loops.rank > 5 ? 2 : 4);
    for (auto& strides : drawn.strides) {
      const bool continues = d != 0 && random.Between(0, 4) != 0;
      strides[d] = continues ? strides[d - 1] * static_cast<ptrdiff_t>(drawn.loops.extents[d - 1])
                             : random.Between(-5, 5);
    }
  }
  return drawn;
}

Offsets Enumerate(const Operands& operands) {
  Offsets offsets = {{}};
  for (size_t d = 0; d < operands.loops.rank; d++) {
    const size_t block = offsets.size();
    for (size_t i = block; i < block * operands.loops.extents[d]; i++) {
      offsets.push_back(offsets[i - block]);
      for (size_t j = 0; j < kOperands; j++) offsets[i][j] += operands.strides[j][d];
    }
  }
  return offsets;
}

TEST(Iterator, MergesOnlyWhatEveryOperandRunsThrough) {
  Operands batches = {{4, {5, 1, 3, 2}}, {{4, 0, 20, 60}, {-1, 7, -5, -15}, {0, 0, 0, 8}}};
  merge_dimensions(&batches.loops, kOperands, batches.strides);
  ASSERT_EQ(batches.loops.rank, 2u);
  EXPECT_EQ(batches.loops.extents[0], 15u);
  EXPECT_EQ(batches.strides[1][1], -15);
}

TEST(Iterator, MergingKeepsTheOrderAndSortingTheElements) {
  Random random(1);
  for (int trial = 0; trial < 500; trial++) {
    Operands operands = Draw(random);
    const Offsets expected = Enumerate(operands);
    merge_dimensions(&operands.loops, kOperands, operands.strides);
    ASSERT_EQ(Enumerate(operands), expected) << trial;
    sort_dimensions(&operands.loops, kOperands, operands.strides, 1);
    const Offsets sorted = Enumerate(operands);
    ASSERT_TRUE(
        std::is_permutation(sorted.begin(), sorted.end(), expected.begin(), expected.end()));
    ASSERT_TRUE(std::is_sorted(operands.strides[1], operands.strides[1] + operands.loops.rank,
                               [](ptrdiff_t a, ptrdiff_t b) { return std::abs(a) < std::abs(b); }));
  }
}

TEST(Iterator, WalksFromAnyIndexByAnySteps) {
  Random random(2);
  for (int trial = 0; trial < 500; trial++) {
    const Operands operands = Draw(random);
    const Offsets expected = Enumerate(operands);
    ASSERT_EQ(count_iterations(&operands.loops), expected.size());
    size_t index = random.Next() % expected.size();
    lutra_iterator iterator;
    begin_iterating(&iterator, &operands.loops, 0, index);
    while (index < expected.size()) {
      for (size_t i = 0; i < kOperands; i++) {
        ASSERT_EQ(iterator_offset(&iterator, operands.strides[i]), expected[index][i]) << trial;
        ASSERT_EQ(offset_at(&operands.loops, operands.strides[i], index), expected[index][i]);
      }
      const size_t steps = random.Between(1, 7);
      index += steps;
      ASSERT_EQ(advance(&iterator, steps), index < expected.size()) << trial;
    }
  }
}

}  // namespace
}  // namespace lutra::test
