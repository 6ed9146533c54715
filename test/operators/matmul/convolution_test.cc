#include "test/operators/matmul/layer_runs.h"
#include "test/support/convolution_reference.h"
#include "test/support/targets.h"

namespace lutra::test {
namespace {

using Numbers = std::vector<double>;

Elements Apply(const Convolution& call, const Elements& x, const Elements& residual = {},
               const RunOptions& options = {}) {
  return ApplyLayer(call, call.shape.output_channels, x, residual, options);
}

Elements Inputs(const Convolution& call, uint64_t seed = 1) {
  return LayerInputs(call.layer.input, call.InputSpan(), seed);
}

Numbers Values(const Convolution& call, const Numbers& x) {
  Numbers values;
  for (const Bits bits : Apply(call, BitsOf(call.layer.input, x)))
    values.push_back(ValueOf(call.layer.output, bits));
  return values;
}

// Along one row.
Convolution OneDimensional(lutra_datatype type, const Numbers& weights, size_t width) {
  const Weights given = {{type}, 1, weights.size(), Pack(type, BitsOf(type, weights))};
  lutra_window window = SquareWindow(1);
  window.size[1] = weights.size();
  return {{given, type}, {window, 1, 1, 1, {}}, 1, 1, width};
}

TEST(Convolution, PadsCodesWithARealZero) {
  Convolution call = OneDimensional(kQint8, {1, 1, 1}, 2);
  call.layer.weights.scales = Pack(kFp32, {BitsOf(kFp32, 1)});
  call.layer.input_codes = {10, 1, 0, 0};
  call.layer.output_codes = {0, 1, 0, 0};
  call.shape.window.padding_before[1] = call.shape.window.padding_after[1] = 1;
  EXPECT_EQ(Values(call, {12, 14}), (Numbers{6, 6}));
}

TEST(Convolution, PadsEachSideByItself) {
  Convolution call = OneDimensional(kFp32, {1, 10}, 3);
  call.shape.window.padding_after[1] = 1;
  EXPECT_EQ(Values(call, {1, 2, 3}), (Numbers{21, 32, 3}));
}

TEST(Convolution, Transposes) {
  Convolution call = OneDimensional(kFp32, {1, 10, 100}, 2);
  call.is_transposed = true;
  call.shape.window.stride[1] = 2;
  call.shape.window.padding_before[1] = call.shape.window.padding_after[1] = 1;
  call.shape.output_padding[1] = 1;
  EXPECT_EQ(Values(call, {1, 2}), (Numbers{10, 102, 20, 200}));
  const Weights weights = {{kFp32}, 4, 2, Pack(kFp32, BitsOf(kFp32, {1, 1, 10, 10, 1, 1, 10, 10}))};
  EXPECT_EQ(Values({{weights}, {SquareWindow(1), 2, 4, 4, {}}, 1, 1, 1, true}, {1, 2, 3, 4}),
            (Numbers{3, 30, 7, 70}));
}

size_t Size(Random& random, int low, int high) {
  return static_cast<size_t>(random.Between(low, high));
}

Convolution RandomConvolution(Random& random, bool is_depthwise) {
  const bool is_transposed = random.Between(0, 3) == 0;
  lutra_convolution shape = {};
  Shape images = {Size(random, 1, 2), 0, 0};
  const int flat_axis = random.Between(0, 7);
  for (int axis = 0; axis < 2; axis++) {
    lutra_window& window = shape.window;
    const auto sometimes = [&](int usual, int most) {
      return Size(random, usual, axis != flat_axis && random.Between(0, 1) ? most : usual);
    };
    window.size[axis] = axis != flat_axis && random.Between(0, 2) == 0 ? 3 : sometimes(1, 6);
    window.stride[axis] = sometimes(1, 3);
    window.dilation[axis] = random.Between(0, 1) ? 1 : sometimes(1, 3);
    window.padding_before[axis] = sometimes(0, 4);
    window.padding_after[axis] = sometimes(0, 4);
    if (is_transposed) shape.output_padding[axis] = random.Next() % window.stride[axis];
    const size_t span = (window.size[axis] - 1) * window.dilation[axis] + 1;
    const size_t padding = window.padding_before[axis] + window.padding_after[axis];
    const size_t least = is_transposed ? padding + 1 : span - std::min(padding, span - 1);
    images[axis + 1] = least + (axis == flat_axis ? 0 : Size(random, 0, axis == 0 ? 4 : 22));
  }
  shape.groups = is_depthwise           ? Size(random, 2, 150)
                 : random.Between(0, 2) ? 1
                                        : Size(random, 2, 3);
  shape.input_channels = shape.groups * (is_depthwise ? 1 : Size(random, 0, 40));
  shape.output_channels = shape.groups * Size(random, 1,
                                              !is_depthwise          ? 90
                                              : random.Between(0, 3) ? 1
                                                                     : 3);
  const lutra_datatype weight_types[] = {kFp32, kFp32, kFp16, kBf16, kQint8, kQint8, kQuint8};
  WeightsKind kind = {weight_types[random.Next() % 7]};
  kind.has_one_scale = random.Between(0, 3) == 0;
  kind.has_zero_points = random.Between(0, 1) == 0;
  const int way = IsCode(kind.type) ? random.Between(0, 4) : 0;
  const std::vector<lutra_datatype> floats = TestableFloats();
  const lutra_datatype input = way >= 2               ? (way == 2 ? kQuint8 : kQint8)
                               : random.Between(0, 1) ? kFp32
                                                      : floats[random.Next() % floats.size()];
  Convolution call = TypicalConvolution(
      shape, kind, input, images, way == 1 ? lutra_quantize_input_rows : lutra_quantize_input_none);
  call.is_transposed = is_transposed;
  call.is_direct = true;
  if (random.Between(0, 3) == 0) call.layer.bias.clear();
  if (IsCode(input) && random.Between(0, 1)) call.layer.flags = LUTRA_FLAG_ARITHMETIC_TFLITE;
  if (call.layer.flags == 0 && random.Between(0, 1)) {
    call.layer.activation = random.Between(0, 1) ? lutra_unary_clamp : lutra_unary_hardswish;
    call.layer.activation_params.clamp = {0, 6};
  }
  if (random.Between(0, 3) == 0) call.input_stride += Size(random, 0, 5);
  if (random.Between(0, 3) == 0) call.output_stride += Size(random, 0, 5);
  return call;
}

// It may add a residual. The reference checks some of the pixels, and scalar's kernels all.
void CheckRandomCall(Convolution call, Random& random, size_t n) {
  const bool has_residual = random.Between(0, 2) == 0;
  if (has_residual && IsCode(call.layer.output)) call.layer.residual_codes = {5, 0.3f, 0, 0};
  const Elements x = Inputs(call, n);
  const Elements residual = LayerInputs(call.layer.output, has_residual ? call.OutputSpan() : 0, 2);
  const Elements y = Apply(call, x, residual, NthOptions(n));
  const size_t checked = 400 / (call.shape.groups + 10) + 1;
  ASSERT_EQ(call.FindFault(x, residual, y, call.OutputPixels() / checked | 1), "") << n;
}

void CheckRandomCalls(bool is_depthwise) {
  for (size_t n = 0; n < Draws(250, 10) && !testing::Test::HasFailure(); n++) {
    Random random(n);
    CheckRandomCall(RandomConvolution(random, is_depthwise), random, n);
  }
}

TEST(Convolution, IsAFullyConnectedLayerOnEachWindow) { CheckRandomCalls(false); }
TEST(Convolution, IsThatTooIfDepthwise) { CheckRandomCalls(true); }

// With weights that have no zero points, and outputs that may have limits.
Convolution OfCodes(const lutra_convolution& shape, const Shape& images, Random& random) {
  const lutra_datatype input = std::array{kQint8, kQint8, kQuint8, kFp32}[random.Next() % 4];
  Convolution call =
      TypicalConvolution(shape, {kQint8}, input, images,
                         IsCode(input) ? lutra_quantize_input_none : lutra_quantize_input_rows);
  if (IsCode(input) && random.Between(0, 2) == 0) {
    call.layer.output_codes->quant_min = LowestCode(input) + 110;
    call.layer.output_codes->quant_max = LowestCode(input) + 160;
  }
  if (random.Between(0, 2) == 0) {
    call.layer.activation = lutra_unary_clamp;
    call.layer.activation_params.clamp = {random.Between(0, 3) ? 0.0f : 5.0f, 6};
  }
  if (random.Between(0, 2) == 0) call.input_stride += Size(random, 1, 4);
  if (random.Between(0, 2) == 0) call.output_stride += Size(random, 1, 4);
  return call;
}

// The tiles read these in place if they are aligned, and write the codes of each size of tile.
TEST(Convolution, FinishesPointwiseCodesInTheTiles) {
  for (size_t n = 0; n < Draws(150, 10) && !HasFailure(); n++) {
    Random random(n);
    const size_t depth = 16 * (n % 10 == 9 ? Size(random, 65, 70) : Size(random, 1, 9));
    const lutra_convolution shape = {SquareWindow(1), 1, depth, Size(random, 1, 140), {}};
    CheckRandomCall(OfCodes(shape, {1, 1 + n % 2, Size(random, 1, 14)}, random), random, n);
  }
}

TEST(Convolution, StacksTheRowsOfDepthwiseCodes) {
  for (size_t n = 0; n < Draws(150, 10) && !HasFailure(); n++) {
    Random random(n);
    lutra_window window = SquareWindow(3);
    Shape images = {Size(random, 1, 2), 0, 0};
    for (int axis = 0; axis < 2; axis++) {
      if (random.Between(0, 1)) window.size[axis] = Size(random, 2, 7);
      window.stride[axis] = Size(random, 1, 2);
      window.padding_before[axis] = Size(random, 0, n % 7 == 0 ? 9 : 2);
      window.padding_after[axis] = Size(random, 0, n % 7 == 0 ? 9 : 2);
      images[axis + 1] = window.size[axis] + Size(random, 0, axis == 0 ? 2 : 20);
    }
    // With many channels, a row takes several runs.
    const size_t channels = n % 9 == 8 ? Size(random, 500, 520) : Size(random, 2, 70);
    const Convolution call = OfCodes({window, channels, channels, channels, {}}, images, random);
    for (const lutra_isa_id isa : RunnableIsas()) {
      const TargetScope scope(isa);
      const std::string name = lutra_isas[isa].name;
      const bool has_stacks = name == "scalar" || name == "neondot" || name.rfind("avx", 0) == 0;
      EXPECT_EQ(KernelName(call).find("stacks") != std::string::npos, has_stacks) << name;
    }
    CheckRandomCall(call, random, n);
  }
}

// The kernel takes these in patches of several pixels, and pads the first and the last itself.
TEST(Convolution, PadsTheEndsOfDepthwiseRows) {
  for (size_t n = 0; n < Draws(160, 8); n++) {
    Random random(n);
    const lutra_datatype type = n % 2 ? kQint8 : kFp32;
    lutra_window window = SquareWindow(3, 1 + n / 2 % 2, 1);
    window.padding_before[1] = random.Between(0, 3) ? 1 : 2 * Size(random, 0, 1);
    window.padding_after[1] = Size(random, 0, 2);
    const size_t channels = Size(random, 32, 35);
    WeightsKind kind = {type};
    // Without them, the kernel would read stacks.
    kind.has_zero_points = IsCode(type);
    const Convolution call = TypicalConvolution({window, channels, channels, channels, {}}, kind,
                                                type, {1, 1, 3 + n / 4});
    const Elements x = Inputs(call, n);
    ASSERT_EQ(call.FindFault(x, {}, Apply(call, x, {}, NthOptions(n)), 1), "") << n;
  }
}

Convolution ThreeByThree(size_t inputs, size_t outputs, const Shape& images,
                         lutra_datatype type = kFp32) {
  return TypicalConvolution({SquareWindow(3, 1, 1), 1, inputs, outputs, {}}, {type}, type, images);
}

Convolution Direct(Convolution call) { return call.is_direct = true, call; }

// The smaller images get tiles of 2, and the larger ones tiles of 4.
TEST(Winograd, IsWithinItsBound) {
  for (size_t n = 0; n < Draws(24, 6); n++) {
    Random random(n);
    const auto extent = [&] { return n % 2 ? Size(random, 7, 8) : Size(random, 15, 26); };
    Convolution call =
        ThreeByThree(Size(random, 32, 50), Size(random, 40, 140), {n % 3 + 1, extent(), extent()},
                     n % 4 < 3 ? kFp32 : TestableFloats()[1]);
    call.shape.window.padding_before[n % 2] = Size(random, 1, 2);
    call.input_stride += n % 5;
    call.output_stride += n % 3;
    const Elements x = Inputs(call, n), y = Apply(call, x, {}, NthOptions(n));
    ASSERT_EQ(call.FindFault(x, {}, y, call.OutputPixels() / 25 | 1), "") << n;
    if (call.layer.input == kFp32) {
      EXPECT_NE(y, Apply(Direct(call), x)) << n;
    }
  }
}

// The bound is tightest for a single weight.
TEST(Winograd, KeepsOutliersOutOfOtherWindows) {
  const double outliers[] = {NAN, INFINITY, -3e38, 1e6, 300, 30, 12, 8, 4, 2.9};
  for (size_t n = 0; n < Draws(40, 10); n++) {
    Random random(n);
    const size_t side = n % 3 == 0 ? 8 : 16;
    Convolution call = ThreeByThree(32, 32, {1, side, side});
    call.layer.bias.clear();
    Weights& weights = call.layer.weights;
    for (size_t i = 0; n / 10 % 2 == 0 && i < weights.columns * weights.depth; i++) {
      if (i % (weights.depth + 9) != 0) StoreBits(kFp32, weights.data.data(), i, 0);
    }
    Elements x = Uniform(kFp32, call.InputSpan(), 0, 2, n);
    for (size_t pixel = 0; pixel < side * side; pixel += Size(random, 1, 30)) {
      for (size_t c = 0; c < 32; c++)
        x[pixel * 32 + c] = BitsOf(kFp32, outliers[n % 10] * random.Between(-1, 1));
    }
    ASSERT_EQ(call.FindFault(x, {}, Apply(call, x)), "") << n;
  }
}

TEST(Winograd, GoesTheDirectWayWithWeightsThatAreNotFinite) {
  Convolution call = ThreeByThree(32, 32, {1, 16, 16});
  StoreBits(kFp32, call.layer.weights.data.data(), 77, BitsOf(kFp32, INFINITY));
  const Elements x = Inputs(call);
  EXPECT_TRUE(SameElements(kFp32, Apply(call, x), Apply(Direct(call), x)));
}

TEST(Winograd, GivesAnImageTheSameBitsInAnyBatchAndOnAnyPool) {
  SKIP_IF_EMULATED("it needs enough work for three threads");
  for (const size_t side : {7, 14, 23}) {
    Convolution call = ThreeByThree(32, 400, {3, side, side});
    const Elements x = Inputs(call), all = Apply(call, x);
    EXPECT_EQ(Apply(call, x, {}, {Mode::kLifecycle, FakePool(3)}), all);
    call.batch = 1;
    EXPECT_EQ(Apply(call, Slice(x, 2 * call.InputSpan(), call.InputSpan()), {},
                    {Mode::kEager, FakePool(2)}),
              Slice(all, 2 * call.OutputSpan(), call.OutputSpan()));
  }
}

TEST(Winograd, HasTheActivationAndTheResidualOfTheSeparateOperators) {
  for (const lutra_unary_operator activation : {lutra_unary_clamp, lutra_unary_silu}) {
    Convolution call = ThreeByThree(32, 70, {1, 15, 18});
    Elements x = Inputs(call);
    x[1000] = BitsOf(kFp32, 1e9);
    const Elements activated = Apply(Unary{activation, kFp32, kFp32, {{0, 6}}}, Apply(call, x));
    call.layer.activation = activation;
    call.layer.activation_params.clamp = {0, 6};
    EXPECT_EQ(Apply(call, x), activated);
    const Elements residual = LayerInputs(kFp32, call.OutputSpan(), 2);
    EXPECT_EQ(Apply(call, x, residual, {Mode::kEager, nullptr, true}),
              Apply(Binary{lutra_binary_add, kFp32}, activated, residual));
  }
}

// How many int16 a run adds to the filter, for each pair of channels.
size_t TransformedPoints(const Convolution& call, const Elements& x,
                         lutra_isa_id isa = lutra_isa_scalar) {
  const TargetScope scope(isa);
  Filter filter;
  EXPECT_TRUE(Succeeds(call.PackFilter(&filter)));
  const size_t plain = lutra_filter_size(filter.get());
  const lutra_layer layer = call.layer.Described();
  const std::vector<uint8_t> input = Pack(call.layer.input, x);
  Elements y(call.OutputSpan());
  EXPECT_TRUE(Succeeds(lutra_run_convolution2d_nhwc(
      filter.get(), &layer, 0, call.batch, call.height, call.width, call.input_stride,
      call.output_stride, input.data(), nullptr, y.data(), nullptr)));
  return (lutra_filter_size(filter.get()) - plain) /
         (call.shape.output_channels * call.shape.input_channels * sizeof(int16_t));
}

TEST(Winograd, IsExactOnCodes) {
  for (size_t n = 0; n < Draws(30, 3); n++) {
    Random random(n);
    const auto extent = [&] { return n % 2 ? Size(random, 7, 8) : Size(random, 21, 24); };
    WeightsKind kind = {n % 5 == 0 ? kQuint8 : kQint8};
    kind.has_zero_points = n % 4 < 2;
    const lutra_datatype input = n % 3 == 0 ? kQint8 : n % 3 == 1 ? kQuint8 : kFp32;
    Convolution call = TypicalConvolution(
        {SquareWindow(3, 1, 1), 1, 8 * Size(random, 4, 9), Size(random, 40, 140), {}}, kind, input,
        {Size(random, 1, 2), extent(), extent()},
        IsCode(input) ? lutra_quantize_input_none : lutra_quantize_input_rows);
    call.shape.window.padding_after[n % 2] = Size(random, 1, 2);
    call.input_stride += n % 7;
    call.output_stride += n % 4;
    const Elements x = Inputs(call, n);
    EXPECT_NE(TransformedPoints(call, x), 0u) << n;
    // With VNNI, only the larger images take the method.
    for (const lutra_isa_id isa : RunnableIsas()) {
      if (n % 2 != 0 || std::string(lutra_isas[isa].name).rfind("avx", 0) != 0) continue;
      if (kind.has_zero_points || kind.type == kQuint8) continue;
      EXPECT_NE(TransformedPoints(call, x, isa), 0u) << n << " on " << lutra_isas[isa].name;
    }
    const bool has_residual = random.Between(0, 1);
    if (has_residual && IsCode(input)) call.layer.residual_codes = {5, 0.3f, 0, 0};
    const Elements residual =
        LayerInputs(call.layer.output, has_residual ? call.OutputSpan() : 0, 2);
    const Elements y = Apply(call, x, residual, NthOptions(n));
    ASSERT_EQ(Direct(call).FindFault(x, residual, y, call.OutputPixels() / 10 | 1), "") << n;
    ASSERT_EQ(y, Apply(Direct(call), x, residual, NthOptions(n))) << n;
  }
}

// Tiles of 4 take sums below 2^25. That is 255 * 9 * 120 times a weight of 121, but not of 122.
TEST(Winograd, TakesSmallerTilesWhereLargeCodesCouldOverflow) {
  for (const auto& [weight, points] : {std::pair{121, 36u}, {-121, 36u}, {122, 16u}}) {
    Convolution call = ThreeByThree(120, 32, {1, 12, 16}, kQint8);
    std::fill(call.layer.weights.data.begin(), call.layer.weights.data.end(), weight);
    call.layer.input_codes->zero_point = -128;
    call.layer.output_codes = {0, 1e4f, 0, 0};
    Elements x(call.InputSpan(), 127);
    // Stripes give the transformed input its largest values.
    for (size_t i = 0; i < x.size() / 2; i++) x[i] = i / 120 % 4 < 2 ? 127 : 128;
    EXPECT_EQ(TransformedPoints(call, x), points);
    EXPECT_EQ(Apply(call, x), Apply(Direct(call), x));
  }
}

TEST(Winograd, TransformsAFilterOnceForAllItsUsers) {
  const Convolution call = ThreeByThree(32, 32, {1, 16, 16});
  Filter filter;
  ASSERT_TRUE(Succeeds(call.PackFilter(&filter)));
  const size_t plain = lutra_filter_size(filter.get());
  const lutra_layer layer = call.layer.Described();
  const Elements x = Inputs(call), expected = Apply(call, x);
  const auto run = [&] {
    Elements y(call.OutputSpan());
    EXPECT_TRUE(Succeeds(lutra_run_convolution2d_nhwc(filter.get(), &layer, 0, 1, 16, 16, 32, 32,
                                                      x.data(), nullptr, y.data(), nullptr)));
    EXPECT_EQ(y, expected);
  };
  run();
  run();
  EXPECT_NEAR(static_cast<double>(lutra_filter_size(filter.get()) - plain), 36 * 32 * 32 * 4, 256);
}

TEST(Convolution, NeedsNoWorkspaceThatGrowsAsItsWindowsDo) {
  for (const lutra_datatype type : {kFp32, kQint8}) {
    const auto size_for = [&](size_t side) {
      return WorkspaceSize(TypicalConvolution({SquareWindow(5, 1, 2), 1, 16, 16, {}}, {type}, type,
                                              {1, side, side}));
    };
    EXPECT_EQ(size_for(2000), size_for(100));
  }
}

TEST(Convolution, NamesWhatIsWrong) {
  const Convolution good = ThreeByThree(4, 6, {1, 5, 5});
  const auto status = [&](const std::function<void(Convolution&)>& change) {
    Convolution call = good;
    change(call);
    return call.RunEagerly({nullptr, nullptr, nullptr});
  };
  using C = Convolution&;
  EXPECT_TRUE(IsInvalid(status([](C call) { call.shape.groups = 4; }), "groups is 4"));
  EXPECT_TRUE(IsInvalid(status([](C call) { call.shape.groups = 2; }), "size is 864"));
  EXPECT_TRUE(IsInvalid(status([](C call) { call.shape.window.stride[1] = 0; }), "stride[1] is 0"));
  EXPECT_TRUE(IsInvalid(status([](C call) { call.shape.output_padding[0] = 1; }), "transposed"));
  EXPECT_TRUE(IsInvalid(status([](C call) { call.shape.window.dilation[0] = 4; }), "span, 9"));
  EXPECT_TRUE(IsInvalid(status([](C call) { call.width = 0; }), "width is 0"));
  EXPECT_TRUE(IsInvalid(status([](C call) { call.input_stride = 3; }), "input_stride is 3"));
  EXPECT_TRUE(IsInvalid(status([](C call) { call.batch = SIZE_MAX / 9; }), "overflows"));
  EXPECT_TRUE(IsInvalid(status([](C call) { call.layer.flags = 1; }), "flags is 0x1"));
  EXPECT_TRUE(IsUnsupported(
      status([](C call) { call.layer.quantize = lutra_quantize_input_blocks; }), "blocks"));
  EXPECT_TRUE(IsInvalid(status([](C call) {
                          call.is_transposed = true;
                          call.shape.window.padding_after[0] = 6;
                        }),
                        "must leave some"));
  EXPECT_TRUE(IsInvalid(status([](C) {}), "input is NULL"));
  EXPECT_TRUE(Succeeds(status([](C call) { call.batch = 0; })));
}

}  // namespace
}  // namespace lutra::test
