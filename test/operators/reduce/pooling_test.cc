#include <cmath>

#include "test/operators/reduce/checks.h"
#include "test/support/guarded_run.h"

namespace lutra::test::reductions {
namespace {

constexpr lutra_pooling kMax = lutra_pooling_max, kAverage = lutra_pooling_average;
constexpr uint32_t kCeil = LUTRA_FLAG_CEIL_MODE, kCountPadding = LUTRA_FLAG_COUNT_PADDING;
constexpr uint32_t kAsTfLite = LUTRA_FLAG_ARITHMETIC_TFLITE;

class EveryPooling : public testing::TestWithParam<Pooling> {
 protected:
  void SetUp() override {
    if (GetParam().type == kAverage && !CanRoundTo(GetParam().datatype))
      GTEST_SKIP() << kBochsFault;
  }

  // With any flags and any quantization.
  Pooling With(const lutra_window& window, const Shape& shape) {
    Pooling pooling = {GetParam().type, GetParam().datatype, window, 0, shape};
    pooling.flags = random_.Next() & (pooling.type == kMax ? kCeil : kCeil | kCountPadding);
    if ((pooling.flags & kCountPadding) == 0 && pooling.datatype != kQint16)
      pooling.flags |= random_.Next() & kAsTfLite;
    if (IsCode(pooling.datatype))
      pooling.quantization = random_.Quantization(pooling.datatype, -8, 8);
    return pooling;
  }

  size_t Between(int low, size_t high) { return random_.Between(low, static_cast<int>(high)); }

