// Per-channel quantize and dequantize, and choosing parameters.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <tuple>

#include "test/support/guarded_run.h"

namespace lutra::test {
namespace {

using Channels = std::vector<lutra_quantization_params>;

class PerChannelTest : public testing::TestWithParam<Unary> {
 protected:
  void Check(const Shape& shape, int32_t axis, Mode mode) {
    const Unary& convert = GetParam();
    Channels channels(shape[AxisOf(shape, axis)]);
    for (lutra_quantization_params& channel : channels) {
      channel =
          random_.Quantization(IsFloat(convert.input) ? convert.output : convert.input, -8, 1);
      if (random_.Between(0, 2) == 0) channel = {channel.zero_point, 1, 0, 0};
      if (IsFloat(convert.output) && random_.Between(0, 7) == 0) channel.scale = 0;
      // The kernels apply the limits only if all channels share them.
      if (mode == Mode::kEager)
        channel.quant_min = channels[0].quant_min, channel.quant_max = channels[0].quant_max;
    }
    const std::vector<Bits> input = random_.Elements(convert.input, Count(shape));
    GuardedRun run({mode, Pool()});
    uint8_t* output = run.Allocate(BytesOf(convert.output, input.size()));
    const PerChannel call = {convert.input, convert.output, channels, shape, axis, convert.flags};
    ASSERT_TRUE(Succeeds(run.Run(call, {run.Place(convert.input, input), output})));
    for (size_t i = 0; i < input.size(); i++) {
      if (Judge(call.ConvertAt(i), input[i], LoadBits(convert.output, output, i)).is_right)
        continue;
      FAIL() << "element " << i << " of " << testing::PrintToString(shape) << " along " << axis;
    }
  }

