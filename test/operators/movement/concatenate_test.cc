#include "test/operators/movement/check.h"

namespace lutra::test::movement {
namespace {

TEST(Concatenate, KnownValues) {
  for (const Mode mode : kModes) {
    int32_t a[] = {1, 2, 3, 4}, b[] = {9};
    std::vector<int32_t> output(6);
    const Concatenate job(4, {{{2, 2}, {1, 2}}, {{2, 0}}, {{2, 1}, {0, 0}}}, -1);
    ASSERT_TRUE(Succeeds(Perform(job, mode, {a, nullptr, b, output.data()})));
    EXPECT_EQ(output, (std::vector{1, 3, 9, 2, 4, 9}));
  }
}

TEST(Concatenate, PartsOfManyLengths) {
  for (size_t part = 1; part < 300; part += part < 140 ? 1 : 13) {
    for (const size_t other : {3, 64, 400, 1600}) {
      if (!IsSampled(10)) continue;
      const auto stride = static_cast<ptrdiff_t>(part) + 5;
      ASSERT_TRUE(
          IsRight(Concatenate(1, {{{5, part}}, {{5, other}}, {{5, part}, {stride, 1}}}, 1)));
    }
  }
  EXPECT_TRUE(IsRight(Concatenate(2, {{{5000, 2}}, {{5000, 1}}}, 1)));
}

TEST(Concatenate, AnyShapeAndStrides) {
  Random random(1);
  for (size_t trial = 0; trial < Draws(2000, 25); trial++) {
    const int rank = random.Between(1, trial % 9 == 0 ? LUTRA_MAX_DIMS : 4);
    Shape shape = RandomShape(random, rank, 300);
    Concatenate job(kSizes[trial % 4], {}, random.Between(-rank, rank - 1));
    for (int inputs = random.Between(1, 6); inputs != 0; inputs--) {
      shape[(job.axis + rank) % rank] =
          random.Between(0, 1) ? random.Between(0, 3) : random.Between(0, 20);
      Layout layout = {shape};
      if (random.Between(0, 3) == 0) layout.strides = RandomStrides(random, shape);
      for (ptrdiff_t& stride : layout.strides) stride *= std::min(random.Between(0, 6), 1);
      job.layouts.push_back(layout);
    }
    ASSERT_TRUE(IsRight(job));
  }
}

TEST(Concatenate, ThousandsOfInputs) {
  std::vector<Layout> layouts;
  for (size_t i = 0; i < 5000; i++) layouts.push_back({{3, i % 4}});
  EXPECT_TRUE(IsRight(Concatenate(2, layouts, 1)));
}

TEST(Concatenate, TakesEmptyOutputsWithNoAddresses) {
  for (const Mode mode : kModes) {
    const Concatenate job(4, {{{0, SIZE_MAX / 2}}, {{0, 3}}}, 1);
    EXPECT_TRUE(Succeeds(Perform(job, mode, {nullptr})));
  }
}

TEST(Concatenate, OnPools) {
  for (const Concatenate& job :
       Sampled<Concatenate>({Concatenate(8, {{{901, 65}}, {{901, 0}}, {{901, 31}}}, 1),
                             Concatenate(8, {{{70001}}, {{3}}, {{50001}}}, 0),
                             Concatenate(8, {{{2, 40001}}, {{2, 30001}}}, 1),
                             Concatenate(8, {{{30001, 1}}, {{30001, 2}}}, 1),
                             Concatenate(8, {{{301, 302}, {1, 301}}, {{301, 200}}}, 1)},
                            5))
    ASSERT_TRUE(IsRightOnPools(job));
}

TEST(Concatenate, RefusesBadShapes) {
  const size_t half = SIZE_MAX / 2 + 1;
  EXPECT_TRUE(IsRefused(Concatenate(4), "num_inputs is 0"));
  EXPECT_TRUE(IsRefused(Concatenate(4, {{{2}}}, 1), "axis is 1"));
  EXPECT_TRUE(IsRefused(Concatenate(4, {Layout{}}, 0), "axis is 0"));
  EXPECT_TRUE(IsRefused(Concatenate(4, {{{2, 3}}, {{2, 3}}, {{1, 4}}}, 0),
                        "input 2: shape is [1, 4] and the first input's is [2, 3]"));
  EXPECT_TRUE(IsRefused(Concatenate(4, {{{2, 3}}, {{2}}}, 0), "input 1: shape is [2]"));
  EXPECT_TRUE(IsRefused(Concatenate(4, {{{2}}, {Shape(9, 1)}}, 0), "input 1: num_dims is 9",
                        lutra_status_unsupported_parameter));
  EXPECT_TRUE(IsRefused(Concatenate(1, {{{0, half}}, {{0, half}}}, 1), "extent overflows"));
  EXPECT_TRUE(
      IsRefused(Concatenate(1, {{{half / 2}}, {{half / 2}}}, 0), "size of output overflows"));
  EXPECT_TRUE(IsRefused(Concatenate(1, {{{2}}, {{2}, {-1}}}, 0), "input 1: the size of"));
  EXPECT_TRUE(IsInvalid(lutra_run_concatenate_nd(4, 0, 1, nullptr, 0, nullptr, nullptr, nullptr),
                        "layouts is NULL"));
  lutra_operator_t op = nullptr;
  EXPECT_TRUE(IsInvalid(lutra_create_concatenate_nd(4, 0, half, &op), "their list overflows"));
}

TEST(Concatenate, RefusesBadAddresses) {
  for (const Mode mode : kModes) {
    std::vector<int32_t> x = {1, 2, 3, 4, 5, 6, 7, 8};
    const Concatenate job(4, {{{2}}, {{2}, {5}}}, 0);
    EXPECT_TRUE(IsInvalid(Perform(job, mode, {x.data()}), "inputs is NULL"));
    EXPECT_TRUE(IsInvalid(Perform(job, mode, {&x[6], nullptr, &x[1]}), "input 1: "));
    EXPECT_TRUE(IsInvalid(Perform(job, mode, {&x[6], x.data(), nullptr}), "output is NULL"));
    EXPECT_TRUE(IsInvalid(Perform(job, mode, {&x[6], x.data(), &x[2]}), "input 1: output ("));
    EXPECT_EQ(x, (std::vector{1, 2, 3, 4, 5, 6, 7, 8}));
    // The output fits between the second input's two elements.
    EXPECT_TRUE(Succeeds(Perform(job, mode, {&x[6], x.data(), &x[1]})));
    EXPECT_EQ(x, (std::vector{1, 7, 8, 1, 6, 6, 7, 8}));
  }
}

TEST(Concatenate, KeepsItsJobThroughRefusedCalls) {
  int32_t a = 1, b = 2, c = 3;
  std::vector<int32_t> y(2);
  const Concatenate job(4, {{{1}}, {{1}}}, 0);
  lutra_operator_t op = nullptr;
  ASSERT_TRUE(Succeeds(job.Create(&op)));
  const Operator owner(op);
  ASSERT_TRUE(Succeeds(Concatenate(4, {{{5}, {2}}, {{0}}}, 0).Reshape(op, nullptr, nullptr)));
  ASSERT_TRUE(Succeeds(job.Reshape(op, nullptr, nullptr)));
  ASSERT_TRUE(Succeeds(job.Setup(op, nullptr, {&a, &b, y.data()})));
  EXPECT_TRUE(
      IsInvalid(Concatenate(4, {{{3}}, {{1, 1}}}, 0).Reshape(op, nullptr, nullptr), "input 1"));
  EXPECT_TRUE(IsInvalid(job.Setup(op, nullptr, {&c, nullptr, y.data()}), "input 1"));
  ASSERT_TRUE(Succeeds(lutra_run_operator(op, nullptr)));
  EXPECT_EQ(y, (std::vector{1, 2}));
}

}  // namespace
}  // namespace lutra::test::movement
