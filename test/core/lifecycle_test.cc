// The order of calls, and what is refused.
#include <algorithm>
#include <cmath>
#include <set>

#include "test/support/quantized_reference.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

const Unary kNegate = {lutra_unary_negate, kFp32, kFp32};

// Both run modes give the status, and write nothing.
lutra_status Try(const Unary& unary, Rows rows = {1, 4, 4, 4}) {
  const std::vector<float> input(8, 1);
  std::vector<float> output(8, 7);
  const lutra_status status =
      Perform(UnaryCall{unary, rows}, Mode::kEager, {input.data(), output.data()});
  EXPECT_EQ(Perform(UnaryCall{unary, rows}, Mode::kLifecycle, {input.data(), output.data()}),
            status);
  EXPECT_TRUE(status == lutra_status_success || output == std::vector<float>(8, 7));
  return status;
}

TEST(Lifecycle, TakesItsStepsInOrder) {
  Operator op;
  ASSERT_TRUE(Succeeds(Create(kNegate, &op)));
  std::vector<float> input = {1, 2, 3}, output(3);
  const auto reshape = [&](size_t n) {
    return lutra_reshape_unary_elementwise_nc(op.get(), 1, n, n, n, Pool());
  };
  const auto setup = [&] {
    return lutra_setup_unary_elementwise_nc(op.get(), input.data(), output.data());
  };
  const auto run = [&] { return lutra_run_operator(op.get(), nullptr); };
  EXPECT_TRUE(Fails(run(), lutra_status_invalid_state, "reshape"));
  EXPECT_TRUE(Fails(setup(), lutra_status_invalid_state, "reshape"));
  ASSERT_TRUE(Succeeds(reshape(2)));
  EXPECT_TRUE(Fails(run(), lutra_status_invalid_state, "setup"));
  ASSERT_TRUE(Succeeds(setup()));
  ASSERT_TRUE(Succeeds(run()));
  EXPECT_EQ(output, (std::vector<float>{-1, -2, 0}));
  input[0] = 5;
  ASSERT_TRUE(Succeeds(run()));
  EXPECT_EQ(output, (std::vector<float>{-5, -2, 0}));
  ASSERT_TRUE(Succeeds(reshape(3)));
  EXPECT_TRUE(Fails(run(), lutra_status_invalid_state, "setup"));
  ASSERT_TRUE(Succeeds(setup()));

  // Refused calls leave it ready to run.
  EXPECT_TRUE(IsInvalid(reshape(SIZE_MAX), "overflows"));
  EXPECT_TRUE(IsInvalid(lutra_setup_unary_elementwise_nc(op.get(), nullptr, input.data()),
                        "input is NULL"));
  ASSERT_TRUE(Succeeds(run()));
  EXPECT_EQ(output, (std::vector<float>{-5, -2, -3}));
}

TEST(Lifecycle, EmptyTensorsNeedNoMemory) {
  for (const Mode mode : kModes) {
    EXPECT_TRUE(
        Succeeds(Perform(UnaryCall{kNegate, {0, 9, 9, 9}}, mode, {nullptr, nullptr}, Pool())));
    EXPECT_TRUE(Succeeds(
        Perform(UnaryCall{kNegate, {SIZE_MAX, 0, 9, 0}}, mode, {nullptr, nullptr}, Pool())));
  }
}

TEST(Lifecycle, UnusedParametersMayBeNullOrWrong) {
  lutra_operator_t op = nullptr;
  ASSERT_TRUE(Succeeds(lutra_create_unary_elementwise_nc(lutra_unary_exp, kFp16, kFp16, nullptr,
                                                         nullptr, nullptr, kTvm, &op)));
  EXPECT_TRUE(Succeeds(lutra_delete_operator(op)));
  EXPECT_TRUE(Succeeds(Try({lutra_unary_exp, kFp32, kFp32, {{NAN, NAN}}, {999, -1, 5, 4}})));
}

