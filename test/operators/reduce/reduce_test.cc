// The results of reduce.
#include <cmath>
#include <numeric>

#include "test/operators/reduce/checks.h"
#include "test/support/inputs.h"

namespace lutra::test::reductions {
namespace {

constexpr double kNan = NAN, kInfinity = INFINITY;

// Scales that keep most of the outputs within their codes, and one time in four any at all.
Reduce Quantized(Reduce reduce, Random& random) {
  if (!IsCode(reduce.input) || !IsCode(reduce.output)) return reduce;
  const bool is_extreme = random.Between(0, 3) == 0;
  reduce.input_quantization =
      random.Quantization(reduce.input, is_extreme ? -60 : -1, is_extreme ? 60 : 0);
  reduce.output_quantization =
      random.Quantization(reduce.output, is_extreme ? -100 : 0, is_extreme ? 100 : 1);
  if (is_extreme) return reduce;
  const size_t elements = Count(reduce.shape) / Count(OutputShape(reduce));
  const auto length = static_cast<float>(elements);
  float& scale = reduce.output_quantization.scale;
  if (reduce.type == lutra_reduce_sum || reduce.type == lutra_reduce_sum_squared) scale *= length;
  if (reduce.type == lutra_reduce_sum_squared || reduce.type == lutra_reduce_mean_squared)
    scale *= 128;
  if (reduce.input == reduce.output && random.Between(0, 3) == 0)
    reduce.output_quantization = reduce.input_quantization;
  return reduce;
}

class EveryReduction : public testing::TestWithParam<Reduce> {
 protected:
  testing::AssertionResult IsRight(const Shape& shape, const std::vector<int32_t>& axes,
                                   const std::vector<pthreadpool_t>& pools = {nullptr}) {
    return IsRightOnSomeInput(Quantized(GetParam().Over(shape, axes), random_), pools);
  }

  size_t OneOf(const std::vector<size_t>& choices) {
    return choices[random_.Next() % choices.size()];
  }

  void SetUp() override {
    const bool rounds = GetParam().type != lutra_reduce_max && GetParam().type != lutra_reduce_min;
    if (rounds && !CanRoundTo(GetParam().output)) GTEST_SKIP() << kBochsFault;
  }

