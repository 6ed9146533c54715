#include "test/operators/movement/check.h"

namespace lutra::test::movement {
namespace {

TEST(Pad, KnownValues) {
  const int16_t input[] = {1, 2, 3, 4}, value = -1;
  const size_t shape[] = {2, 2}, before[] = {1, 0}, after[] = {0, 1};
  std::vector<int16_t> output(9);
  ASSERT_TRUE(Succeeds(lutra_run_constant_pad_nd(2, &value, 0, 2, shape, before, after, input,
                                                 output.data(), nullptr)));
  EXPECT_EQ(output, (std::vector<int16_t>{-1, -1, -1, 1, 2, -1, 3, 4, -1}));
}

TEST(Pad, CopiesItsValueFromAnyAlignment) {
  uint8_t bytes[] = {0, 1, 2, 3, 4};
  alignas(4) uint8_t output[4] = {};
  const size_t zero = 0, one = 1;
  lutra_operator_t op = nullptr;
  ASSERT_TRUE(Succeeds(lutra_create_constant_pad_nd(4, bytes + 1, 0, &op)));
  const Operator owner(op);
  bytes[1] = 9;
  ASSERT_TRUE(Succeeds(lutra_reshape_constant_pad_nd(op, 1, &zero, &one, &zero, nullptr)));
  ASSERT_TRUE(Succeeds(lutra_setup_constant_pad_nd(op, nullptr, output)));
  ASSERT_TRUE(Succeeds(lutra_run_operator(op, nullptr)));
  EXPECT_EQ(Bytes(output, output + 4), (Bytes{1, 2, 3, 4}));
}

TEST(Pad, RowsAndGapsOfManyLengths) {
  for (const size_t size : kSizes) {
    for (size_t row = 1; row * size < 700; row += row * size < 140 ? 1 : 41) {
      for (const size_t gap : {1, 2, 5, 9, 33, 70}) {
        if (!IsSampled(12)) continue;
        ASSERT_TRUE(IsRight(Pad(size, {4, row}, {0, gap / 2}, {0, gap - gap / 2})));
      }
    }
    ASSERT_TRUE(IsRight(Pad(size, {1500, 3}, {0, 1}, {0, 0})));
    ASSERT_TRUE(IsRight(Pad(size, {3, 2}, {1, 0}, {0, 5000 / size})));
  }
}

TEST(Pad, AnyShape) {
  Random random(1);
  for (size_t trial = 0; trial < Draws(2500, 25); trial++) {
    const auto rank = static_cast<size_t>(random.Between(0, trial % 9 == 0 ? LUTRA_MAX_DIMS : 4));
    Pad job(kSizes[trial % 4], RandomShape(random, rank, rank > 4 ? 30 : 1000), Shape(rank),
            Shape(rank));
    for (size_t d = 0; d < rank; d++) {
      if (random.Between(0, 40) == 0) job.shape[d] = 0;
      if (random.Between(0, 2) == 0) job.before[d] = random.Between(1, rank > 4 ? 1 : 3);
      if (random.Between(0, 2) == 0) job.after[d] = random.Between(1, rank > 4 ? 1 : 3);
    }
    ASSERT_TRUE(IsRight(job));
  }
}

// The tasks start and end in rows, in gaps, and in the padding of each dimension.
TEST(Pad, OnPools) {
  for (const Pad& job : Sampled<Pad>(
           {Pad(8, {7, 90, 131}, {1, 2, 1}, {0, 3, 2}), Pad(8, {90001}, {30001}, {60001}),
            Pad(8, {0}, {90001}, {1}), Pad(8, {2, 3}, {0, 30001}, {1, 30002}),
            Pad(8, {3, 4, 5}, {0, 2000, 3}, {0, 3001, 2}), Pad(8, {30001, 3}, {0, 0}, {0, 1}),
            Pad(8, {3, 40001}, {0, 1}, {0, 1}), Pad(8, {2, 2, 2, 8}, {9, 9, 9, 8}, {9, 9, 9, 8})},
           5))
    ASSERT_TRUE(IsRightOnPools(job));
}

TEST(Pad, Refuses) {
  EXPECT_TRUE(IsRefused(Pad(4, {2}, {}, {1}), "before is NULL"));
  EXPECT_TRUE(IsRefused(Pad(4, {2}, {1}, {}), "after is NULL"));
  EXPECT_TRUE(
      IsRefused(Pad(4, {2, 2}, {0, SIZE_MAX}, {0, 0}), "dimension 1 of the output overflows"));
  EXPECT_TRUE(IsRefused(Pad(4, {2}, {1}, {SIZE_MAX - 2}), "dimension 0 of the output overflows"));
  EXPECT_TRUE(IsRefused(Pad(4, {2}, {SIZE_MAX / 8}, {0}), "size of output overflows"));
  EXPECT_TRUE(IsRefused(Pad(12), "element_size is 12", lutra_status_unsupported_parameter));
  lutra_operator_t op = nullptr;
  EXPECT_TRUE(IsInvalid(lutra_create_constant_pad_nd(4, nullptr, 0, &op), "value is NULL"));
  std::vector<int32_t> x = {1, 2, 3, 4, 5};
  for (const Mode mode : kModes) {
    const Pad job(4, {2}, {1}, {1});
    EXPECT_TRUE(IsInvalid(Perform(job, mode, {&x[3], x.data()}), "overlaps input"));
    EXPECT_TRUE(IsInvalid(Perform(job, mode, {nullptr, x.data()}), "input is NULL"));
  }
  EXPECT_EQ(x, (std::vector{1, 2, 3, 4, 5}));
}

}  // namespace
}  // namespace lutra::test::movement
