#include <algorithm>

#include "test/operators/movement/check.h"

namespace lutra::test::movement {
namespace {

TEST(Transpose, KnownValues) {
  for (const Mode mode : kModes) {
    std::vector<uint8_t> x = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, y(12);
    ASSERT_TRUE(Succeeds(Perform(Transpose(1, {2, 3, 2}, {2, 0, 1}), mode, {x.data(), y.data()})));
    EXPECT_EQ(y, (std::vector<uint8_t>{0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11}));
  }
}

// In bytes, a side is just below, at and just above each power of two from 16 to 256.
TEST(Transpose, MatricesOfManySizes) {
  for (const size_t size : kSizes) {
    Shape sides = {2, 3, 5};
    for (const size_t bytes : {16, 32, 64, 128, 256}) {
      for (const size_t side : {bytes / size - 1, bytes / size, bytes / size + 1}) {
        if (side > sides.back()) sides.push_back(side);
      }
    }
    for (const size_t rows : sides) {
      for (const size_t columns : sides) {
        if (!IsSampled(rows * columns > 20000 ? 40 : 6)) continue;
        ASSERT_TRUE(IsRight(Transpose(size, {rows, columns}, {1, 0})));
        const auto r = static_cast<ptrdiff_t>(rows), c = static_cast<ptrdiff_t>(columns);
        ASSERT_TRUE(IsRight(Copy(size, {rows, columns}, {-c - 1, 1}, {1, -r - 2})));
      }
    }
  }
}

TEST(Transpose, AnyNumberOfChannels) {
  for (const size_t size : kSizes) {
    for (const size_t channels : {2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 32, 48, 64}) {
      // The third has barely a vector before the rows that are left at the end.
      for (const size_t pixels : {128 / size, 128 / size + 1, 160 / size + 2, 400 / size + 3}) {
        if (pixels * size < 400 && !IsSampled(6)) continue;
        ASSERT_TRUE(IsRight(Transpose(size, {channels, pixels}, {1, 0})));
        ASSERT_TRUE(IsRight(Transpose(size, {pixels, channels}, {1, 0})));
      }
    }
  }
}

// The output's rows are whole cache lines apart, so they are aligned to those, and streamed.
TEST(Transpose, LongRows) {
  for (const size_t size : kSizes) {
    for (const size_t columns : {16 / size, 131 / size, 520 / size}) {
      if (columns * size > 500 && !IsSampled(4)) continue;
      for (size_t repeat = 0; repeat < Draws(8, 8); repeat++) {
        ASSERT_TRUE(IsRight(Transpose(size, {1024 / size, columns}, {1, 0})));
        const auto pitch = static_cast<ptrdiff_t>(704 / size);
        ASSERT_TRUE(IsRight(Copy(size, {650 / size, columns}, {}, {1, pitch})));
      }
    }
  }
}

TEST(Transpose, BatchesOfSmallMatrices) {
  for (const size_t size : kSizes) {
    for (size_t rows = 2; rows <= 8; rows++) {
      for (size_t columns = 2; columns <= 8; columns++) {
        for (const size_t batch : {9, 67, 203}) {
          if (rows * columns != 9 && !IsSampled(12)) continue;
          ASSERT_TRUE(IsRight(Transpose(size, {batch, rows, columns}, {0, 2, 1})));
        }
      }
    }
    ASSERT_TRUE(IsRight(Transpose(size, {1700, 3, 3}, {0, 2, 1})));
  }
}

TEST(Transpose, PermutationsOfFourDimensions) {
  for (const Shape& shape : {Shape{2, 33, 3, 16}, {5, 1, 70, 2}, {3, 0, 2, 2}}) {
    Shape permutation = {0, 1, 2, 3};
    do {
      for (const size_t size : kSizes) {
        if (!IsSampled(8)) continue;
        ASSERT_TRUE(IsRight(Transpose(size, shape, permutation)));
      }
    } while (std::next_permutation(permutation.begin(), permutation.end()));
  }
}

TEST(Transpose, TheLeastAndTheMostDimensions) {
  EXPECT_TRUE(IsRight(Transpose(8)));
  EXPECT_TRUE(IsRight(Transpose(2, {2, 3, 2, 3, 2, 3, 2, 3}, {7, 6, 5, 4, 3, 2, 1, 0})));
  EXPECT_TRUE(IsRight(Transpose(1, {9, 2, 2, 2, 2, 2, 2, 2}, {0, 2, 1, 4, 3, 7, 6, 5})));
}

TEST(Transpose, OnPools) {
  for (const Transpose& job : Sampled<Transpose>(
           {Transpose(8, {320, 300}, {1, 0}), Transpose(4, {3, 60001}, {1, 0}),
            Transpose(2, {120001, 3}, {1, 0}), Transpose(1, {1024, 700}, {1, 0}),
            Transpose(4, {3, 64, 901}, {0, 2, 1}), Transpose(8, {2, 201, 12, 16}, {0, 2, 1, 3}),
            Transpose(8, {2, 12, 201, 16}, {0, 2, 1, 3}), Transpose(8, {10001, 3, 3}, {0, 2, 1})},
           5))
    ASSERT_TRUE(IsRightOnPools(job));
}

TEST(Transpose, Refuses) {
  EXPECT_TRUE(IsRefused(Transpose(4, {2, 2, 2}, {1, 0, 1}),
                        "permutation[0] and permutation[2] are both 1"));
  EXPECT_TRUE(IsRefused(Transpose(4, {2, 2}, {0, 2}), "permutation[1] is 2; it must be below"));
  EXPECT_TRUE(IsRefused(Transpose(4, {0, 2}, {0, 0}), "are both 0"));
  EXPECT_TRUE(IsRefused(Transpose(4, {2, 2}), "permutation is NULL"));
  EXPECT_TRUE(IsRefused(Transpose(2, {SIZE_MAX / 4, 2}, {1, 0}), "input overflows"));
  EXPECT_TRUE(
      IsRefused(Transpose(5, {2}, {0}), "element_size is 5", lutra_status_unsupported_parameter));
  int32_t x[4] = {};
  for (const Mode mode : kModes)
    EXPECT_TRUE(IsInvalid(Perform(Transpose(4, {2, 2}, {1, 0}), mode, {x, x}), "overlaps input"));
}

}  // namespace
}  // namespace lutra::test::movement