TEST(Refusals, MissingPointers) {
  lutra_operator_t op = nullptr;
  const lutra_quantization_params codes = {0, 1, 0, 0};
  const auto create = lutra_create_unary_elementwise_nc;
  EXPECT_TRUE(IsInvalid(
      create(lutra_unary_abs, kFp32, kFp32, nullptr, nullptr, nullptr, 0, nullptr), "op_out"));
  EXPECT_TRUE(IsInvalid(create(lutra_unary_elu, kFp32, kFp32, nullptr, nullptr, nullptr, 0, &op),
                        "params is NULL"));
  EXPECT_TRUE(IsInvalid(create(lutra_unary_abs, kQint8, kQint8, nullptr, nullptr, &codes, 0, &op),
                        "input_quantization"));
  EXPECT_TRUE(IsInvalid(create(lutra_unary_abs, kQint8, kQint8, nullptr, &codes, nullptr, 0, &op),
                        "output_quantization"));
  EXPECT_EQ(op, nullptr);
  float x = 0;
  EXPECT_TRUE(IsInvalid(Perform(UnaryCall{kNegate, {1, 1}}, Mode::kEager, {&x, nullptr}),
                        "output is NULL"));
  EXPECT_TRUE(
      IsInvalid(lutra_reshape_unary_elementwise_nc(nullptr, 1, 1, 1, 1, nullptr), "op is NULL"));
  EXPECT_TRUE(IsInvalid(lutra_setup_unary_elementwise_nc(nullptr, &x, &x), "op is NULL"));
  EXPECT_TRUE(IsInvalid(lutra_run_operator(nullptr, nullptr), "op is NULL"));
  EXPECT_TRUE(Succeeds(lutra_delete_operator(nullptr)));
  EXPECT_STREQ(lutra_operator_kernel_name(nullptr), "none");
}

TEST(Refusals, EveryCombinationThatIsNotListed) {
  size_t in_first_release = 0;
  for (const Unary& unary : SupportedUnaries()) {
    in_first_release +=
        NumberAndName(unary.type).first < 29 && unary.input != kBool && unary.output != kBool;
  }
  EXPECT_EQ(in_first_release, 36u + 25 * 7 + 11);
  for (const lutra_unary_operator type : UnaryOperators()) {
    for (int input = 1; input <= kBool; input++) {
      for (int output = 1; output <= kBool; output++) {
        const Unary unary = {type, static_cast<lutra_datatype>(input),
                             static_cast<lutra_datatype>(output)};
        EXPECT_EQ(Try(unary),
                  IsSupported(unary) ? lutra_status_success : lutra_status_unsupported_parameter)
            << NameOf(unary);
      }
    }
  }
  EXPECT_TRUE(IsUnsupported(Try({lutra_unary_popcount, kFp32, kFp32}),
                            "popcount does not take fp32 to fp32; it takes int32"));
  EXPECT_TRUE(
      IsUnsupported(Try({lutra_unary_is_nan, kFp16, kFp16}), "for that input it gives bool"));
}

TEST(Refusals, UnknownEnumeratorsAndFlags) {
  EXPECT_TRUE(
      IsInvalid(Try({static_cast<lutra_unary_operator>(999), kFp32, kFp32}), "type is 999"));
  EXPECT_TRUE(
      IsInvalid(Try({lutra_unary_abs, lutra_datatype_invalid, kFp32}), "input_datatype is 0"));
  EXPECT_TRUE(IsInvalid(Try({lutra_unary_abs, kFp32, static_cast<lutra_datatype>(21)}),
                        "output_datatype is 21"));
  Unary unary = {lutra_unary_convert, kFp32, kQint8};
  for (const uint32_t flags : {0x10u, 0x80000000u, kTvm | kOnnx, kTvm | kExecuTorch}) {
    unary.flags = flags;
    EXPECT_TRUE(IsInvalid(Try(unary), "flags is 0x"));
  }
  for (Unary plain :
       {Unary{lutra_unary_tanh, kQint8, kQint8}, Unary{lutra_unary_convert, kInt32, kQint8}}) {
    plain.flags = kTfLite;
    EXPECT_TRUE(IsUnsupported(Try(plain), "TFLite"));
  }
}

