// Every unary operator, in every datatype and run mode, against the reference.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "test/support/guarded_buffer.h"
#include "test/support/inputs.h"
#include "test/support/quantized_reference.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

testing::AssertionResult IsRightOn(const Unary& unary, const std::vector<Bits>& input,
                                   Mode mode = Mode::kLifecycle) {
  return AreRight(unary, input, Apply(unary, input, mode));
}

class UnaryTest : public testing::TestWithParam<std::tuple<Unary, Mode>> {
 protected:
  // The rows must have the bits that the same elements get in one dense run, which the reference
  // accepts, and every other byte must be left alone.
  void Check(Rows rows, pthreadpool_t pool, bool is_in_place = false) {
    SCOPED_TRACE(testing::Message() << rows.batch_size << " rows of " << rows.channels);
    const size_t input_size = rows.Span(rows.input_stride) * SizeOf(unary_.input);
    const size_t output_size = rows.Span(rows.output_stride) * SizeOf(unary_.output);
    const GuardedBuffer input_pages(input_size), output_pages(output_size);
    uint8_t* input = input_pages.At(GuardedBuffer::Edge::kEnd, input_size);
    uint8_t* output = is_in_place ? input : output_pages.At(GuardedBuffer::Edge::kEnd, output_size);
    std::fill_n(output, output_size, 0xA5);
    std::vector<uint8_t> expected(output_size, 0xA5);
    for (size_t row = 0; row < rows.batch_size; row++) {
      const size_t first = row * 37 % kPeriod;
      CopyRow(unary_.input, samples_, first, rows.channels, input, row * rows.input_stride);
      CopyRow(unary_.output, results_, first, rows.channels, expected.data(),
              row * rows.output_stride);
    }
    ASSERT_TRUE(Succeeds(Perform(UnaryCall{unary_, rows}, mode_, {input, output}, pool)));
    if (std::equal(expected.begin(), expected.end(), output)) return;
    for (size_t i = 0; i < rows.Span(rows.output_stride); i++) {
      ASSERT_TRUE(SameElement(unary_.output, LoadBits(unary_.output, output, i),
                              LoadBits(unary_.output, expected.data(), i)))
          << "at " << i;
    }
  }

  void SetUp() override {
    const std::vector<Bits> samples = Random(7).Elements(unary_.input, kPeriod);
    ASSERT_TRUE(IsRightOn(unary_, samples));
    samples_ = Pack(unary_.input, samples);
    results_ = Pack(unary_.output, Apply(unary_, samples));
  }

  const Unary unary_ = std::get<0>(GetParam());
  const Mode mode_ = std::get<1>(GetParam());

 private:
  static constexpr size_t kPeriod = 251;

  static void CopyRow(lutra_datatype type, const std::vector<uint8_t>& period, size_t first,
                      size_t count, uint8_t* tensor, size_t offset) {
    for (size_t done = 0; done < count; first = 0) {
      const size_t run = std::min(count - done, kPeriod - first);
      std::copy_n(&period[first * SizeOf(type)], run * SizeOf(type),
                  tensor + (offset + done) * SizeOf(type));
      done += run;
    }
  }

  std::vector<uint8_t> samples_, results_;
};

std::vector<size_t> Channels() {
  return Sampled<size_t>({0, 1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 31, 33, 47, 63, 64, 65, 100, 117}, 3);
}

TEST_P(UnaryTest, UnitBatch) {
  for (const size_t channels : Channels()) Check({1, channels, channels, channels}, nullptr);
}

TEST_P(UnaryTest, SmallBatch) {
  Check({0, 5, 5, 5}, Pool());
  for (const size_t channels : Channels()) Check({3, channels, channels, channels}, Pool());
}

TEST_P(UnaryTest, StridedBatch) {
  for (const size_t channels : Channels()) {
    Check({3, channels, 129, 117}, nullptr);
    Check({3, channels, 129, channels}, nullptr);
    Check({3, channels, channels, 117}, nullptr);
  }
  Check({3, 200, 211, 203}, nullptr);
}