 private:
  Random random_{8};
};

TEST_P(PerChannelTest, AlongAnyAxis) {
  for (const Shape& shape : {Shape{1},
                             {37},
                             {5, 3},
                             {3, 131},
                             {2, 1, 7, 4},
                             {0, 3},
                             {171, 3, 3},
                             {3, 7, 101},
                             {2, 2, 1, 2, 1, 2, 3, 2}}) {
    const auto rank = static_cast<int32_t>(shape.size());
    for (int32_t axis = -rank; axis < rank; axis++) {
      if (IsSampled(4)) Check(shape, axis, kModes[axis < 0]);
    }
  }
}

TEST_P(PerChannelTest, OnAPool) {
  SKIP_MOST_IF_EMULATED(7);
  Check({3, 19, 601}, static_cast<int32_t>((GetParam().flags + GetParam().input) % 3),
        Mode::kLifecycle);
}

std::vector<Unary> PerChannelConverts() {
  std::vector<Unary> converts;
  for (Unary unary : SupportedUnaries()) {
    if (!HasFrameworkArithmetic(unary) || IsCode(unary.input) == IsCode(unary.output)) continue;
    for (const uint32_t flags : kArithmetics) {
      unary.flags = flags;
      converts.push_back(unary);
    }
  }
  size_t turn = 0;
  for (const lutra_datatype type : kScaledTypes) {
    for (const lutra_datatype real : {kFp32, kFp16, kBf16}) {
      if (IsByteCode(type)) continue;
      const uint32_t flags = IsCode(type) ? kArithmetics[turn++ % 5] : 0;
      converts.push_back({lutra_unary_convert, real, type, {}, {}, {}, flags});
      converts.push_back({lutra_unary_convert, type, real, {}, {}, {}, flags});
    }
  }
  return converts;
}

INSTANTIATE_TEST_SUITE_P(All, PerChannelTest, testing::ValuesIn(PerChannelConverts()),
                         [](const auto& test) {
                           return NameOf(test.param) + "_" + ArithmeticName(test.param.flags);
                         });

TEST(PerChannel, TakesAScaleOfZeroOnlyToDequantize) {
  const Channels channels = {{0, 0, 0, 0}, {0, 0.5f, 0, 0}};
  int8_t codes[] = {0, 0, 2, 4};
  std::vector<float> reals(4, 7);
  for (const Mode mode : kModes) {
    EXPECT_TRUE(Succeeds(
        Perform(PerChannel{kQint8, kFp32, channels, {2, 2}}, mode, {codes, reals.data()})));
    EXPECT_EQ(reals, (std::vector<float>{0, 0, 1, 2}));
    EXPECT_TRUE(
        IsInvalid(Perform(PerChannel{kFp32, kQint8, channels, {2, 2}}, mode, {reals.data(), codes}),
                  "(quantization + 0)->scale is 0"));
  }
}

TEST(PerChannel, Refusals) {
  const Unary quantize = {lutra_unary_convert, kFp32, kQuint8};
  const Channels two(2, {0, 1, 0, 0});
  std::vector<float> input(6, 1), output(6, 7);
  for (const Mode mode : kModes) {
    const auto attempt = [&](const Unary& convert, const Channels& channels, const Shape& shape,
                             int32_t axis) {
      return Perform(PerChannel{convert.input, convert.output, channels, shape, axis}, mode,
                     {input.data(), output.data()});
    };
    EXPECT_TRUE(IsInvalid(attempt(quantize, two, {2, 3}, 1), "shape[1] is 3"));
    EXPECT_TRUE(IsInvalid(attempt(quantize, two, {2, 3}, -3), "axis is -3"));
    EXPECT_TRUE(IsInvalid(attempt(quantize, two, {}, 0), "axis is 0"));
    EXPECT_TRUE(IsInvalid(attempt(quantize, {two[0], {0, 1, -1, 256}}, {2, 3}, 0),
                          "(quantization + 1)->quant_min is -1"));
    EXPECT_TRUE(IsUnsupported(attempt({lutra_unary_convert, kQint8, kQuint8}, two, {2, 3}, 0),
                              "qint8 to quint8"));
    EXPECT_TRUE(IsUnsupported(attempt({lutra_unary_convert, kInt32, kQuint8}, two, {2, 3}, 0),
                              "int32 to quint8"));
    EXPECT_TRUE(IsInvalid(
        Perform(PerChannel{kFp32, kQuint8, two, {2, 3}}, mode, {output.data(), output.data()}),
        "overlaps"));
  }
  EXPECT_EQ(output, std::vector<float>(6, 7));
  lutra_operator_t op = nullptr;
  EXPECT_TRUE(IsInvalid(
      lutra_create_convert_per_channel_nd(kFp32, kQuint8, SIZE_MAX / 4, two.data(), 0, &op),
      "size of quantization overflows"));
}

using Fields = std::tuple<int32_t, float, int32_t, int32_t>;
Fields FieldsOf(const lutra_quantization_params& params) {
  return {params.zero_point, params.scale, params.quant_min, params.quant_max};
}

constexpr lutra_scheme kAsymmetric = lutra_scheme_asymmetric, kSymmetric = lutra_scheme_symmetric;

Fields Choose(lutra_datatype type, lutra_scheme scheme, float min, float max, int32_t quant_min = 0,
              int32_t quant_max = 0) {
  lutra_quantization_params params = {};
  EXPECT_TRUE(
      Succeeds(lutra_choose_quantization(type, scheme, quant_min, quant_max, min, max, &params)));
  return FieldsOf(params);
}

TEST(ChooseQuantization, FromARange) {
  // The input of TVM's table test.
  EXPECT_EQ(Choose(kQuint8, kAsymmetric, 0.23129226f, 0.81263936f),
            Fields(0, 0.003186821002586215f, 0, 255));
  EXPECT_EQ(Choose(kQuint8, kAsymmetric, -51, -3), Fields(255, 0.2f, 0, 255));
  EXPECT_EQ(Choose(kQuint8, kAsymmetric, -1, 1), Fields(128, 2.0f / 255, 0, 255));
  EXPECT_EQ(Choose(kQint8, kAsymmetric, -1, 4), Fields(-77, 5.0f / 255, -128, 127));
  EXPECT_EQ(Choose(kQuint8, kAsymmetric, -1, 2, 0, 15), Fields(5, 0.2f, 0, 15));
  EXPECT_EQ(Choose(kQint8, kSymmetric, -254, 3), Fields(0, 2, -128, 127));
  EXPECT_EQ(Choose(kQint8, kSymmetric, 1, 14, -7, 7), Fields(0, 2, -7, 7));
  EXPECT_EQ(Choose(kQuint8, kSymmetric, -1, 127), Fields(128, 1, 0, 255));
  EXPECT_EQ(Choose(kQint8, kAsymmetric, 0, 0), Fields(0, 1, -128, 127));
  EXPECT_EQ(Choose(kQuint8, kAsymmetric, 0, 0, 5, 9), Fields(5, 1, 5, 9));
  EXPECT_EQ(Choose(kQuint8, kAsymmetric, 0, 1e-44f), Fields(0, FLT_MIN, 0, 255));
  EXPECT_EQ(Choose(kQuint8, kAsymmetric, -FLT_MAX, FLT_MAX, 0, 1), Fields(0, FLT_MAX, 0, 1));
}

TEST(ChooseQuantization, ForOtherCodesAndTheFullRange) {
  const lutra_scheme full = lutra_scheme_symmetric_full_range;
  EXPECT_EQ(Choose(kQint8, full, -255, 3), Fields(0, 2, -128, 127));
  EXPECT_EQ(Choose(kQuint4, full, -1, 15), Fields(8, 2, 0, 15));
  EXPECT_EQ(Choose(kQint4, kSymmetric, -14, 1), Fields(0, 2, -8, 7));
  EXPECT_EQ(Choose(kQint16, kAsymmetric, 0, 65535), Fields(-32768, 1, -32768, 32767));
}

TEST(ChooseQuantization, AsAFrameworkDoes) {
  const auto choose = [](uint32_t flag, lutra_datatype type, float min, float max) {
    const float ends[] = {min, max};
    lutra_quantization_params params = {};
    EXPECT_TRUE(Succeeds(lutra_run_choose_quantization_nc(kFp32, type, kAsymmetric, 0, 0,
                                                          lutra_granularity_per_tensor, flag, 1, 2,
                                                          2, nullptr, ends, &params)));
    return FieldsOf(params);
  };
  EXPECT_EQ(choose(kOnnx, kQuint8, -1, 1), Fields(127, 2.0f / 255, 0, 255));
  EXPECT_EQ(choose(kOnnx, kQuint8, 0, 0), Fields(0, 1, 0, 255));
  EXPECT_EQ(choose(kExecuTorch, kQint8, -0.001f, 0.002f), Fields(-43, 6.1e-5f, -128, 127));
  EXPECT_EQ(choose(kExecuTorch, kQint8, 0, 0), Fields(127, 0.1f, -128, 127));
  // ONNX's own scales would not be valid.
  EXPECT_EQ(choose(kOnnx, kQuint8, 0, 1e-40f), Choose(kQuint8, kAsymmetric, 0, 1e-40f));
  EXPECT_EQ(choose(kOnnx, kQuint8, -3e38f, 3e38f), Choose(kQuint8, kAsymmetric, -3e38f, 3e38f));
}

void CheckTensor(lutra_datatype type, lutra_scheme scheme, size_t rows, size_t channels,
                 size_t stride) {
  SCOPED_TRACE(testing::Message() << lutra_datatype_name(type) << ", " << rows << " rows of "
                                  << channels);
  const size_t span = rows * channels == 0 ? 0 : (rows - 1) * stride + channels;
  // The gaps hold a value that would show.
  std::vector<Bits> input(span, BitsOf(type, 60000));
  Random random(rows + channels);
  std::vector<Fields> expected;
  float lowest = 0, highest = 0;
  for (size_t row = 0; row < rows; row++) {
    float low = 0, high = 0;
    for (size_t i = 0; i < channels; i++) {
      const float specials[] = {NAN, INFINITY, -INFINITY, -0.0f};
      const double drawn =
          i % 9 == 4 ? specials[i % 4] : random.Scale(-9, 9) * (row % 3 == 1 || i % 2 ? -1.0 : 1.0);
      input[row * stride + i] = BitsOf(type, drawn);
      const auto value = static_cast<float>(ValueOf(type, input[row * stride + i]));
      if (std::isfinite(value)) low = std::min(low, value), high = std::max(high, value);
    }
    expected.push_back(Choose(kQint8, scheme, low, high));
    lowest = std::min(lowest, low), highest = std::max(highest, high);
  }
  const GuardedBuffer pages(4 * span);
  const uint8_t* data = pages.EndingWith(Pack(type, input));
  Channels chosen(rows + 1);
  ASSERT_TRUE(Succeeds(
      lutra_run_choose_quantization_nc(type, kQint8, scheme, 0, 0, lutra_granularity_per_row, 0,
                                       rows, channels, stride, Pool(), data, chosen.data())));
  for (size_t row = 0; row < rows; row++) ASSERT_EQ(FieldsOf(chosen[row]), expected[row]) << row;
  EXPECT_EQ(chosen[rows].scale, 0);
  ASSERT_TRUE(Succeeds(
      lutra_run_choose_quantization_nc(type, kQint8, scheme, 0, 0, lutra_granularity_per_tensor, 0,
                                       rows, channels, stride, Pool(), data, chosen.data())));
  EXPECT_EQ(FieldsOf(chosen[0]), Choose(kQint8, scheme, lowest, highest));
}

TEST(ChooseQuantization, FromATensor) {
  for (const lutra_datatype type : {kFp32, kFp16, kBf16}) {
    for (const lutra_scheme scheme : {kAsymmetric, kSymmetric}) {
      CheckTensor(type, scheme, 0, 5, 5);
      for (const size_t channels : {0, 1, 7, 129}) CheckTensor(type, scheme, 3, channels, 129);
    }
    CheckTensor(type, kAsymmetric, 1, 160001, 160001);
    CheckTensor(type, kAsymmetric, 301, 533, 540);
  }
}

TEST(ChooseQuantization, Refusals) {
  lutra_quantization_params out = {};
  EXPECT_TRUE(IsInvalid(lutra_choose_quantization(kQuint8, kAsymmetric, -1, 256, 0, 1, &out),
                        "quant_min is -1"));
  EXPECT_TRUE(IsInvalid(lutra_choose_quantization(kQint8, kSymmetric, 0, 1, 0, 1, &out),
                        "at least 2 higher"));
  EXPECT_TRUE(
      IsInvalid(lutra_choose_quantization(kQint8, kSymmetric, 0, 0, 2, 1, &out), "min is 2"));
  EXPECT_TRUE(
      IsInvalid(lutra_choose_quantization(kQint8, kSymmetric, 0, 0, 0, INFINITY, &out), "finite"));
  EXPECT_TRUE(
      IsInvalid(lutra_choose_quantization(kQint8, static_cast<lutra_scheme>(3), 0, 0, 0, 1, &out),
                "scheme is 3"));
  EXPECT_TRUE(IsInvalid(lutra_choose_quantization(kQint8, kSymmetric, 0, 0, 0, 1, nullptr),
                        "quantization_out"));
  EXPECT_TRUE(IsUnsupported(lutra_choose_quantization(kFp16, kSymmetric, 0, 0, 0, 1, &out),
                            "datatype is fp16"));
  const float x[4] = {};
  const auto attempt = [&](lutra_datatype type, int granularity, uint32_t flags, size_t stride,
                           const void* input) {
    return lutra_run_choose_quantization_nc(type, kQint8, kSymmetric, 0, 0,
                                            static_cast<lutra_granularity>(granularity), flags, 1,
                                            4, stride, nullptr, input, &out);
  };
  EXPECT_TRUE(IsUnsupported(attempt(kInt32, 0, 0, 4, x), "input_datatype is int32"));
  EXPECT_TRUE(IsInvalid(attempt(kFp32, 2, 0, 4, x), "granularity is 2"));
  EXPECT_TRUE(IsInvalid(attempt(kFp32, 0, kTvm, 4, x), "flags"));
  EXPECT_TRUE(IsInvalid(attempt(kFp32, 0, 0, 3, x), "input_stride is 3"));
  EXPECT_TRUE(IsInvalid(attempt(kFp32, 0, 0, 4, nullptr), "input is NULL"));
  EXPECT_TRUE(IsInvalid(attempt(kFp32, 0, 0, 4, &out), "overlaps"));
  EXPECT_EQ(FieldsOf(out), Fields(0, 0, 0, 0));
}

}  // namespace
}  // namespace lutra::test