  Random random_{uint64_t{GetParam().type} << 16 | GetParam().input << 8 | GetParam().output};
};

INSTANTIATE_TEST_SUITE_P(, EveryReduction, testing::ValuesIn(SupportedReductions()),
                         [](const auto& each) {
                           return std::string(lutra_reduce_operator_name(each.param.type)) + "_" +
                                  lutra_datatype_name(each.param.input) + "_" +
                                  lutra_datatype_name(each.param.output);
                         });

TEST_P(EveryReduction, Rows) {
  // The kernels for fp32 have a loop for each few lengths.
  const uint32_t sparsity = GetParam().input == kFp32 ? 1 : 4;
  for (size_t length = 1; length <= 68; length++) {
    if (!IsSampled(sparsity)) continue;
    ASSERT_TRUE(IsRight({OneOf({1, 8, 16, 19, 35}), length}, {1}));
  }
  for (const size_t length : {96, 127, 128, 129, 255, 256, 257, 480, 513, 768, 1025, 1800, 3400}) {
    if (!IsSampled(2)) continue;
    ASSERT_TRUE(IsRight({OneOf({1, 3, 9}), length}, {-1}));
  }
  ASSERT_TRUE(IsRight({2100, OneOf({2, 3})}, {1}));
}

// A vector of rows at a time, and then those that are left.
TEST_P(EveryReduction, ManyShortRows) {
  for (size_t length = 2; length <= 13 && lutra_datatype_size(GetParam().input) == 4; length++) {
    if (!IsSampled(4)) continue;
    ASSERT_TRUE(IsRight({OneOf({32, 37}), length}, {1}));
  }
}

TEST_P(EveryReduction, Columns) {
  for (const size_t length :
       {2, 3, 4, 5, 7, 8, 9, 14, 16, 17, 33, 49, 64, 65, 70, 100, 129, 196, 257}) {
    if (!IsSampled(length < 64 ? 2 : 6)) continue;
    ASSERT_TRUE(IsRight({OneOf({1, 3}), length, OneOf({2, 3, 7, 8, 15, 17})}, {1}));
    ASSERT_TRUE(IsRight({OneOf({1, 2}), length, OneOf({32, 33, 64, 79, 150})}, {1}));
  }
  ASSERT_TRUE(IsRight({17, OneOf({650, 700})}, {0}));
  if (!IsSampled(4)) return;
  ASSERT_TRUE(IsRight({OneOf({2, 17}), 4200}, {0}));
  ASSERT_TRUE(IsRight({300, 18, 3}, {1}));
  ASSERT_TRUE(IsRight({2, 1111, OneOf({2, 5, 12})}, {1}));
}

TEST_P(EveryReduction, AnyAxes) {
  for (size_t turn = 0; turn < Draws(40, 10); turn++) {
    Shape shape;
    std::vector<int32_t> axes;
    for (int32_t d = 0, rank = random_.Between(0, LUTRA_MAX_DIMS); d < rank; d++) {
      shape.push_back(OneOf({1, 2, 2, 3, 3, 5, 19, 70}));
      if (Count(shape) > 6000) shape.back() = 1;
      const auto place = axes.begin() + random_.Between(0, static_cast<int>(axes.size()));
      if (random_.Between(0, 1) == 0) axes.insert(place, random_.Between(0, 1) == 0 ? d : d - rank);
    }
    ASSERT_TRUE(IsRight(shape, axes));
  }
  // Rows that are gathered in chunks, of which some lie in one piece.
  ASSERT_TRUE(IsRight({2, 2, 2500}, {0, 2}));
}

// These rows are split, to share them between threads or so that a kernel's counters cannot
// overflow.
TEST_P(EveryReduction, LongRowsOnAnyPool) {
  SKIP_MOST_IF_EMULATED(5);
  const size_t elements = 420000 / lutra_datatype_size(GetParam().input) + random_.Between(0, 999);
  const std::pair<Shape, std::vector<int32_t>> cases[] = {
      {{elements}, {0}},
      {{elements / 3, 3}, {0}},
      {{3, elements / 3}, {1}},
      {{elements / 40, 40}, {0}},
      {{elements / 14, 2, 7}, {0, 2}},
      {{elements / 30, 2, 3, 5}, {0, 2}},
      {{elements / 2500, 2500}, {0}},
      {{elements / 50, 50}, {1}},
  };
  // fp32 takes them all.
  const size_t step = GetParam().input == kFp32 ? 1 : 6;
  for (const size_t i : Sampled(Range(random_.Next() % step, std::size(cases) - 1, step), 8))
    ASSERT_TRUE(IsRight(cases[i].first, cases[i].second, SomePools()));
}

// [rows, columns] to [columns, rows].
Bytes Transposed(lutra_datatype type, const Bytes& matrix, size_t rows, size_t columns) {
  const size_t size = lutra_datatype_size(type);
  Bytes result(matrix.size());
  for (size_t i = 0; i < rows * columns; i++)
    std::memcpy(&result[(i % columns * rows + i / columns) * size], &matrix[i * size], size);
  return result;
}

TEST_P(EveryReduction, GivesARowTheSameBitsInAnyBatchAndAlongAnyAxis) {
  for (const size_t half : {3, 21, 300}) {
    if (!IsSampled(3)) continue;
    const size_t rows = 11, length = 2 * half, size = lutra_datatype_size(GetParam().input);
    const Reduce reduce = Quantized(GetParam().Over({rows, length}, {1}), random_);
    const Bytes input = RandomTensor(reduce.input, rows * length, Mix::kOrdinary, half);
    const Bytes batch = Apply(reduce, input);
    Bytes alone, halves[2];
    for (auto row = input.begin(); row != input.end();
         row += static_cast<ptrdiff_t>(length * size)) {
      const auto middle = row + static_cast<ptrdiff_t>(half * size), end = middle + (middle - row);
      const Bytes result = Apply(reduce.Over({length}, {0}), {row, end});
      alone.insert(alone.end(), result.begin(), result.end());
      halves[0].insert(halves[0].end(), row, middle);
      halves[1].insert(halves[1].end(), middle, end);
    }
    EXPECT_EQ(alone, batch);
    EXPECT_EQ(
        Apply(reduce.Over({length, rows}, {0}), Transposed(reduce.input, input, rows, length)),
        batch);
    halves[0].insert(halves[0].end(), halves[1].begin(), halves[1].end());
    EXPECT_EQ(Apply(reduce.Over({2, rows, half}, {2, 0}), halves[0]), batch);
  }
}

// The fast path for fp32 must notice each of these, wherever it is.
TEST(Reduce, FindsASingleNanOrZeroInAnyPlace) {
  struct Case {
    lutra_reduce_operator type;
    double others, single;
  };
  const Case cases[] = {{lutra_reduce_max, 1, kNan},    {lutra_reduce_min, 1, -kNan},
                        {lutra_reduce_max, -0.0, 0},    {lutra_reduce_min, 0, -0.0},
                        {lutra_reduce_argmax, 1, kNan}, {lutra_reduce_argmin, 1, kNan}};
  const std::pair<Shape, int32_t> layouts[] = {{{17, 3}, 1},  {{16, 8}, 1},  {{16, 11}, 1},
                                               {{16, 15}, 1}, {{2, 123}, 1}, {{1, 250}, 1},
                                               {{4, 35}, 0},  {{19, 35}, 0}};
  for (const auto& [type, others, single] : cases) {
    const bool is_position = type == lutra_reduce_argmax || type == lutra_reduce_argmin;
    for (const auto& [shape, axis] : layouts) {
      const Reduce reduce = Reduce{type, kFp32, is_position ? kInt32 : kFp32}.Over(shape, {axis});
      const Bytes plain = TensorOf(kFp32, std::vector<double>(Count(shape), others));
      for (const size_t place : Sampled(Range(0, Count(shape) - 1), 13)) {
        Bytes input = plain;
        StoreBits(kFp32, input.data(), place,
                  BitsOf(kFp32, single) | (std::signbit(single) ? 1U << 31 : 0));
        ASSERT_EQ(FindFault(reduce, input, Apply(reduce, input)), "")
            << Describe(reduce) << " at " << place;
      }
    }
  }
}

testing::AssertionResult Gives(lutra_reduce_operator type, lutra_datatype input,
                               const std::vector<double>& row, lutra_datatype output,
                               double expected) {
  const Bytes actual =
      Apply(Reduce{type, input, output}.Over({row.size()}, {0}), TensorOf(input, row));
  if (SameTensors(output, actual, TensorOf(output, {expected}))) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it has the bits " << LoadWide(output, actual, 0);
}

TEST(Reduce, CountsPastWhereARunningSumStops) {
  const std::vector<double> ones(5000, 1);
  EXPECT_TRUE(Gives(lutra_reduce_sum, kFp16, ones, kFp16, 5000));
  EXPECT_TRUE(Gives(lutra_reduce_mean, kFp16, ones, kFp16, 1));
  EXPECT_TRUE(Gives(lutra_reduce_sum, kBf16, ones, kFp32, 5000));
}

TEST(Reduce, TakesTheMeanOfMoreThanFp32Counts) {
  SKIP_IF_EMULATED("it needs 17 million elements");
  const size_t length = 17000000;
  const std::vector<float> ones(2 * length, 1);
  const Reduce mean = {lutra_reduce_mean, kFp32, kFp32};
  float means[2] = {};
  ASSERT_TRUE(Succeeds(mean.Over({length, 2}, {0}).RunEagerly({ones.data(), means}, Pool())));
  EXPECT_EQ(means[0], 1);
  EXPECT_EQ(means[1], 1);

  // The sum is rounded to 2^24, but the divisor is not.
  ASSERT_TRUE(Succeeds(mean.Over({(1 << 24) + 1}, {0}).RunEagerly({ones.data(), means})));
  EXPECT_EQ(means[0], 1 - 0x1p-24f);
  // As bf16, they are zeros and ones in turn.
  Bytes half(2);
  ASSERT_TRUE(Succeeds(Reduce{lutra_reduce_mean, kBf16, kBf16}
                           .Over({(1 << 24) + 1}, {0})
                           .RunEagerly({ones.data(), half.data()})));
  EXPECT_EQ(half, TensorOf(kBf16, {0.5}));
}

TEST(Reduce, PassesOnNan) {
  for (const lutra_datatype type : {kFp32, kFp16, kBf16}) {
    EXPECT_TRUE(Gives(lutra_reduce_max, type, {kNan, kNan, kNan, 7}, type, kNan));
    EXPECT_TRUE(Gives(lutra_reduce_argmax, type, {2, kNan, 9, kNan}, kInt64, 1));
    EXPECT_TRUE(Gives(lutra_reduce_argmin, type, {2, kNan, 9, kNan}, kInt32, 1));
    EXPECT_TRUE(Gives(lutra_reduce_sum, type, {kInfinity, -kInfinity}, type, kNan));
  }
}

TEST(Reduce, OrdersTheZerosOnlyAsValues) {
  EXPECT_TRUE(Gives(lutra_reduce_max, kFp32, {-0.0, 0}, kFp32, 0));
  EXPECT_TRUE(Gives(lutra_reduce_min, kFp32, {0, -0.0}, kFp32, -0.0));
  EXPECT_TRUE(Gives(lutra_reduce_argmax, kFp32, {-0.0, 0}, kInt32, 0));
  EXPECT_TRUE(Gives(lutra_reduce_sum, kFp32, std::vector<double>(32, -0.0), kFp32, 0));
  EXPECT_TRUE(Gives(lutra_reduce_mean, kFp32, {-0x1p-149, 0, 0, 0}, kFp32, -0.0));
}

TEST(Reduce, WrapsIntegersAndCountsTrueValues) {
  EXPECT_TRUE(Gives(lutra_reduce_sum, kInt32, {INT32_MAX, 1}, kInt32, INT32_MIN));
  EXPECT_TRUE(Gives(lutra_reduce_sum, kInt64, {0x1p62, 0x1p62}, kInt64, -0x1p63));
  EXPECT_TRUE(Gives(lutra_reduce_sum, kBool, {255, 0, 2}, kInt64, 2));
  EXPECT_TRUE(Gives(lutra_reduce_argmax, kBool, {0, 1, 255}, kInt64, 1));
  EXPECT_TRUE(Gives(lutra_reduce_all, kBool, {1, 2, 128}, kBool, 1));
}

TEST(Reduce, SumsCodesPastAnInt32) {
  Reduce reduce = Reduce{lutra_reduce_mean_squared, kQuint8, kQuint8}.Over({40000}, {0});
  reduce.output_quantization.scale = 300;
  EXPECT_EQ(Apply(reduce, Bytes(40000, 255)), Bytes{217});
}

TEST(Reduce, OverNoElements) {
  for (const lutra_datatype type : {kFp32, kFp16, kBf16}) {
    EXPECT_TRUE(Gives(lutra_reduce_sum, type, {}, type, 0));
    EXPECT_TRUE(Gives(lutra_reduce_mean, type, {}, type, kNan));
  }
  EXPECT_TRUE(Gives(lutra_reduce_any, kBool, {}, kBool, 0));
  EXPECT_TRUE(Gives(lutra_reduce_all, kBool, {}, kBool, 1));
  for (Reduce reduce : SupportedReductions()) {
    reduce.output_quantization = {7, 1, 9, 100};
    EXPECT_TRUE(Succeeds(reduce.Over({0, 3}, {1}).RunEagerly({nullptr, nullptr})));
    const auto types = {lutra_reduce_max, lutra_reduce_min, lutra_reduce_argmax,
                        lutra_reduce_argmin};
    if (std::find(types.begin(), types.end(), reduce.type) == types.end()) {
      EXPECT_TRUE(IsRightEverywhere(reduce.Over({2, 0, 3}, {1}), {}));
    } else {
      int64_t output[6];
      EXPECT_TRUE(IsInvalid(reduce.Over({2, 0, 3}, {1}).RunEagerly({nullptr, output}),
                            "shape[1] is 0 and is reduced"));
    }
  }
}

TEST(Reduce, TakesARepeatedAxisOnce) {
  const Reduce mean = {lutra_reduce_mean, kFp32, kFp32};
  EXPECT_EQ(Apply(mean.Over({2, 2}, {1, -1, 1}), TensorOf(kFp32, {1, 3, 5, 9})),
            TensorOf(kFp32, {2, 7}));
}

}  // namespace
}  // namespace lutra::test::reductions
