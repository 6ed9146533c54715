#include "test/operators/matmul/layer_runs.h"

namespace lutra::test {
namespace {

using Elements = std::vector<Bits>;
constexpr lutra_quantize_input kAsIs = lutra_quantize_input_none, kRows = lutra_quantize_input_rows,
                               kBlocks = lutra_quantize_input_blocks;

Elements Apply(const FullyConnected& call, const Elements& x, const Elements& residual = {},
               const RunOptions& options = {}) {
  return ApplyLayer(call, call.layer.weights.columns, x, residual, options);
}

testing::AssertionResult IsRight(const FullyConnected& call, const Elements& x,
                                 bool has_residual = false, const RunOptions& options = {}) {
  const Elements residual = LayerInputs(call.layer.output, has_residual ? call.OutputSpan() : 0, 2);
  const std::string fault =
      call.FindFault(x, residual, Apply(call, x, residual, options), call.rows / 16 + 1);
  if (fault.empty()) return testing::AssertionSuccess();
  const Weights& weights = call.layer.weights;
  return testing::AssertionFailure()
         << fault << ", with " << weights.Name() << " of " << weights.columns << " x "
         << weights.depth << ", " << call.rows << " rows of "
         << lutra_datatype_name(call.layer.input) << " and "
         << lutra_quantize_input_name(call.layer.quantize);
}

testing::AssertionResult IsRight(const FullyConnected& call, bool has_residual = false,
                                 const RunOptions& options = {}) {
  return IsRight(call, LayerInputs(call.layer.input, call.InputSpan()), has_residual, options);
}

std::vector<double> Values(const FullyConnected& call, const std::vector<double>& x) {
  std::vector<double> values;
  for (const Bits bits : Apply(call, BitsOf(call.layer.input, x)))
    values.push_back(ValueOf(call.layer.output, bits));
  return values;
}

Weights WeightsOf(const WeightsKind& kind, size_t columns, const std::vector<double>& values,
                  const std::vector<double>& scales = {},
                  const std::vector<double>& zero_points = {}) {
  return {kind,
          columns,
          values.size() / columns,
          Pack(kind.type, BitsOf(kind.type, values)),
          Pack(kFp32, BitsOf(kFp32, scales)),
          Pack(kind.type, BitsOf(kind.type, zero_points))};
}

// Every way that weights are stored, with every way that they take an input.
std::vector<std::tuple<WeightsKind, lutra_datatype, lutra_quantize_input>> AllMethods() {
  std::vector<std::tuple<WeightsKind, lutra_datatype, lutra_quantize_input>> methods;
  for (const lutra_datatype type : kRowFloats)
    methods.emplace_back(WeightsKind{type}, kFp32, kAsIs);
  for (const lutra_datatype type : {kQint8, kQint4}) {
    methods.emplace_back(WeightsKind{type}, kQint8, kAsIs);
    for (const lutra_quantize_input how : {kAsIs, kRows, kBlocks}) {
      for (const size_t block_size : {0, 32})
        methods.emplace_back(WeightsKind{type, {}, block_size}, kFp32, how);
    }
  }
  for (const lutra_block_format format : kReadableFormats) {
    for (const lutra_quantize_input how : {kAsIs, kBlocks})
      methods.emplace_back(Gguf(format), kFp32, how);
  }
  return methods;
}

size_t WholeBlocks(const WeightsKind& kind, size_t depth) {
  const size_t block = kind.IsGguf() ? BlockElements(kind.format) : 1;
  return (depth + block - 1) / block * block;
}

// The bias cancels the sum, which any saturation or wrapping would leave far from 0.
void ExpectExactSum(lutra_datatype input, const std::vector<double>& x, int zero_point,
                    const Weights& weights, double sum) {
  Layer layer = {weights, input, kQint8};
  layer.bias = Pack(kInt32, BitsOf(kInt32, std::vector{7 - sum}));
  layer.input_codes = {zero_point, 1, 0, 0};
  layer.output_codes = {0, 1, 0, 0};
  EXPECT_EQ(Values({layer, 1}, x), std::vector<double>{7}) << sum;
}

TEST(FullyConnected, SumsCodesExactly) {
  ExpectExactSum(kQuint8, {255, 255}, 0, WeightsOf({kQint8}, 1, {127, 127}, {1}), 64770);
  ExpectExactSum(kQint8, {127, 127}, 0, WeightsOf({kQint8}, 1, {-128, -128}, {1}), -32512);
  ExpectExactSum(kQuint8, {238, 115}, 42, WeightsOf({kQint8}, 1, {125, 76}, {1}, {-26}), 37042);
  const size_t longest = INT32_MAX / 255 / 128;
  ExpectExactSum(kQint8, std::vector(longest, -128.0), 127,
                 WeightsOf({kQint8}, 1, std::vector(longest, -128.0), {1}), 255.0 * 128 * longest);
}

// Where sums have 16 bits, the method depends on how far each group's codes are from the zero
// point. Weights at either end, with the codes' signs, bring each sum as near to overflow as it can
// be.
TEST(FullyConnected, SumsCodesOfEverySpreadExactly) {
  Random random(1);
  for (size_t n = 0; n < Draws(1500, 30); n++) {
    const int zero_point = n % 3 == 0 ? random.Between(-128, 127) : n % 3 == 1 ? -128 : 127;
    const int usual = random.Between(0, 1 << random.Between(3, 8)), outliers = random.Between(0, 8);
    std::vector<double> x(random.Between(1, 600)), weights;
    double sum = 0;
    for (double& code : x) {
      const int reach = random.Between(0, 31) < outliers ? random.Between(0, 255) : usual;
      code = std::clamp(zero_point + (n % 2 == 0 || random.Between(0, 1) ? reach : -reach) *
                                         (zero_point > 0 ? -1 : 1),
                        -128, 127);
      weights.push_back((code < zero_point) == (n % 4 < 2) ? -128 : 127);
      sum += (code - zero_point) * weights.back();
    }
    ExpectExactSum(kQint8, x, zero_point, WeightsOf({kQint8}, 1, weights, {1}), sum);
  }
}

TEST(FullyConnected, GivesTheBiasWithoutInputChannels) {
  Layer layer = {RandomWeights({kFp32}, 3, 0)};
  layer.bias = Pack(kFp32, BitsOf(kFp32, {1, 2, 3}));
  EXPECT_EQ(Values({layer, 2}, {}), (std::vector<double>{1, 2, 3, 1, 2, 3}));
}

TEST(FullyConnected, GivesTheBiasOfCodesWithoutInputChannels) {
  EXPECT_TRUE(IsRight({TypicalLayer(RandomWeights({kQint8}, 70, 0), kQint8), 2}));
}

TEST(FullyConnected, SumsHalvesInFp32) {
  const std::vector<double> ones(4096, 1);
  for (const lutra_datatype type : {kFp16, kBf16})
    EXPECT_EQ(Values({{WeightsOf({type}, 1, ones), type}, 1}, ones), std::vector<double>{4096});
}

TEST(FullyConnected, TakesAShortLastBlock) {
  std::vector<double> codes(48, 9);
  codes.resize(96, 6);
  const Weights weights =
      WeightsOf({kQuint4, {}, 32}, 2, codes, std::vector(4, 0.5), std::vector(4, 8.0));
  for (const lutra_quantize_input how : {kAsIs, kRows, kBlocks}) {
    const std::vector<double> y = Values({{weights, kFp32, kFp32, how}, 1}, std::vector(48, 1.0));
    EXPECT_NEAR(y[0], 24, how == kAsIs ? 0 : 1e-5);
    EXPECT_NEAR(y[1], -48, how == kAsIs ? 0 : 1e-5);
  }
}

// A kernel has code for each height of a tile, and for each width that a last strip leaves.
TEST(FullyConnected, IsExactForEveryTile) {
  for (const auto& [kind, input, how] : AllMethods()) {
    const size_t depth = WholeBlocks(kind, 37);
    const Layer layer = TypicalLayer(RandomWeights(kind, 128 + 45, depth), input, how);
    const Elements x = LayerInputs(input, 7 * depth);
    const Elements all = Apply({layer, 7}, x);
    ASSERT_EQ((FullyConnected{layer, 7}.FindFault(x, {}, all, 3)), "") << kind.Name() << " " << how;
    for (const size_t rows : Sampled<size_t>({1, 2, 3, 4, 5, 6}, 3)) {
      ASSERT_TRUE(
          SameElements(input, Apply({layer, rows}, Slice(x, 0, rows * depth), {}, NthOptions(rows)),
                       Slice(all, 0, rows * layer.weights.columns)))
          << kind.Name() << " " << how << " " << rows;
    }
  }
}

// Their sums come nearest to the limits of 16 bits.
TEST(FullyConnected, IsExactOnTheMostExtremeCodes) {
  for (const auto& [kind, input, how] : Sampled(AllMethods(), 4)) {
    for (const uint8_t byte : {0x00, 0x77, 0x7F, 0x80, 0x88, 0xFF}) {
      Weights weights = RandomWeights(kind, 64, WholeBlocks(kind, 64));
      if (how == kAsIs && IsFloat(input)) continue;
      std::fill(weights.data.begin(), weights.data.end(), byte);
      if (kind.IsGguf()) SetBlockScales(kind.format, &weights.data, 1);
      std::vector<double> x(weights.depth, IsCode(input) ? -128 : -1);
      x.resize(2 * weights.depth, IsCode(input) ? 127 : 1);
      ASSERT_TRUE(IsRight({TypicalLayer(weights, input, how), 2}, BitsOf(input, x))) << +byte;
    }
  }
}

TEST(FullyConnected, ResumesItsSumsInALongRow) {
  for (const auto& [kind, input, how] : Sampled(AllMethods(), 12)) {
    const Layer layer = TypicalLayer(RandomWeights(kind, 65, WholeBlocks(kind, 4203)), input, how);
    const Elements x = LayerInputs(input, 7 * layer.weights.depth), all = Apply({layer, 7}, x);
    const Elements first = Slice(x, 0, layer.weights.depth);
    ASSERT_EQ(layer.FindFault(first, {}, Slice(all, 0, 65)), "") << kind.Name() << " " << how;
    ASSERT_TRUE(SameElements(input, Apply({layer, 1}, first), Slice(all, 0, 65)));
  }
}

Layer RandomLayer(Random& random) {
  const auto one_of = [&](const auto& list) { return list[random.Next() % std::size(list)]; };
  const auto is_one_in = [&](uint32_t n) { return random.Next() % n == 0; };
  const std::vector<lutra_datatype> floats = TestableFloats();
  WeightsKind kind = {is_one_in(4) ? one_of(kRowFloats) : one_of(kWeightCodes)};
  if (IsCode(kind.type) && is_one_in(2))
    kind.block_size = one_of(std::vector<size_t>{16, 32, 48, 64, 128, 999});
  kind.has_one_scale = kind.block_size == 0 && is_one_in(3);
  kind.has_zero_points = IsCode(kind.type) && is_one_in(2);
  kind.scale_type = one_of(kRowFloats);
  kind.is_transposed = is_one_in(2);
  if (is_one_in(5)) kind = Gguf(one_of(kReadableFormats));
  const size_t columns = random.Between(0, is_one_in(3) ? 270 : 20),
               depth = random.Between(0, is_one_in(5) ? 600 : 70);
  const Weights weights = RandomWeights(kind, columns, WholeBlocks(kind, depth), random.Next());
  const bool has_codes = weights.IsByChannel() && weights.Blocks() == 1 && is_one_in(2);
  lutra_quantize_input how =
      IsFloat(kind.type) || has_codes ? kAsIs : one_of(std::vector{kAsIs, kRows, kBlocks});
  if (kind.IsGguf() && how == kRows) how = kBlocks;
  Layer layer =
      TypicalLayer(weights, has_codes ? one_of(std::vector{kQint8, kQuint8}) : one_of(floats), how);
  if (!has_codes) {
    layer.output = one_of(floats);
    layer.bias_type = one_of(floats);
    layer.bias = Pack(layer.bias_type, Uniform(layer.bias_type, columns, 0, 2));
  }
  if (is_one_in(3)) layer.bias.clear();
  if (has_codes && is_one_in(2)) layer.flags = LUTRA_FLAG_ARITHMETIC_TFLITE;
  if (is_one_in(2)) {
    layer.activation =
        layer.flags != 0
            ? lutra_unary_leaky_relu
            : one_of(std::vector{lutra_unary_clamp, lutra_unary_gelu, lutra_unary_silu});
    layer.activation_params.clamp = {0.25f, 6};
  }
  for (auto* codes : {&layer.product_codes, &layer.activation_codes, &layer.residual_codes}) {
    if (!has_codes || is_one_in(2)) continue;
    *codes = random.Quantization(layer.output, -1, 0);
    (*codes)->scale *= layer.output_codes.value_or(lutra_quantization_params{}).scale;
  }
  return layer;
}

TEST(FullyConnected, IsRightForRandomLayers) {
  Random random(26);
  for (size_t n = 0; n < Draws(600, 12); n++) {
    FullyConnected call = {RandomLayer(random),
                           static_cast<size_t>(random.Between(0, n % 10 == 0 ? 70 : 9))};
    call.input_stride += random.Next() % 2 * size_t{5};
    call.output_stride += random.Next() % 2 * size_t{3};
    const bool has_residual =
        IsCode(call.layer.input) ? call.layer.residual_codes.has_value() : n % 3 == 0;
    ASSERT_TRUE(IsRight(call, has_residual, NthOptions(n))) << "case " << n;
  }
}

TEST(FullyConnected, TakesAnyBitsInFloats) {
  Random random(3);
  for (const lutra_datatype type : TestableFloats()) {
    const Weights weights = {{type}, 90, 3, Pack(type, random.Elements(type, 270))};
    EXPECT_TRUE(IsRight({{weights, type}, 15}, random.Elements(type, 45)));
  }
}

TEST(FullyConnected, QuantizesRowsOfAnyMagnitude) {
  for (const lutra_quantize_input how : {kRows, kBlocks}) {
    for (const double radius : {0.0, 1e-44, 1e-38, 1e-30, 3e38})
      EXPECT_TRUE(IsRight({{RandomWeights({kQint4, {}, 32}, 5, 70), kFp32, kFp32, how}, 2},
                          Uniform(kFp32, 140, 0, radius)))
          << radius;
  }
}

TEST(FullyConnected, GivesNanForARowThatIsNotFinite) {
  for (const auto& [kind, input, how] : Sampled(AllMethods(), 4)) {
    if (how == kAsIs) continue;
    const Layer layer = TypicalLayer(RandomWeights(kind, 3, WholeBlocks(kind, 70)), kFp32, how);
    const size_t depth = layer.weights.depth;
    std::vector<double> x(4 * depth, 1);
    x[depth - 1] = NAN, x[depth] = INFINITY, x[2 * depth + 40] = -HUGE_VAL;
    const std::vector<double> y = Values({layer, 4}, x);
    for (size_t i = 0; i < y.size(); i++)
      EXPECT_EQ(std::isnan(y[i]), i < 9) << kind.Name() << " " << i;
  }
}

TEST(FullyConnected, TakesScalesThatAreZeroOrNegative) {
  const Weights weights = WeightsOf({kQint8}, 3, {1, 2, 3, 4, 5, 6}, {0, -0.5, 2});
  for (const lutra_quantize_input how : {kAsIs, kRows, kBlocks})
    EXPECT_TRUE(IsRight({{weights, kFp32, kFp32, how}, 2}));
  EXPECT_TRUE(IsRight({TypicalLayer(WeightsOf({kQint8}, 2, {1, 2, 3, 4}, {0, 1}), kQint8), 2}));
}

TEST(FullyConnected, RoundsTiesAsTfliteDoes) {
  Layer layer = {WeightsOf({kQint8}, 1, {1}, {0.5}), kQint8};
  layer.input_codes = layer.output_codes = {0, 1, 0, 0};
  layer.flags = LUTRA_FLAG_ARITHMETIC_TFLITE;
  EXPECT_EQ(Values({layer, 6}, {-5, -3, -1, 1, 3, 5}), (std::vector<double>{-3, -2, -1, 1, 2, 3}));
}

TEST(FullyConnected, TakesAnyBiasAndAnyScalesForCodes) {
  Layer layer = TypicalLayer(RandomWeights({kQint8, {}, 0, false, true}, 40, 300), kQint8);
  for (size_t i = 0; i < 40; i += 3)
    StoreBits(kInt32, layer.bias.data(), i, i % 2 ? INT32_MAX - i : INT32_MAX + 1u + i);
  for (const float scale : {1e-37f, 1e-3f, 3e3f, 1e37f}) {
    for (const uint32_t flags : {0, LUTRA_FLAG_ARITHMETIC_TFLITE}) {
      layer.output_codes = {3, scale, 0, 0};
      layer.flags = flags;
      EXPECT_TRUE(IsRight({layer, 3})) << scale;
    }
  }
}

// The threads share the columns, both sides, or the rows.
TEST(FullyConnected, IsExactOnAnyPool) {
  const CountingPool counting;
  for (const auto& [rows, columns] :
       Sampled<std::pair<size_t, size_t>>({{1, 2100}, {100, 300}, {450, 70}}, 3)) {
    for (const Layer& layer :
         {TypicalLayer(RandomWeights({kBf16}, columns, 130), kBf16),
          TypicalLayer(RandomWeights({kQint4, {}, 32}, columns, 130), kFp32, kRows)}) {
      for (pthreadpool_t pool : Sampled<pthreadpool_t>({Pool(), FakePool(7)}, 2))
        EXPECT_TRUE(IsRight({layer, rows}, true, {Mode::kLifecycle, pool, true}));
      EXPECT_TRUE(IsRight({layer, rows}, false, {Mode::kEager, counting.Get()}));
    }
  }
  EXPECT_GT(counting.MostTasks(), 1);
}

TEST(Weights, ServeOperatorsThatTakeThemInDifferentWays) {
  const Weights weights = RandomWeights({kQint4, {}, 32}, 70, 64);
  PackedWeights packed;
  ASSERT_TRUE(Succeeds(weights.Pack(&packed)));
  const Elements x = LayerInputs(kFp32, 64);
  std::vector<std::pair<Layer, Operator>> users;
  for (const lutra_quantize_input how : {kAsIs, kRows, kBlocks}) {
    const Layer layer = TypicalLayer(weights, kFp32, how);
    const lutra_layer described = layer.Described();
    lutra_operator_t op = nullptr;
    ASSERT_TRUE(Succeeds(lutra_create_fully_connected_nc(packed.get(), &described, 0, &op)));
    users.emplace_back(layer, Operator(op));
  }
  packed.reset();
  for (auto& [layer, op] : users) {
    size_t size = 0;
    ASSERT_TRUE(Succeeds(lutra_reshape_fully_connected_nc(op.get(), 1, 64, 70, &size, nullptr)));
    Bytes workspace(size);
    Elements y(70);
    ASSERT_TRUE(Succeeds(
        lutra_setup_fully_connected_nc(op.get(), workspace.data(), x.data(), nullptr, y.data())));
    ASSERT_TRUE(Succeeds(lutra_run_operator(op.get(), nullptr)));
    EXPECT_EQ(layer.FindFault(x, {}, y), "");
    op.reset();
  }
}

TEST(Weights, TakeLittleMoreMemoryThanTheirSource) {
  for (const auto& [kind, input, how] : Sampled(AllMethods(), 8)) {
    const Weights weights = RandomWeights(kind, 192, 512);
    PackedWeights packed;
    ASSERT_TRUE(Succeeds(weights.Pack(&packed)));
    const size_t source = weights.data.size() + weights.scales.size();
    EXPECT_GE(lutra_weights_size(packed.get()), source);
    EXPECT_LE(lutra_weights_size(packed.get()), source * 1.08) << kind.Name();
  }
  EXPECT_EQ(lutra_weights_size(nullptr), 0u);
  EXPECT_TRUE(Succeeds(lutra_delete_weights(nullptr)));
}

TEST(Weights, RefuseBadArguments) {
  const auto pack = [](const WeightsKind& kind, const std::function<void(Weights&)>& change) {
    Weights weights = RandomWeights(kind, 3, 64);
    change(weights);
    PackedWeights packed;
    const lutra_status status = weights.Pack(&packed);
    EXPECT_EQ(packed, nullptr);
    return status;
  };
  const WeightsKind q4_0 = Gguf(lutra_block_format_q4_0);
  EXPECT_TRUE(IsUnsupported(pack({kQint8}, [](Weights& w) { w.type = kInt32; }), "datatype"));
  EXPECT_TRUE(IsInvalid(pack({kFp16}, [](Weights& w) { w.data.pop_back(); }),
                        "size is 383; 3 x 64 weights of fp16 take 384"));
  EXPECT_TRUE(IsInvalid(pack({kFp16}, [](Weights& w) { w.columns = SIZE_MAX / 4; }), "overflows"));
  EXPECT_TRUE(IsInvalid(pack({kQint8}, [](Weights& w) { w.scales.resize(8); }),
                        "scales->count is 2; it must be 1, or 3"));
  EXPECT_TRUE(
      IsInvalid(pack({kQint4, {}, 32}, [](Weights& w) { w.block_size = 16; }), "it must be 12"));
  EXPECT_TRUE(IsUnsupported(pack({kQint4, {}, 24}, [](Weights&) {}), "block_size is 24"));
  EXPECT_TRUE(IsInvalid(
      pack({kQint8},
           [](Weights& w) { StoreBits(kFp32, w.scales.data(), 2, BitsOf(kFp32, INFINITY)); }),
      "scales[2] is not finite"));
  EXPECT_TRUE(
      IsInvalid(pack(q4_0, [](Weights& w) { w.data.push_back(0); }), "q4_0 take 108 bytes"));
  EXPECT_TRUE(IsInvalid(pack(q4_0, [](Weights& w) { w.format = lutra_block_format_q4_k; }),
                        "input_channels is 64; it must be a multiple of 256"));
  EXPECT_TRUE(IsInvalid(pack(q4_0, [](Weights& w) { w.is_transposed = true; }), "flags is"));
  const float one = 1;
  const lutra_weight_scales scales = {kFp32, 0, 1, &one, nullptr};
  lutra_weights_t weights = nullptr;
  EXPECT_TRUE(IsInvalid(lutra_pack_weights(kFp32, 1, 1, &one, 4, nullptr, 1, nullptr, &weights),
                        "XNNPACK"));
  EXPECT_TRUE(IsInvalid(lutra_pack_weights(kFp32, 1, 1, &one, 4, &scales, 0, nullptr, &weights),
                        "take none"));
  EXPECT_TRUE(IsInvalid(lutra_pack_weights(kQint8, 1, 1, &one, 1, nullptr, 0, nullptr, &weights),
                        "scales is NULL"));
  EXPECT_TRUE(IsInvalid(lutra_pack_weights(kFp32, 1, 1, nullptr, 4, nullptr, 0, nullptr, &weights),
                        "data is NULL"));
  EXPECT_TRUE(IsInvalid(lutra_pack_weights(kFp32, 1, 1, &one, 4, nullptr, 0, nullptr, nullptr),
                        "weights_out is NULL"));
}

TEST(FullyConnected, RefusesBadArguments) {
  for (const Mode mode : kModes) {
    float x[64] = {1}, y[64] = {};
    const auto run = [&](const WeightsKind& kind, lutra_datatype input,
                         const std::function<void(FullyConnected&)>& change,
                         const float* from = nullptr, const float* residual = nullptr) {
      FullyConnected call = {TypicalLayer(RandomWeights(kind, 2, 32), input), 2};
      change(call);
      return GuardedRun({mode}).Run(call, {from == nullptr ? &x[0] : from, residual, &y[0]});
    };
    using Call = FullyConnected;
    const auto as_it_is = [](Call&) {};
    EXPECT_TRUE(IsUnsupported(run({kFp32}, kFp32, [](Call& c) { c.layer.input = kInt32; }),
                              "input_datatype"));
    EXPECT_TRUE(IsUnsupported(run({kFp32}, kFp32, [](Call& c) { c.layer.output = kQint8; }),
                              "output_datatype"));
    EXPECT_TRUE(IsUnsupported(run({kFp32}, kFp32, [](Call& c) { c.layer.bias_type = kInt32; }),
                              "bias_datatype"));
    EXPECT_TRUE(IsInvalid(run({kFp32}, kFp32, [](Call& c) { c.layer.quantize = kRows; }),
                          "quantized weights"));
    EXPECT_TRUE(
        IsUnsupported(run(Gguf({}), kFp32, [](Call& c) { c.layer.quantize = kRows; }), "GGUF"));
    EXPECT_TRUE(IsUnsupported(run({kQint4, {}, 16}, kQint8, as_it_is), "for each channel"));
    EXPECT_TRUE(IsUnsupported(
        run({kQint8}, kQint8, [](Call& c) { c.layer.weights.scales[7] |= 0x80; }), "scale 1 is -"));
    EXPECT_TRUE(IsUnsupported(
        run({kQint8}, kQint8, [](Call& c) { c.layer.weights = RandomWeights({kQint8}, 2, 65794); }),
        "more than 65793"));
    EXPECT_TRUE(IsInvalid(run({kQint8}, kQint8, [](Call& c) { c.layer.input_codes.reset(); }),
                          "input_quantization is NULL"));
    EXPECT_TRUE(IsInvalid(run({kQint8}, kQint8, as_it_is, x, x), "residual_quantization"));
    EXPECT_TRUE(IsInvalid(
        run({kQint8}, kQint8, [](Call& c) { c.layer.residual_codes = c.layer.output_codes; }),
        "residual is NULL"));
    for (const uint32_t flags : {1, LUTRA_FLAG_ARITHMETIC_TFLITE})
      EXPECT_TRUE(
          IsInvalid(run({kFp32}, kFp32, [&](Call& c) { c.layer.flags = flags; }), "flags is"));
    EXPECT_TRUE(
        IsInvalid(run({kFp32}, kFp32, [](Call& c) { c.input_stride = 31; }), "input_stride is 31"));
    EXPECT_TRUE(
        IsInvalid(run({kFp32}, kFp32, [](Call& c) { c.rows = SIZE_MAX / 8; }), "overflows"));
    EXPECT_TRUE(IsInvalid(run({kFp32}, kFp32, as_it_is, y), "overlaps"));
    EXPECT_TRUE(IsInvalid(run({kFp32}, kFp32, as_it_is, x, y + 1), "overlaps"));
    EXPECT_EQ(std::count(y, y + 64, 0.0f), 64);
  }
}

}  // namespace
}  // namespace lutra::test