  Random random_{uint64_t{GetParam().type} << 8 | GetParam().datatype};
};

std::vector<Pooling> Poolings() {
  std::vector<Pooling> all;
  for (const lutra_datatype datatype : {kFp32, kFp16, kBf16, kQint8, kQuint8, kQint16}) {
    all.push_back({kMax, datatype, {}});
    all.push_back({kAverage, datatype, {}});
  }
  return all;
}

INSTANTIATE_TEST_SUITE_P(, EveryPooling, testing::ValuesIn(Poolings()), [](const auto& each) {
  return std::string(lutra_pooling_name(each.param.type)) + "_" +
         lutra_datatype_name(each.param.datatype);
});

TEST_P(EveryPooling, UsualWindows) {
  for (const lutra_window& window :
       {SquareWindow(2, 2), SquareWindow(3, 2, 1), SquareWindow(3, 1, 1), SquareWindow(5, 1, 2)}) {
    for (const size_t channels : Sampled<size_t>({3, 1, 8, 24, 32, 45, 64, 100, 400, 130}, 4))
      ASSERT_TRUE(IsRightOnSomeInput(With(window, {1, 5, Between(6, 12), channels})));
  }
  // A row of several steps.
  ASSERT_TRUE(IsRightOnSomeInput(With(SquareWindow(3, 2, 1), {1, 4, 150, 70})));
  ASSERT_TRUE(IsRightOnSomeInput(With(SquareWindow(4, 1, 2), {1, 4, 130, 70})));
}

TEST_P(EveryPooling, AnyWindow) {
  for (size_t turn = 0; turn < Draws(400, 16); turn++) {
    lutra_window window;
    for (size_t axis = 0; axis < 2; axis++) {
      window.size[axis] = Between(1, turn % 8 == 0 ? 10 : 4);
      window.stride[axis] = Between(1, 4);
      window.dilation[axis] = Between(1, turn % 3 == 0 ? 4 : 1);
      window.padding_before[axis] = Between(0, (window.size[axis] - 1) * window.dilation[axis]);
      window.padding_after[axis] = Between(0, (window.size[axis] - 1) * window.dilation[axis]);
    }
    const Pooling pooling = With(window, {Between(1, 2), Between(1, 10), Between(1, 12),
                                          Between(1, turn % 4 == 0 ? 70 : 5)});
    if (OutputShape(pooling).empty()) {
      ASSERT_TRUE(IsInvalid(pooling.RunEagerly({nullptr, nullptr}), "must hold the window's span"));
    } else {
      ASSERT_TRUE(IsRightOnSomeInput(pooling));
    }
  }
}

TEST_P(EveryPooling, WholeImagesAndWindowsOfManyPixels) {
  for (const size_t channels : {1, 3, 200})
    ASSERT_TRUE(IsRightOnSomeInput(With(SquareWindow(7, 1), {2, 7, 7, channels})));
  ASSERT_TRUE(IsRightOnSomeInput(With(SquareWindow(182, 1), {1, 182, 182, 2})));
  ASSERT_TRUE(IsRightOnSomeInput(With(SquareWindow(182, 2), {1, 182, 184, 2})));
}

TEST_P(EveryPooling, OnAnyPool) {
  const Pooling cases[] = {With(SquareWindow(5, 1, 2), {2, 13, 17, 72}),
                           With(SquareWindow(3, 2, 1), {1, 41, 43, 200}),
                           With({{1, 9}, {1, 2}, {1, 1}, {0, 4}, {0, 4}}, {1, 1, 20000, 9})};
  for (const Pooling& pooling : cases) {
    if (!IsSampled(10)) continue;
    ASSERT_TRUE(IsRightOnSomeInput(pooling, SomePools()));
  }
}

TEST_P(EveryPooling, LongWindowsAlongOneAxis) {
  for (const size_t channels : {1, 2, 40}) {
    for (const size_t other : {1, 3}) {
      const size_t size = Between(20, 90), stride = Between(1, 2), padding = Between(0, size - 1);
      if (!IsSampled(3)) continue;
      ASSERT_TRUE(
          IsRightOnSomeInput(With({{size, 1}, {stride, 1}, {1, 1}, {padding, 0}, {size / 2, 0}},
                                  {2, 100, other, channels})));
      ASSERT_TRUE(
          IsRightOnSomeInput(With({{other, size}, {1, stride}, {1, 1}, {0, padding}, {0, size / 2}},
                                  {1, 4, 100, channels})));
    }
  }
  for (size_t turn = 0; turn < Draws(40, 10); turn++) {
    const size_t size = Between(6, 20), dilation = Between(1, 2), most = (size - 1) * dilation;
    const lutra_window window = {
        {Between(2, 3), size}, {1, 1}, {2, dilation}, {1, Between(4, most)}, {2, Between(4, most)}};
    const Pooling pooling = With(window, {1, Between(1, 4), Between(1, 30), Between(1, 5)});
    if (OutputShape(pooling).empty()) continue;
    ASSERT_TRUE(IsRightOnSomeInput(pooling));
  }
  ASSERT_TRUE(IsRightOnSomeInput(With({{1, 21}, {1, 1}, {1, 1}, {0, 10}, {0, 10}}, {1, 1, 9000, 2}),
                                 SomePools()));
}

// The calls that XNNPACK's pooling has.
struct StridedPooling : Pooling {
  lutra_unary_params bounds;
  size_t input_stride, output_stride;

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): Perform is a template.
  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_clamped_pooling2d_nhwc(type, datatype, &quantization, &window,
                                               bounds.clamp.min, bounds.clamp.max, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const {
    return lutra_reshape_strided_pooling2d_nhwc(op, shape[0], shape[1], shape[2], shape[3],
                                                input_stride, output_stride, workspace_size, pool);
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)
};

TEST_P(EveryPooling, WithStridesAndAClampIsPoolingAndThenClamp) {
  const lutra_datatype type = GetParam().datatype;
  const std::pair<lutra_window, Shape> cases[] = {
      {SquareWindow(3, 2, 1), {1, 5, 9}},
      {SquareWindow(3, 1, 1), {2, 3, 7}},
      {SquareWindow(9, 1, 4), {1, 6, 11}},
      {SquareWindow(4, 1), {2, 4, 4}},
      {{{5, 1}, {1, 1}, {1, 1}, {2, 0}, {}}, {2, 9, 1}},
      {{{2, 2}, {1, 1}, {3, 1}, {2, 0}, {2, 0}}, {1, 1, 4}},
      {SquareWindow(182, 1), {1, 182, 183}}};
  for (size_t turn = 0; turn < Draws(63, 9); turn++) {
    auto [window, shape] = cases[turn < 7 ? turn : turn % 6];
    const size_t channels = turn == 6 ? 2 : Between(1, turn % 4 == 0 ? 3 : 140);
    shape.push_back(channels);
    StridedPooling job = {With(window, shape),
                          {{-INFINITY, INFINITY}},
                          channels + Between(0, 1) * 3,
                          channels + Between(0, 1) * 2};
    const Bytes input = RandomTensor(type, Count(shape), kMixes[turn % 5], turn);
    Elements expected = Unpack(type, Apply(Pooling{job}, input));
    if (Between(0, 2) != 0) {
      const float step = job.quantization.scale;
      job.bounds = {{-2.3f * step, Between(0, 1) == 0 ? 40.6f * step : step}};
      expected = test::Apply(
          Unary{lutra_unary_clamp, type, type, job.bounds, job.quantization, job.quantization},
          expected);
    }
    expected = WithGaps(type, expected, channels, job.output_stride);
    RunOptions options = NthOptions(random_.Next());
    options.mode = Mode::kLifecycle, options.is_in_place = false;
    const Elements x = WithGaps(type, Unpack(type, input), channels, job.input_stride);
    ASSERT_TRUE(SameElements(
        type, ApplyOnEveryIsa(job, {{type, x}}, type, expected.size(), options), expected))
        << Describe(Pooling{job}) << " with strides " << job.input_stride << " and "
        << job.output_stride;
  }
}

TEST(Pooling, RefusesBadBoundsAndStrides) {
  float x[8] = {}, y[2];
  const Pooling valid = {kMax, kFp32, SquareWindow(2, 2), 0, {1, 2, 2, 2}};
  const auto run = [&](const StridedPooling& job) {
    return Perform(job, Mode::kLifecycle, {x, y});
  };
  EXPECT_TRUE(IsInvalid(run({valid, {{1, 0}}, 2, 2}), "output_min is 1"));
  EXPECT_TRUE(IsInvalid(run({valid, {{0, NAN}}, 2, 2}), "must be numbers"));
  EXPECT_TRUE(IsInvalid(run({valid, {{0, 1}}, 1, 2}), "input_stride is 1"));
  EXPECT_TRUE(IsInvalid(run({valid, {{0, 1}}, 2, 1}), "output_stride is 1"));
}

// The fast path for fp32 must notice each of these, wherever it is.
TEST(Pooling, FindsASingleNanOrZeroInAnyPlace) {
  for (const lutra_window& window : {SquareWindow(2, 2), SquareWindow(3, 2), SquareWindow(3, 1)}) {
    const Pooling pooling = {kMax, kFp32, window, 0, {1, 3, 7, 114}};
    for (const auto& [others, single] : {std::pair<double, double>{1, NAN}, {-0.0, 0}}) {
      const Bytes plain = TensorOf(kFp32, std::vector<double>(Count(pooling.shape), others));
      for (size_t place = 0; place < Count(pooling.shape); place += 3) {
        if (!IsSampled(32)) continue;
        Bytes input = plain;
        StoreBits(kFp32, input.data(), place, BitsOf(kFp32, single));
        ASSERT_EQ(FindFault(pooling, input, Apply(pooling, input)), "")
            << Describe(pooling) << " at " << place;
      }
    }
  }
}

// Along the width of one row.
Bytes Pool1d(lutra_pooling type, lutra_datatype datatype, const std::vector<double>& row,
             size_t size, size_t stride, size_t padding = 0, uint32_t flags = 0) {
  const lutra_window window = {{1, size}, {1, stride}, {1, 1}, {0, padding}, {0, padding}};
  return Apply(Pooling{type, datatype, window, flags, {1, 1, row.size(), 1}},
               TensorOf(datatype, row));
}

TEST(Pooling, CountsPaddingButNotWhatIsPastIt) {
  EXPECT_EQ(Pool1d(kAverage, kFp32, {2, 4, 6, 8, 10, 12}, 3, 2, 1, kCeil | kCountPadding),
            TensorOf(kFp32, {2, 6, 10, 6}));
  EXPECT_EQ(Pool1d(kAverage, kFp32, {2, 4, 6, 8, 10, 12}, 3, 2, 1, kCeil),
            TensorOf(kFp32, {3, 6, 10, 12}));
}

TEST(Pooling, StartsNoWindowAfterTheImage) {
  EXPECT_EQ(Pool1d(kMax, kFp32, {1, 2, 3}, 2, 2, 1, kCeil), TensorOf(kFp32, {1, 3}));
}

TEST(Pooling, PassesOnNan) {
  for (const lutra_datatype type : {kFp32, kFp16, kBf16}) {
    EXPECT_TRUE(SameTensors(type, Pool1d(kMax, type, {1, NAN, -INFINITY, -INFINITY}, 2, 2),
                            TensorOf(type, {NAN, -INFINITY})));
  }
}

TEST(Pooling, RoundsAveragesOfCodesOnceWithTiesToEven) {
  EXPECT_EQ(Pool1d(kAverage, kQint8, {0, 1, 1, 2, -1, -2}, 2, 2), TensorOf(kQint8, {0, 2, -2}));
  // As the window slides from one code to the next, its sum takes every value between.
  for (const size_t size : Sampled<size_t>({6, 49, 14, 100, 250}, 3)) {
    Bytes ramp;
    for (int code = 0; code < 256; code++) ramp.insert(ramp.end(), size, code);
    for (const int32_t zero_point : {0, 255}) {
      const Pooling pooling = {kAverage,
                               kQuint8,
                               {{1, size}, {1, 1}, {1, 1}, {}, {}},
                               0,
                               {1, 1, ramp.size(), 1},
                               {zero_point, 0.1f, 0, 0}};
      ASSERT_EQ(FindFault(pooling, ramp, Apply(pooling, ramp)), "") << Describe(pooling);
    }
  }
}

TEST(Pooling, RoundsTiesAwayFromCodeZeroAsTfLiteDoes) {
  EXPECT_EQ(Pool1d(kAverage, kQint8, {0, 1, 2, 3, -2, -3}, 2, 2, 0, kAsTfLite),
            TensorOf(kQint8, {1, 3, -3}));
  // As above, with a zero point that must make no difference.
  for (const lutra_datatype type : {kQint8, kQuint8}) {
    for (const size_t size : {6, 49, 100}) {
      Bytes ramp;
      for (int code = LowestCode(type); code <= HighestCode(type); code++)
        ramp.insert(ramp.end(), size, static_cast<uint8_t>(code));
      const Pooling pooling = {kAverage,
                               type,
                               {{1, size}, {1, 1}, {1, 1}, {}, {}},
                               kAsTfLite,
                               {1, 1, ramp.size(), 1},
                               {77, 0.1f, 0, 0}};
      ASSERT_TRUE(IsRightEverywhere(pooling, ramp));
    }
  }
  // Windows with too many taps for the fixed-point kernel.
  std::vector<double> row(40000, -2);
  std::fill_n(row.begin(), 20000, -3);
  EXPECT_EQ(Pool1d(kAverage, kQint8, row, 40000, 1, 0, kAsTfLite), TensorOf(kQint8, {-3}));
  row.push_back(-3);
  EXPECT_EQ(Pool1d(kAverage, kQint8, row, 40000, 1, 0, kAsTfLite), TensorOf(kQint8, {-3, -3}));
}

TEST(Pooling, AveragesLargeWindowsOfQint16) {
  for (const size_t side : {17, 300}) {
    for (const double code : {32767, -32768}) {
      const Pooling pooling = {kAverage, kQint16, SquareWindow(side, 1), 0, {1, side, side + 1, 1}};
      EXPECT_EQ(Apply(pooling, TensorOf(kQint16, std::vector<double>(Count(pooling.shape), code))),
                TensorOf(kQint16, {code, code}));
    }
  }
}

TEST(Pooling, TakesAnEmptyBatch) {
  for (const Shape& shape : {Shape{0, 4, 4, 3}, {2, 4, 4, 0}})
    EXPECT_TRUE(Succeeds(
        Pooling{kAverage, kFp32, SquareWindow(4, 2), 0, shape}.RunEagerly({nullptr, nullptr})));
}

TEST(Pooling, Refuses) {
  float x[16] = {}, y[16] = {7};
  const Pooling valid = {kMax, kFp32, SquareWindow(2, 2), 0, {1, 4, 4, 1}};
  const auto run = [&](const auto& change) {
    Pooling pooling = valid;
    change(pooling);
    return pooling.RunEagerly({x, y});
  };
  EXPECT_TRUE(
      IsInvalid(run([](Pooling& p) { p.type = static_cast<lutra_pooling>(2); }), "type is 2"));
  EXPECT_TRUE(IsUnsupported(run([](Pooling& p) { p.datatype = kInt32; }), "datatype is int32"));
  EXPECT_TRUE(IsInvalid(run([](Pooling& p) { p.flags = kCountPadding; }), "is for averages"));
  EXPECT_TRUE(
      IsInvalid(run([](Pooling& p) { p.datatype = kQint8, p.quantization.scale = 0; }), "scale"));
  EXPECT_TRUE(IsUnsupported(run([](Pooling& p) { p.datatype = kQint16, p.flags = kAsTfLite; }),
                            "with qint16"));
  EXPECT_TRUE(IsUnsupported(run([](Pooling& p) {
                              p.type = kAverage, p.datatype = kQint8,
                              p.flags = kAsTfLite | kCountPadding;
                            }),
                            "with LUTRA_FLAG_COUNT_PADDING"));
  EXPECT_TRUE(IsInvalid(run([](Pooling& p) { p.window.size[1] = 0; }), "window->size[1] is 0"));
  EXPECT_TRUE(IsInvalid(run([](Pooling& p) { p.window.stride[0] = 0; }), "window->stride[0] is 0"));
  EXPECT_TRUE(IsInvalid(run([](Pooling& p) { p.window.dilation[0] = SIZE_MAX; }),
                        "window->dilation[0] is"));
  EXPECT_TRUE(
      IsInvalid(run([](Pooling& p) { p.window.size[0] = p.window.dilation[0] = SIZE_MAX / 16; }),
                "the span overflows"));
  EXPECT_TRUE(IsInvalid(run([](Pooling& p) { p.window = SquareWindow(SIZE_MAX / 16, 1); }),
                        "area overflows"));
  EXPECT_TRUE(IsInvalid(run([](Pooling& p) { p.window.padding_after[1] = 2; }),
                        "window->padding_after[1] is 2"));
  EXPECT_TRUE(IsInvalid(run([](Pooling& p) { p.shape[1] = 1; }), "height is 1"));
  EXPECT_TRUE(IsInvalid(run([](Pooling& p) { p.shape[2] = 0; }), "width is 0"));
  EXPECT_TRUE(IsInvalid(run([](Pooling& p) { p.shape[3] = SIZE_MAX / 8; }), "input overflows"));
  EXPECT_TRUE(IsInvalid(valid.RunEagerly({y, y}), "overlaps input"));
  EXPECT_TRUE(IsInvalid(
      lutra_run_pooling2d_nhwc(kMax, kFp32, nullptr, nullptr, 0, 1, 4, 4, 1, x, y, nullptr),
      "window is NULL"));
  EXPECT_EQ(y[0], 7);
}

TEST(Pooling, MayBeReshaped) {
  Pooling pooling = {kAverage, kQint8, SquareWindow(4, 1), 0, {1, 4, 4, 5}};
  size_t size = 0;
  const Operator op = Reshaped(pooling, &size);
  for (const size_t side : {9, 4, 5}) {
    pooling.shape = {2, side, side, 5};
    ASSERT_TRUE(Succeeds(pooling.Reshape(op.get(), &size, nullptr)));
    const Bytes input = RandomTensor(kQint8, Count(pooling.shape), Mix::kOrdinary, side);
    Bytes workspace(size), output(OutputSize(pooling));
    ASSERT_TRUE(Succeeds(pooling.Setup(op.get(), workspace.data(), {input.data(), output.data()})));
    EXPECT_TRUE(IsInvalid(lutra_reshape_pooling2d_nhwc(op.get(), 1, 3, 9, 1, &size, nullptr),
                          "height is 3"));
    ASSERT_TRUE(Succeeds(lutra_run_operator(op.get(), nullptr)));
    EXPECT_EQ(FindFault(pooling, input, output), "");
  }
}

}  // namespace
}  // namespace lutra::test::reductions