TEST_P(UnaryTest, InPlaceOnlyWithEqualSizes) {
  if (SizeOf(unary_.input) == SizeOf(unary_.output)) {
    Check({1, 300, 300, 300}, nullptr, true);
    Check({5, 9, 11, 11}, nullptr, true);
  } else {
    std::vector<uint32_t> data(8);
    EXPECT_TRUE(IsInvalid(Perform(UnaryCall{unary_, {1, 8}}, mode_, {data.data(), data.data()}),
                          "overlaps"));
  }
}

class PoolTest : public UnaryTest {};

// Large enough that the cheapest kernel is split, dense and strided, with tiles that end mid-row.
TEST_P(PoolTest, SplitsTheWork) {
  SKIP_MOST_IF_EMULATED(11);
  const size_t elements = 320000 / (SizeOf(unary_.input) + SizeOf(unary_.output));
  const Rows layouts[] = {{1, elements, elements, elements},
                          {elements / 41, 41, 43, 42},
                          {elements / 1001 + 1, 1001, 1003, 1001}};
  Check(layouts[(unary_.type + unary_.input + static_cast<size_t>(mode_)) % 3], Pool());
}

std::string NameWithMode(const testing::TestParamInfo<std::tuple<Unary, Mode>>& test) {
  return NameOf(std::get<0>(test.param)) + "_" + NameOf(std::get<1>(test.param));
}

INSTANTIATE_TEST_SUITE_P(All, UnaryTest,
                         testing::Combine(testing::ValuesIn(SupportedUnaries()),
                                          testing::ValuesIn(kModes)),
                         NameWithMode);
INSTANTIATE_TEST_SUITE_P(All, PoolTest,
                         testing::Combine(testing::ValuesIn(SupportedUnaries()),
                                          testing::ValuesIn(kModes)),
                         NameWithMode);

std::string TestName(const testing::TestParamInfo<Unary>& test) { return NameOf(test.param); }

using AccuracyTest = testing::TestWithParam<Unary>;

TEST_P(AccuracyTest, OnCoveringInputs) {
  EXPECT_TRUE(IsRightOn(GetParam(), Sampled(CoveringElements(GetParam().input), 5)));
}

INSTANTIATE_TEST_SUITE_P(All, AccuracyTest, testing::ValuesIn(SupportedUnaries()), TestName);

class QuantizationTest : public testing::TestWithParam<Unary> {
 protected:
  // For a wide input: the values at and beside the ties between codes, and some others.
  static std::vector<Bits> InputsFor(const Unary& unary) {
    if (SizeOf(unary.input) == 1) return CoveringElements(unary.input);
    std::vector<Bits> input = Random(3).Elements(unary.input, 100);
    const Bits all_ones = ~0u >> (32 - 8 * SizeOf(unary.input));
    for (int step = -256; step < 256; step++) {
      const Bits tie = BitsOf(unary.input, (step + 0.5) * unary.output_quantization.scale);
      input.insert(input.end(), {(tie - 1) & all_ones, tie, (tie + 1) & all_ones});
    }
    return Sampled(input, 4);
  }

  static void Check(Unary unary, Mode mode) {
    if (!IsSampled(3)) return;
    const std::vector<Bits> input = InputsFor(unary);
    for (const uint32_t flags : kArithmetics) {
      unary.flags = flags;
      if (flags == 0 || HasFrameworkArithmetic(unary) ||
          (flags == kTfLite && unary.type == lutra_unary_leaky_relu)) {
        ASSERT_TRUE(IsRightOn(unary, input, mode));
      }
    }
  }
};

TEST_P(QuantizationTest, ZeroPointsAtTheEndsAndTheMiddle) {
  for (const Mode mode : kModes) {
    for (const int offset : {0, 1, 127, 128, 129, 254, 255}) {
      Unary on_input = GetParam(), on_output = GetParam();
      on_input.input_quantization.zero_point = LowestCode(on_input.input) + offset;
      on_output.output_quantization.zero_point = LowestCode(on_output.output) + offset;
      Check(on_input, mode);
      Check(on_output, mode);
    }
  }
}

