#include "test/operators/movement/check.h"

namespace lutra::test::movement {
namespace {

ptrdiff_t Signed(size_t x) { return static_cast<ptrdiff_t>(x); }

std::vector<int32_t> Copied(const Shape& shape, const Strides& strides, size_t origin) {
  const int32_t input[] = {0, 1, 2, 3, 4, 5};
  std::vector<int32_t> output(Count(shape));
  EXPECT_TRUE(Succeeds(lutra_run_copy_nd(4, 0, shape.size(), shape.data(), strides.data(), nullptr,
                                         input + origin, output.data(), nullptr)));
  return output;
}

TEST(Copy, KnownValues) {
  EXPECT_EQ(Copied({2, 2}, {3, 1}, 1), (std::vector{1, 2, 4, 5}));
  EXPECT_EQ(Copied({2, 3}, {3, -1}, 2), (std::vector{2, 1, 0, 5, 4, 3}));
  EXPECT_EQ(Copied({2, 3}, {1, 0}, 4), (std::vector{4, 4, 4, 5, 5, 5}));
  EXPECT_EQ(Copied({3}, {-2}, 5), (std::vector{5, 3, 1}));
  EXPECT_EQ(Copied({}, {}, 3), (std::vector{3}));
}

TEST(Copy, RowsOfManyLengths) {
  for (size_t row = 1; row <= 700; row += row < 270 ? 1 : 43) {
    if ((row & (row - 1)) != 0 && !IsSampled(5)) continue;
    const ptrdiff_t dense = Signed(row), apart = dense + 16;
    ASSERT_TRUE(IsRight(Copy(1, {5, row}, {apart, 1})));
    ASSERT_TRUE(IsRight(Copy(1, {5, row}, {}, {apart, 1})));
    ASSERT_TRUE(IsRight(Copy(1, {3, row}, {-dense, 1}, {dense + 3, 1})));
    ASSERT_TRUE(IsRight(Copy(1, {3, row}, {0, 1})));
  }
  for (const size_t row : {1024, 1100, 4096, 5001})
    ASSERT_TRUE(IsRight(Copy(1, {3, row}, {Signed(row) + 1, 1}, {Signed(row) + 9, 1})));
}

TEST(Copy, FillsAndFlipsRowsOfManyLengths) {
  for (const size_t size : kSizes) {
    for (size_t row = 1; row * size <= 1300; row += row * size < 140 ? 1 : 37) {
      if (!IsSampled(4)) continue;
      ASSERT_TRUE(IsRight(Copy(size, {row}, {0})));
      ASSERT_TRUE(IsRight(Copy(size, {3, row}, {-2, 0})));
      ASSERT_TRUE(IsRight(Copy(size, {3, row}, {1, 0}, {Signed(row) + 1, 1})));
      ASSERT_TRUE(IsRight(Copy(size, {9, row}, {Signed(row) + 1, -1})));
    }
  }
}

// Each is a shuffle from some count on, and leaves a different number of blocks at the end.
TEST(Copy, SmallBlocks) {
  for (const size_t size : kSizes) {
    for (const size_t width : {2, 3, 4, 5, 7, 9, 15, 16, 31}) {
      for (const size_t count : {8, 37, 130, 131, 1100}) {
        if (!IsSampled(6)) continue;
        const ptrdiff_t w = Signed(width);
        ASSERT_TRUE(IsRight(Copy(size, {count, width}, {w, -1})));
        ASSERT_TRUE(IsRight(Copy(size, {count, width}, {-w, 1})));
        ASSERT_TRUE(IsRight(Copy(size, {count, width}, {1, 0})));
        ASSERT_TRUE(IsRight(Copy(size, {count, width}, {-1, 0})));
        ASSERT_TRUE(IsRight(Copy(size, {count, width}, {1, 1})));
        ASSERT_TRUE(IsRight(Copy(size, {count, 2, width}, {w, 0, 1})));
        ASSERT_TRUE(IsRight(Copy(size, {count, 2, width}, {-2 * w, 1, 2})));
      }
    }
  }
}

TEST(Copy, AnyStrides) {
  Random random(1);
  for (size_t trial = 0; trial < Draws(4000, 25); trial++) {
    const auto rank = static_cast<size_t>(random.Between(0, trial % 8 == 0 ? LUTRA_MAX_DIMS : 4));
    Copy job(kSizes[trial % 7 % 4], RandomShape(random, rank, 5000));
    job.input_strides = RandomStrides(random, job.shape);
    if (trial % 3 != 0) job.output_strides = RandomStrides(random, job.shape);
    for (ptrdiff_t& stride : job.input_strides) stride *= std::min(random.Between(-1, 8), 1);
    for (ptrdiff_t& stride : job.output_strides) stride *= random.Between(0, 7) == 0 ? -1 : 1;
    ASSERT_TRUE(IsRight(job));
  }
}

TEST(Copy, OnPools) {
  for (const Copy& job : Sampled<Copy>(
           {Copy(8, {100003}), Copy(8, {100003}, {0}), Copy(8, {100003}, {-1}),
            Copy(8, {80001}, {2}), Copy(8, {3, 30001}, {30002, 1}), Copy(8, {701, 131}, {140, 1}),
            Copy(8, {151, 601}, {-601, 1}, {603, 1}), Copy(8, {3, 301, 97}, {1, 3, 0}),
            Copy(8, {5, 7001, 3}, {21003, 3, -1}), Copy(8, {3001, 3, 9}, {40, 10, 1}),
            Copy(8, {9001, 3, 3}, {40, 2, 8}), Copy(8, {301, 302}, {-1, 301})},
           5))
    ASSERT_TRUE(IsRightOnPools(job));
}

TEST(Copy, TakesEmptyTensorsWithAnyStridesAndNoAddresses) {
  for (const Mode mode : kModes) {
    const Copy job(4, {SIZE_MAX, 0, 3}, {PTRDIFF_MIN, 1, PTRDIFF_MAX}, {0, 0, 0});
    EXPECT_TRUE(Succeeds(Perform(job, mode, {nullptr, nullptr})));
  }
}

TEST(Copy, IgnoresTheStrideOfASingleElement) {
  EXPECT_TRUE(IsRight(Copy(4, {1, 5, 1}, {PTRDIFF_MIN, 1, PTRDIFF_MAX}, {0, 1, PTRDIFF_MIN})));
}

TEST(Copy, MayWriteBetweenItsInputsElements) {
  for (const Mode mode : kModes) {
    std::vector<int16_t> both = {1, 2, 0, 0, 3, 4, 0, 0};
    const Copy job(2, {2, 2}, {-4, 1}, {4, -1});
    EXPECT_TRUE(Succeeds(Perform(job, mode, {both.data(), &both[2]})));
    EXPECT_EQ(both, (std::vector<int16_t>{1, 2, 4, 3, 3, 4, 2, 1}));
  }
}

TEST(Copy, RefusesBadArguments) {
  const lutra_status unsupported = lutra_status_unsupported_parameter;
  EXPECT_TRUE(IsRefused(Copy(0, {2}), "element_size is 0"));
  EXPECT_TRUE(IsRefused(Copy(3, {2}), "element_size is 3; it must be 1, 2, 4 or 8", unsupported));
  EXPECT_TRUE(IsRefused(Copy(16, {2}), "element_size is 16", unsupported));
  Copy flagged(4, {2});
  flagged.flags = 1;
  EXPECT_TRUE(IsRefused(flagged, "flags is 0x1"));
  EXPECT_TRUE(IsRefused(Copy(4, Shape(9, 1)), "num_dims is 9", unsupported));
  EXPECT_TRUE(IsRefused(Copy(4, {2, 3}, {}, {0, 1}), "that of dimension 0 is 0"));
  EXPECT_TRUE(IsRefused(Copy(4, {2, 3}, {}, {2, 1}), "overlap itself"));
  EXPECT_TRUE(IsRefused(Copy(4, {2, 3}, {}, {2, -1}), "overlap itself"));
  EXPECT_TRUE(IsRefused(Copy(4, {SIZE_MAX / 4, 2}), "input overflows"));
  EXPECT_TRUE(IsRefused(Copy(4, {2, 3}, {PTRDIFF_MAX / 4, 1}), "input overflows: its stride"));
  EXPECT_TRUE(IsRefused(Copy(1, {3, 2}, {}, {1, PTRDIFF_MAX}), "output overflows: its stride"));
  EXPECT_TRUE(
      IsInvalid(lutra_run_copy_nd(4, 0, 1, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr),
                "shape is NULL"));
  const size_t two = 2;
  const ptrdiff_t lowest = PTRDIFF_MIN;
  EXPECT_TRUE(IsInvalid(lutra_run_copy_nd(1, 0, 1, &two, &lowest, nullptr, &two, nullptr, nullptr),
                        "input overflows: its stride in dimension 0 is -"));
}

TEST(Copy, RefusesBadAddresses) {
  for (const Mode mode : kModes) {
    std::vector<int32_t> x = {1, 2, 3, 4, 5, 6, 7, 8};
    const std::vector<int32_t> before = x;
    const Copy dense(4, {4}), flip(4, {4}, {-1}), flipped(4, {4}, {}, {-1}),
        evens(4, {3}, {2}, {2});
    EXPECT_TRUE(IsInvalid(Perform(dense, mode, {nullptr, &x[4]}), "input is NULL"));
    EXPECT_TRUE(IsInvalid(Perform(dense, mode, {x.data(), nullptr}), "output is NULL"));
    EXPECT_TRUE(IsInvalid(Perform(dense, mode, {x.data(), reinterpret_cast<char*>(&x[4]) + 1}),
                          "must be aligned"));
    for (const Copy& job : {dense, flip, flipped}) {
      EXPECT_TRUE(IsInvalid(Perform(job, mode, {x.data(), x.data()}), "overlaps input"));
      EXPECT_TRUE(IsInvalid(Perform(job, mode, {x.data(), &x[3]}), "overlaps input"));
      EXPECT_TRUE(IsInvalid(Perform(job, mode, {&x[3], x.data()}), "overlaps input"));
    }
    EXPECT_TRUE(IsInvalid(Perform(evens, mode, {x.data(), &x[2]}), "overlaps input"));
    EXPECT_EQ(x, before);
  }
}

TEST(Copy, KeepsItsJobThroughRefusedCalls) {
  std::vector<int32_t> x = {1, 2, 3}, y(3);
  const Copy flip(4, {3}, {-1});
  lutra_operator_t op = nullptr;
  ASSERT_TRUE(Succeeds(flip.Create(&op)));
  const Operator owner(op);
  EXPECT_TRUE(
      Fails(flip.Setup(op, nullptr, {x.data(), y.data()}), lutra_status_invalid_state, "reshape"));
  ASSERT_TRUE(Succeeds(flip.Reshape(op, nullptr, nullptr)));
  ASSERT_TRUE(Succeeds(flip.Setup(op, nullptr, {x.data(), y.data()})));
  EXPECT_TRUE(IsInvalid(Copy(4, {2}, {}, {0}).Reshape(op, nullptr, nullptr), "overlap itself"));
  EXPECT_TRUE(
      IsInvalid(Transpose(4, {2}, {0}).Reshape(op, nullptr, nullptr), "op is a copy operator"));
  EXPECT_TRUE(IsInvalid(flip.Setup(op, nullptr, {y.data(), y.data()}), "overlaps"));
  ASSERT_TRUE(Succeeds(lutra_run_operator(op, nullptr)));
  EXPECT_EQ(y, (std::vector{3, 2, 1}));
}

}  // namespace
}  // namespace lutra::test::movement