TEST(Refusals, BadParameters) {
  EXPECT_TRUE(IsInvalid(Try({lutra_unary_clamp, kFp32, kFp32, {{2, 1}}}), "min is 2 and max is 1"));
  EXPECT_TRUE(IsInvalid(Try({lutra_unary_clamp, kFp32, kFp32, {{NAN, 1}}}), "clamp.min"));
  EXPECT_TRUE(IsInvalid(Try({lutra_unary_elu, kFp32, kFp32, {{INFINITY, 0}}}), "alpha is inf"));
  EXPECT_TRUE(IsInvalid(Try({lutra_unary_leaky_relu, kFp32, kFp32, {{NAN, 0}}}), "negative_slope"));
  const std::pair<lutra_quantization_params, std::string> cases[] = {
      {{0, 0, 0, 0}, "scale is 0"},           {{0, -1, 0, 0}, "scale is -1"},
      {{0, INFINITY, 0, 0}, "scale is inf"},  {{0, NAN, 0, 0}, "scale is"},
      {{0, 0x1p-127f, 0, 0}, "scale is 5.8"}, {{-1, 1, 0, 0}, "zero_point is -1"},
      {{256, 1, 0, 0}, "zero_point is 256"},  {{0, 1, -1, 256}, "quant_min is -1"},
      {{0, 1, 0, 256}, "quant_max is 256"},   {{0, 1, 9, 8}, "quant_min is 9"},
  };
  for (const auto& [bad, words] : cases) {
    EXPECT_TRUE(IsInvalid(Try({lutra_unary_abs, kQuint8, kQuint8, {}, bad}),
                          "input_quantization->" + words));
    EXPECT_TRUE(IsInvalid(Try({lutra_unary_convert, kFp32, kQuint8, {}, {}, bad}),
                          "output_quantization->" + words));
  }
  EXPECT_TRUE(
      IsInvalid(Try({lutra_unary_abs, kQint8, kQint8, {}, {128, 1, 0, 0}}), "from -128 to 127"));
}

TEST(Refusals, BadShapes) {
  EXPECT_TRUE(IsInvalid(Try(kNegate, {1, 4, 3, 4}), "input_stride is 3"));
  EXPECT_TRUE(IsInvalid(Try(kNegate, {2, 2, 2, 1}), "output_stride is 1"));
  EXPECT_TRUE(IsInvalid(Try(kNegate, {SIZE_MAX / 4 + 1, 1, 1, 1}), "overflows"));
  EXPECT_TRUE(IsInvalid(Try(kNegate, {3, 1, 1, SIZE_MAX / 2 + 1}), "size of output overflows"));
}

TEST(Refusals, MisalignedElements) {
  float data[4] = {};
  EXPECT_TRUE(IsInvalid(Perform(UnaryCall{kNegate, {1, 1}}, Mode::kEager,
                                {reinterpret_cast<char*>(data) + 1, data + 3}),
                        "aligned"));
}

std::set<size_t> BytesOf(size_t start, size_t rows, size_t row_size, size_t stride) {
  std::set<size_t> bytes;
  for (size_t i = 0; i < rows * row_size; i++)
    bytes.insert(start + i / row_size * stride + i % row_size);
  return bytes;
}

TEST(Refusals, OverlapIsJudgedByteByByte) {
  std::vector<uint32_t> memory(128);
  for (const lutra_datatype output : {kFp32, kFp16}) {
    const size_t size = SizeOf(output);
    for (const Rows rows :
         {Rows{1, 3, 3, 9}, {3, 2, 2, 2}, {3, 2, 4, 4}, {3, 2, 5, 7}, {4, 1, 6, 3}}) {
      const std::set<size_t> read =
          BytesOf(128, rows.batch_size, rows.channels * 4, rows.input_stride * 4);
      for (size_t start = 0; start < 256; start += size) {
        const std::set<size_t> written =
            BytesOf(start, rows.batch_size, rows.channels * size, rows.output_stride * size);
        const bool is_apart = std::none_of(read.begin(), read.end(),
                                           [&](size_t byte) { return written.count(byte); });
        const lutra_status status =
            Perform(UnaryCall{{lutra_unary_convert, kFp32, output}, rows}, Mode::kEager,
                    {&memory[32], reinterpret_cast<char*>(memory.data()) + start});
        EXPECT_TRUE(is_apart || (read == written && size == 4) ? Succeeds(status)
                                                               : IsInvalid(status, "overlaps"))
            << start;
      }
    }
  }
}

}  // namespace
}  // namespace lutra::test
