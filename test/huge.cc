// Tensors of more than 2^32 elements, and other huge jobs, which take 9 GB: bazel test //test:huge
#include <cmath>
#include <cstring>
#include <memory>
#include <numeric>

#include "test/support/ordering_reference.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

constexpr size_t kPeriod = 251, kRows = (size_t{1} << 32) / kPeriod + 1000,
                 kElements = kRows * kPeriod;
constexpr lutra_quantization_params kUnit = {0, 1, 0, 0};

// The input counts from 0 to 250 over and over, so that an index which lost its top bit would show.
class HugeTest : public testing::Test {
 protected:
  HugeTest() {
    for (size_t i = 0; i < kPeriod; i++) x_[i] = static_cast<uint8_t>(i);
    for (size_t done = kPeriod; done < kElements; done *= 2)
      std::memcpy(&x_[done], &x_[0], std::min(done, kElements - done));
  }

  template <typename Function>
  void ExpectEachRow(Function function) const {
    uint8_t row[kPeriod];
    for (size_t i = 0; i < kPeriod; i++) row[i] = static_cast<uint8_t>(function(i));
    for (size_t i = 0; i < kRows; i++) {
      if (std::memcmp(&y_[i * kPeriod], row, kPeriod) != 0) FAIL() << "row " << i;
    }
  }

  const std::unique_ptr<uint8_t[]> x_{new uint8_t[kElements]}, y_{new uint8_t[kElements]};
};

TEST_F(HugeTest, Unary) {
  for (pthreadpool_t pool : {pthreadpool_t{}, Pool()}) {
    const size_t limit = pool == nullptr ? 200 : 100;
    const Unary clamp = {lutra_unary_clamp, kQuint8, kQuint8, {{0, static_cast<float>(limit)}}};
    ASSERT_TRUE(
        Succeeds(Perform(UnaryCall{clamp, {1, kElements}}, Mode::kEager, {&x_[0], &y_[0]}, pool)));
    ExpectEachRow([&](size_t i) { return std::min(i, limit); });
  }
}

TEST_F(HugeTest, Binary) {
  ASSERT_TRUE(Succeeds(Perform(BinaryCall{{lutra_binary_add, kQuint8}, {kRows, kPeriod}, {kPeriod}},
                               Mode::kEager, {&x_[0], &x_[0], &y_[0]}, Pool())));
  ExpectEachRow([](size_t i) { return std::min<size_t>(2 * i, 255); });
}

TEST_F(HugeTest, Fused) {
  Graph graph;
  const uint32_t a = graph.Input(kQuint8, kUnit), b = graph.Input(kQuint8, kUnit);
  graph.outputs = {
      graph.Apply(lutra_binary_subtract, graph.Apply(lutra_binary_add, a, b, kUnit), b, kUnit)};
  const FusedCall call = {graph, {DenseView({kElements}), DenseView({kElements})}};
  ASSERT_TRUE(Succeeds(call.RunEagerly({&x_[0], &x_[0], &y_[0]})));
  ExpectEachRow([](size_t i) { return std::min(i, 255 - i); });
}

TEST_F(HugeTest, Take) {
  const int64_t far[] = {kElements - 2, -3};
  const size_t two = 2, length = 99;
  ASSERT_TRUE(Succeeds(lutra_run_take_nd(kQuint8, kInt64, lutra_take_mode_checked, 0, 1, &kElements,
                                         1, &two, 0, 0, &x_[0], far, &y_[0], nullptr)));
  EXPECT_EQ(std::pair(+y_[0], +y_[1]), std::pair(249, 248));
  ASSERT_TRUE(Succeeds(lutra_run_take_nd(kQuint8, kQuint8, lutra_take_mode_wrap, 0, 1, &length, 1,
                                         &kElements, 0, 0, &x_[0], &x_[0], &y_[0], Pool())));
  ExpectEachRow([&](size_t i) { return i % length; });
  const size_t shape[] = {kRows, kPeriod};
  uint8_t reversed[kPeriod];
  std::reverse_copy(&x_[0], &x_[kPeriod], reversed);
  ASSERT_TRUE(Succeeds(lutra_run_take_nd(kQuint8, kQuint8, lutra_take_mode_checked, 0, 2, shape, 1,
                                         &kPeriod, 1, 0, &x_[0], reversed, &y_[0], Pool())));
  ExpectEachRow([](size_t i) { return 250 - i; });
}