TEST_P(QuantizationTest, RoundScales) {
  Unary unary = GetParam();
  for (const Mode mode : kModes) {
    for (const float input_scale : {0.01f, 0.125f, 1.0f, 10.0f, 100.0f}) {
      for (const float output_scale : {0.01f, 1.0f, 2.0f, 10.0f, 100.0f}) {
        unary.input_quantization.scale = input_scale;
        unary.output_quantization.scale = output_scale;
        if (IsCode(unary.input) || input_scale == 1) Check(unary, mode);
      }
    }
  }
}

TEST_P(QuantizationTest, RandomParameters) {
  Unary unary = GetParam();
  Random random(unary.type);
  for (int trial = 0; trial < 48; trial++) {
    const int ranges[][2] = {{-9, 1}, {-20, -8}, {-12, 32}, {-126, 127}};
    const auto [low, high] = ranges[trial % 4];
    unary.input_quantization = random.Quantization(unary.input, low, high);
    unary.output_quantization = random.Quantization(unary.output, low, high);
    if (trial % 5 == 0) unary.output_quantization.scale = unary.input_quantization.scale;
    if (trial % 10 == 0 && unary.input == unary.output)
      unary.input_quantization = unary.output_quantization;
    Check(unary, Mode::kLifecycle);
  }
}

std::vector<Unary> QuantizedUnaries() {
  std::vector<Unary> unaries;
  for (const Unary& unary : SupportedUnaries()) {
    if (IsCode(unary.input) || IsCode(unary.output)) unaries.push_back(unary);
  }
  return unaries;
}

INSTANTIATE_TEST_SUITE_P(All, QuantizationTest, testing::ValuesIn(QuantizedUnaries()), TestName);

TEST(Convert, TruncatesWithTheFlag) {
  Unary cast = {lutra_unary_convert, kFp32, kInt32};
  cast.flags = LUTRA_FLAG_TRUNCATE;
  EXPECT_EQ(Apply(cast, BitsOf(kFp32, {1.5, 2.7, -2.7})), BitsOf(kInt32, {1, 2, -2}));
  for (Unary unary : SupportedUnaries()) {
    unary.flags = LUTRA_FLAG_TRUNCATE;
    Operator op;
    if (unary.type != lutra_unary_convert) {
      EXPECT_TRUE(IsInvalid(Create(unary, &op), "flags is 0x10000"));
    } else if (IsCode(unary.input) || IsCode(unary.output)) {
      EXPECT_TRUE(IsUnsupported(Create(unary, &op), "LUTRA_FLAG_TRUNCATE"));
    } else {
      EXPECT_TRUE(IsRightOn(unary, Sampled(CoveringElements(unary.input), 5)));
    }
  }
}

TEST(Clamp, TakesAnyBounds) {
  const float bounds[] = {-INFINITY, -7e4f, -2.5f, -1e-10f, -0.0f,   0,
                          1e-42f,    0.1f,  6,     3e9f,    INFINITY};
  for (const lutra_datatype type : kElementTypes) {
    const std::vector<Bits> input = Random(5).Elements(type, 1000);
    Unary clamp = TypicalUnary(lutra_unary_clamp, type, type);
    for (const float min : bounds) {
      for (const float max : bounds) {
        clamp.params.clamp = {min, max};
        if (min <= max) {
          ASSERT_TRUE(IsRightOn(clamp, input)) << "within " << min << ", " << max;
        }
      }
    }
  }
}

TEST(Activations, TakeAnyFactor) {
  for (const lutra_datatype type : {kFp32, kFp16, kBf16, kQint8}) {
    const std::vector<Bits> input = Random(5).Elements(type, 3000);
    Unary elu = TypicalUnary(lutra_unary_elu, type, type);
    Unary leaky_relu = TypicalUnary(lutra_unary_leaky_relu, type, type);
    for (const float factor : {0.0f, 1.0f, -0.3f, 1e-30f, 1.999f, 1e30f}) {
      elu.params.elu.alpha = leaky_relu.params.leaky_relu.negative_slope = factor;
      EXPECT_TRUE(IsRightOn(elu, input)) << factor;
      for (const uint32_t flags : {0u, kTfLite}) {
        leaky_relu.flags = flags;
        EXPECT_TRUE(IsRightOn(leaky_relu, input)) << factor;
      }
    }
  }
}

}  // namespace
}  // namespace lutra::test