TEST_F(HugeTest, Sort) {
  ASSERT_TRUE(Succeeds(
      lutra_run_sort_nd(kQuint8, kAscending, 0, 1, &kElements, 0, &x_[0], &y_[0], nullptr)));
  for (size_t code = 0; code < kPeriod; code++)
    ASSERT_EQ(static_cast<size_t>(std::count(&y_[code * kRows], &y_[code * kRows] + kRows, code)),
              kRows);
}

TEST_F(HugeTest, Topk) {
  x_[kElements - 5] = 255;
  x_[7] = x_[(size_t{1} << 32) + 1] = 254;
  for (pthreadpool_t pool : {pthreadpool_t{}, Pool()}) {
    std::vector<int64_t> indices(4);
    ASSERT_TRUE(Succeeds(lutra_run_topk_nd(kQuint8, kInt64, kDescending, 0, 1, &kElements, 0, 4,
                                           &x_[0], &y_[0], indices.data(), pool)));
    EXPECT_EQ(indices, (std::vector<int64_t>{kElements - 5, 7, (int64_t{1} << 32) + 1, 250}));
    EXPECT_EQ(Bytes(&y_[0], &y_[4]), (Bytes{255, 254, 254, 250}));
  }
}

TEST_F(HugeTest, LayerOfOver2To31Weights) {
  const size_t depth = 32768, columns = 65536 + 100, picked[] = {0, depth - 1};
  const float scale = 1;
  const lutra_weight_scales scales = {kFp32, 0, 1, &scale, nullptr};
  lutra_weights_t weights;
  ASSERT_TRUE(Succeeds(lutra_pack_weights(kQuint8, columns, depth, &x_[0], columns * depth, &scales,
                                          0, Pool(), &weights)));
  EXPECT_LT(lutra_weights_size(weights), columns * depth / 100 * 101);
  std::vector<float> input(2 * depth), output(2 * columns);
  input[picked[0]] = input[depth + picked[1]] = 255;
  for (const lutra_quantize_input how :
       {lutra_quantize_input_none, lutra_quantize_input_rows, lutra_quantize_input_blocks}) {
    lutra_layer layer = {};
    layer.input_datatype = layer.output_datatype = kFp32;
    layer.quantize_input = how;
    ASSERT_TRUE(Succeeds(lutra_run_fully_connected_nc(
        weights, &layer, 0, 2, depth, columns, input.data(), nullptr, output.data(), Pool())));
    for (size_t i = 0; i < output.size(); i++)
      ASSERT_NEAR(output[i], 255 * x_[i % columns * depth + picked[i / columns]], 0.1) << i;
  }
  lutra_delete_weights(weights);
}

TEST(Huge, AttentionTo128KKeys) {
  const size_t queries = 64, keys = 131072, channels = 64;
  std::vector<float> data(keys * channels), output(queries * channels);
  for (size_t i = 0; i < data.size(); i++) data[i] = static_cast<float>(i * i % 1009) / 1009 - 0.3f;
  const size_t query_shape[] = {1, 1, queries, channels}, key_shape[] = {1, 1, keys, channels};
  const lutra_attention attention = {kFp32, kFp32, lutra_datatype_invalid, 1, 0};
  const lutra_layout cache = {4, key_shape, nullptr};
  const lutra_attention_layouts layouts = {{4, query_shape, nullptr}, cache, cache, {}, nullptr};
  ASSERT_TRUE(Succeeds(lutra_run_attention_nhtc(&attention, LUTRA_FLAG_CAUSAL, &layouts,
                                                data.data(), data.data(), data.data(), nullptr,
                                                nullptr, output.data(), Pool())));
  for (size_t query = 0; query < queries; query++) {
    double sums[channels] = {}, total = 0;
    for (size_t key = 0; key <= keys - queries + query; key++) {
      const float *q = &data[query * channels], *k = &data[key * channels];
      const double weight = std::exp(std::inner_product(q, q + channels, k, 0.0));
      total += weight;
      for (size_t c = 0; c < channels; c++) sums[c] += weight * k[c];
    }
    for (size_t c = 0; c < channels; c++)
      ASSERT_NEAR(output[query * channels + c], sums[c] / total, 1e-4) << query;
  }
}

}  // namespace
}  // namespace lutra::test
