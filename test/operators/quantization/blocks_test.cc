// Blockwise convert, GGUF's blocks, and dynamic quantization.
#include <cfloat>
#include <cmath>

#include "test/support/blocks_reference.h"
#include "test/support/guarded_run.h"
#include "test/support/quantized_reference.h"
#include "test/support/row_reference.h"

namespace lutra::test {
namespace {

// ---- Blockwise ----

Elements Apply(const Blockwise& job, const Elements& x, const Elements& scales,
               const Elements& zero_points, const RunOptions& options = {}) {
  return ApplyOnEveryIsa(
      job, {{job.input, x}, {job.scale_type, scales}, {job.ScaledType(), zero_points}}, job.output,
      x.size(), options);
}

testing::AssertionResult IsRight(const Blockwise& job, size_t seed) {
  Random random(seed);
  const Elements x = random.Elements(job.input, Count(job.shape));
  Elements scales(job.BlockCount()), zero_points;
  for (Bits& scale : scales) {
    const int kind = random.Between(0, 7);
    const double drawn = kind == 0 ? 1
                         : kind == 1 && !IsFloat(job.input)
                             ? 0
                             : random.Scale(IsSmallFloat(job.scale_type) ? -9 : -16, 2);
    scale = BitsOf(job.scale_type, random.Between(0, 3) == 0 ? -drawn : drawn);
  }
  if (IsCode(job.ScaledType()) && seed % 3 != 0)
    zero_points = random.Elements(job.ScaledType(), scales.size());
  const Bytes input = Pack(job.input, x), scale_bytes = Pack(job.scale_type, scales),
              zeros = Pack(job.ScaledType(), zero_points);
  Elements expected(x.size());
  for (size_t i = 0; i < x.size(); i++)
    expected[i] =
        job.Expected(i, input.data(), scale_bytes.data(), zeros.empty() ? nullptr : zeros.data());
  return SameElements(job.output, Apply(job, x, scales, zero_points, NthOptions(seed)), expected)
         << " in " << testing::PrintToString(job.shape) << " along " << job.axis
         << ", in blocks of " << job.block_size;
}

TEST(Blockwise, KnownValues) {
  const Blockwise job = {kFp32, kQint4, kFp32, 2, {2, 3}};
  const Elements codes = Apply(job, BitsOf(kFp32, {1, 2, 3, 4, NAN, -60}),
                               BitsOf(kFp32, {1, 0.5, 2, 4}), BitsOf(kQint4, {0, -1, 3, 2}));
  EXPECT_EQ(codes, BitsOf(kQint4, {1, 2, 5, 5, 3, -8}));
  EXPECT_EQ(Apply({kQint32, kFp32, kFp32, 1, {2}}, BitsOf(kQint32, {1000, -300}),
                  BitsOf(kFp32, {0.5, 0.25}), {}),
            BitsOf(kFp32, {500, -75}));
}

TEST(Blockwise, TakesFp8Scales) {
  EXPECT_EQ(Apply({kE2m1, kFp32, kE4m3, 2, {4}}, BitsOf(kE2m1, {6, -0.5, 1, 2}),
                  BitsOf(kE4m3, {1.5, 448}), {}),
            BitsOf(kFp32, {9, -0.75, 448, 896}));
  for (const lutra_datatype type : {kE4m3, kE5m2}) {
    for (int bits = 0; bits < 256; bits++) {
      const uint8_t code = 2, scale = static_cast<uint8_t>(bits);
      float y = 7;
      const lutra_status status =
          Blockwise{kQint8, kFp32, type, 1, {1}}.RunEagerly({&code, &scale, nullptr, &y});
      const double value = ValueOf(type, scale);
      ASSERT_TRUE(std::isfinite(value) ? Succeeds(status)
                                       : IsInvalid(status, std::isnan(value) ? "NaN" : "infinite"));
      ASSERT_EQ(y, std::isfinite(value) ? 2 * value : 7);
    }
  }
}

constexpr lutra_datatype kScaleTypes[] = {kFp32, kFp16, kBf16, kE4m3, kE5m2};

using BlockwiseTest = testing::TestWithParam<lutra_datatype>;

TEST_P(BlockwiseTest, OnAnyAxisWithShortBlocks) {
  const std::vector<lutra_datatype> floats = TestableFloats();
  size_t seed = 0;
  const Shape shapes[] = {{3, 35, 7}, {1},       {5, 67},
                          {0, 3},     {2, 3, 0}, {3, 2, 301},
                          {2, 1056},  {7, 131},  {2, 2, 1, 3, 1, 2, 3, 1}};
  for (const Shape& shape : shapes) {
    for (int32_t axis = -1; axis < static_cast<int32_t>(shape.size()) - 1; axis++) {
      for (const size_t block_size : {size_t{1}, size_t{3}, size_t{32}, size_t{131}, SIZE_MAX}) {
        seed++;
        if (!IsSampled(4)) continue;
        const lutra_datatype real = floats[seed % floats.size()], scale = kScaleTypes[seed / 5 % 5];
        const uint32_t flags =
            IsCode(GetParam()) ? kArithmetics[seed / 2 % 5] : seed % 2 * LUTRA_FLAG_NO_SATURATION;
        ASSERT_TRUE(IsRight({real, GetParam(), scale, block_size, shape, axis, flags}, seed));
        ASSERT_TRUE(IsRight({GetParam(), real, scale, block_size, shape, axis}, seed + 1));
      }
    }
  }
}

TEST_P(BlockwiseTest, OnAPoolWithStreamingStores) {
  SKIP_MOST_IF_EMULATED(5);
  const TargetScope scope(StreamingTarget());
  const Shape shape = {51, 1023};
  EXPECT_TRUE(IsRight({kFp32, GetParam(), kFp16, 33, shape, GetParam() % 2}, 13));
  EXPECT_TRUE(IsRight({GetParam(), kBf16, kFp32, 33, shape, 1 - GetParam() % 2}, 13));
}

INSTANTIATE_TEST_SUITE_P(All, BlockwiseTest, testing::ValuesIn(kScaledTypes),
                         [](const auto& test) { return lutra_datatype_name(test.param); });

// These take kernels of their own, and the last blocks of each row do not.
TEST(Blockwise, ShortBlocksAlongLongRowsOnEveryIsa) {
  size_t seed = 0;
  for (const lutra_isa_id isa : RunnableIsas()) {
    const TargetScope scope(isa);
    for (const lutra_datatype codes : {kQint8, kQuint8, kQint4}) {
      for (const uint32_t flags : {0u, kOnnx, kTfLite}) {
        for (const size_t block_size : {size_t{32}, size_t{96}})
          ASSERT_TRUE(IsRight({kFp32, codes, kFp32, block_size, {2, 1101}, 1, flags}, seed++));
      }
    }
  }
}

TEST(Blockwise, NamesABadScaleAmongMany) {
  std::vector<float> x(100, 1), scales(100, 1);
  std::vector<int8_t> y(100);
  scales[41] = INFINITY;
  EXPECT_TRUE(IsInvalid(Blockwise{kFp32, kQint8, kFp32, 1, {100}}.RunEagerly(
                            {x.data(), scales.data(), nullptr, y.data()}),
                        "scales[41] is infinite"));
}

TEST(Blockwise, Refusals) {
  std::vector<float> x(4, 1), y(4, 7), scales = {1, 1};
  for (const Mode mode : kModes) {
    const auto attempt = [&](const Blockwise& job, const void* given_scales,
                             const void* zero_points = nullptr) {
      return Perform(job, mode, {x.data(), given_scales, zero_points, y.data()});
    };
    const Blockwise quantize = {kFp32, kQint8, kFp32, 3, {4}},
                    dequantize = {kE4m3, kFp32, kFp32, 3, {4}};
    EXPECT_TRUE(
        IsInvalid(attempt({kFp32, kQint8, kFp32, 0, {4}}, scales.data()), "block_size is 0"));
    EXPECT_TRUE(IsInvalid(attempt({kFp32, kQint8, kFp32, 2, {4}, 1}, scales.data()), "axis is 1"));
    EXPECT_TRUE(IsUnsupported(attempt({kFp32, kQint8, kInt32, 2, {4}}, scales.data()),
                              "scale_datatype is int32"));
    EXPECT_TRUE(
        IsUnsupported(attempt({kQint4, kQint8, kFp32, 2, {4}}, scales.data()), "qint4 to qint8"));
    EXPECT_TRUE(IsInvalid(attempt(quantize, nullptr), "scales is NULL"));
    EXPECT_TRUE(IsInvalid(attempt(quantize, y.data()), "overlaps scales"));
    EXPECT_TRUE(IsInvalid(attempt(dequantize, scales.data(), x.data()), "zero_points is given"));
    for (const auto& [bad, words] : {std::pair(NAN, "scales[1] is NaN"),
                                     {-INFINITY, "scales[1] is infinite"},
                                     {1e-40f, "scales[1] is subnormal"}}) {
      const float given[] = {1, bad};
      EXPECT_TRUE(IsInvalid(attempt(quantize, given), words));
      EXPECT_TRUE(IsInvalid(attempt(dequantize, given), words));
    }
    const uint16_t halves[] = {0x8000, 0x3C00};
    EXPECT_TRUE(IsInvalid(attempt({kFp32, kQint8, kFp16, 3, {4}}, halves), "scales[0] is 0"));
  }
  EXPECT_EQ(y, std::vector<float>(4, 7));
}

// ---- GGUF's blocks ----

Bytes Quantize(const Blocks& job, const Elements& x, const RunOptions& options = {}) {
  return Pack(kQuint8,
              ApplyOnEveryIsa(job, {{job.datatype, x}}, kQuint8, job.PackedSize(), options));
}

TEST(Blocks, KnownBytes) {
  std::vector<double> x(32);
  x[0] = 127, x[1] = -0.5, x[16] = -63.5, x[31] = 16;
  const auto bytes = [&](lutra_block_format format) {
    return Quantize({true, format, kFp32, 1, 32}, BitsOf(kFp32, x));
  };
  Bytes q8(34), q4(18, 0x88), mx(17);
  q8[1] = 0x3C, q8[2] = 127, q8[3] = 0xFF, q8[18] = 0xC0, q8[33] = 16;
  q4[0] = 0xF0, q4[1] = 0xCB, q4[2] = 0xC0, q4[17] = 0x78;
  mx[0] = 131, mx[1] = 0xE7, mx[16] = 0x20;
  EXPECT_EQ(bytes(lutra_block_format_q8_0), q8);
  EXPECT_EQ(bytes(lutra_block_format_q4_0), q4);
  EXPECT_EQ(bytes(lutra_block_format_mxfp4), mx);
  EXPECT_STREQ(lutra_block_format_name(lutra_block_format_mxfp4), "mxfp4");
  EXPECT_EQ(lutra_block_format_size(lutra_block_format_q4_0), 18u);
  EXPECT_EQ(lutra_block_format_elements(lutra_block_format_q6_k), 256u);
  EXPECT_EQ(lutra_block_format_size(static_cast<lutra_block_format>(11)), 0u);
}

// Each block is of one kind, and has magnitudes of any exponent.
Elements AwkwardBlocks(lutra_datatype type, size_t count, Random& random) {
  Elements x;
  while (x.size() < count) {
    const int kind = random.Between(0, 7),
              exponent = random.Between(0, 2) ? random.Between(-12, 6) : random.Between(-150, 128);
    for (size_t i = 0; i < 32; i++) {
      const double sign = random.Between(0, 1) ? 1 : -1;
      double value = sign * random.Scale(-5, -1);
      if (kind == 0) value = sign * 0;
      // Ties, and extremes on both sides.
      if (kind == 1) value = random.Between(-16, 16) / 16.0;
      if (kind == 2) value = i == 5 ? 127 : random.Between(-254, 254) / 2.0;
      if (kind == 3 && i == 9) value = sign * (1 - random.Between(1, 100) * 0x1p-24);
      if (kind == 4) value = std::fabs(value) * (exponent % 2 ? 1 : -1);
      x.push_back(kind == 5 ? random.Element(type) : BitsOf(type, std::ldexp(value, exponent)));
    }
  }
  x.resize(count);
  return x;
}

using BlocksTest = testing::TestWithParam<lutra_block_format>;

std::vector<Blocks> Shapes(bool quantizes, lutra_block_format format, lutra_datatype type) {
  const size_t block = BlockElements(format);
  std::vector<Blocks> jobs = {{quantizes, format, type, 0, 2 * block},
                              {quantizes, format, type, 3, 0},
                              {quantizes, format, type, 3, 3 * block, 4 * block},
                              {quantizes, format, type, 5, block, block + 5},
                              {quantizes, format, type, Draws(70, 35), 1312 / block * block}};
  for (const size_t blocks : Sampled(Range(1, 1088 / block), 7))
    jobs.push_back({quantizes, format, type, 1, block * blocks});
  return jobs;
}

TEST_P(BlocksTest, Quantizes) {
  Random random(1);
  size_t turn = 0;
  for (const lutra_datatype type : kRowFloats) {
    for (const Blocks& job : Shapes(true, GetParam(), type)) {
      const Elements x = AwkwardBlocks(type, job.Span(), random);
      const Bytes packed = Quantize(job, x, NthOptions(turn++));
      if (IsInBochs() && GetParam() != lutra_block_format_mxfp4) {
        ReportOmission("LEFT OUT", std::string("the ISAs are only compared, since ") + kBochsFault);
        continue;
      }
      ASSERT_EQ(job.FindFault(Pack(type, x).data(), packed.data()), "")
          << job.rows << " x " << job.channels;
    }
  }
}

using ReadableBlocksTest = BlocksTest;

TEST_P(ReadableBlocksTest, DequantizesAnyBytes) {
  Random random(1);
  size_t turn = 0;
  for (const lutra_datatype type : TestableFloats()) {
    for (const Blocks& job : Shapes(false, GetParam(), type)) {
      const Elements packed = random.Elements(kQuint8, job.PackedSize());
      const Elements y =
          ApplyOnEveryIsa(job, {{kQuint8, packed}}, type, job.Span(), NthOptions(turn++));
      ASSERT_EQ(job.FindFault(Pack(type, y).data(), Pack(kQuint8, packed).data()), "")
          << job.rows << " x " << job.channels;
      if (job.stride != job.channels) {
        EXPECT_EQ(y[job.channels] & 0xFFFF, 0xA5A5u);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, BlocksTest, testing::ValuesIn(kBlockFormats),
                         [](const auto& test) { return lutra_block_format_name(test.param); });

INSTANTIATE_TEST_SUITE_P(All, ReadableBlocksTest, testing::ValuesIn(kReadableFormats),
                         [](const auto& test) { return lutra_block_format_name(test.param); });

TEST(Blocks, WritesOnlyThreeFormats) {
  std::vector<float> x(256), y(256);
  for (const lutra_block_format format : kReadableFormats) {
    const lutra_status status =
        Blocks{true, format, kFp32, 1, 256}.RunEagerly({x.data(), y.data()});
    EXPECT_TRUE(format <= lutra_block_format_mxfp4
                    ? Succeeds(status)
                    : IsUnsupported(status, lutra_block_format_name(format)));
  }
  EXPECT_TRUE(IsInvalid(
      Blocks{false, lutra_block_format_q4_k, kFp32, 1, 64}.RunEagerly({x.data(), y.data()}),
      "multiple of 256 for q4_k"));
}

TEST(Blocks, Refusals) {
  std::vector<float> x(64), y(64, 7);
  for (const Mode mode : kModes) {
    for (const bool quantizes : {true, false}) {
      const lutra_block_format format = lutra_block_format_q8_0;
      const auto attempt = [&](const Blocks& job, const void* input) {
        return Perform(job, mode, {input, y.data()});
      };
      EXPECT_TRUE(IsInvalid(attempt({quantizes, format, kFp32, 1, 48}, x.data()),
                            "channels is 48; it must be a multiple of 32"));
      EXPECT_TRUE(
          IsInvalid(attempt({quantizes, format, kFp32, 2, 32, 31}, x.data()), "stride is 31"));
      EXPECT_TRUE(
          IsInvalid(attempt({quantizes, format, kFp32, SIZE_MAX / 8, 32}, x.data()), "overflows"));
      EXPECT_TRUE(
          IsInvalid(attempt({quantizes, static_cast<lutra_block_format>(11), kFp32}, x.data()),
                    "format is 11"));
      EXPECT_TRUE(
          IsUnsupported(attempt({quantizes, format, kQint8}, x.data()), "datatype is qint8"));
      EXPECT_TRUE(IsInvalid(attempt({quantizes, format, kFp32, 1, 32, 32, 1}, x.data()), "flags"));
      EXPECT_TRUE(IsInvalid(attempt({quantizes, format, kFp32, 1, 32}, nullptr), "is NULL"));
      EXPECT_TRUE(IsInvalid(attempt({quantizes, format, kFp32, 1, 32}, y.data()), "overlaps"));
    }
  }
  EXPECT_EQ(y, std::vector<float>(64, 7));
}

// ---- Dynamic quantization ----

// Most rows are finite, and some are zeros, tiny, huge or on one side of zero.
Elements AwkwardRows(const QuantizeRows& job, Random& random) {
  Elements x(job.Span(job.input_stride), BitsOf(job.input, NAN));
  for (size_t row = 0; row < job.rows && job.channels != 0; row++) {
    const double radii[] = {3, 3, 3, 0, 1e-4, 1e-40, job.input == kFp16 ? 6e4 : 3.3e38};
    const double radius = radii[random.Between(0, 6)],
                 center = radius == 3 ? 2 * random.Between(-2, 2) : 0;
    const Elements own = Uniform(job.input, job.channels, center, radius, random.Next());
    Bits* start = std::copy_backward(own.begin(), own.end(),
                                     x.data() + row * job.input_stride + job.channels);
    if (random.Between(0, 4) == 0)
      start[random.Next() % job.channels] = BitsOf(job.input, row % 2 ? NAN : -HUGE_VAL);
  }
  return x;
}

TEST(QuantizeRows, ChoosesAndConvertsEachRow) {
  Random random(1);
  size_t turn = 0;
  const std::pair<lutra_scheme, uint32_t> methods[] = {{lutra_scheme_asymmetric, 0},
                                                       {lutra_scheme_symmetric, 0},
                                                       {lutra_scheme_symmetric_full_range, 0},
                                                       {lutra_scheme_asymmetric, kOnnx},
                                                       {lutra_scheme_asymmetric, kExecuTorch}};
  const size_t shapes[][2] = {{9, 301}, {0, 5},    {3, 0},     {1, 200}, {5, 3},
                              {4, 127}, {17, 128}, {3, 33001}, {91, 768}};
  for (const auto& [rows, channels] : shapes) {
    for (const lutra_datatype input : kRowFloats) {
      for (const auto& [scheme, flags] : methods) {
        if (!IsSampled(rows * channels > 3000 ? 15 : 2)) continue;
        QuantizeRows job = {input,
                            ++turn % 2 ? kQint8 : kQuint8,
                            scheme,
                            flags,
                            rows,
                            channels,
                            channels + turn % 3,
                            channels + turn % 4};
        if (turn % 7 == 0) job.quant_min = 3, job.quant_max = 90;
        if (random.Between(0, 2) == 0) job.flags |= LUTRA_FLAG_PAD_FOR_XNNPACK;
        const Elements x = AwkwardRows(job, random);
        for (const lutra_isa_id isa : RunnableIsas()) {
          const TargetScope scope(isa);
          GuardedRun run(NthOptions(turn));
          uint8_t *given = run.Place(input, x), *y = run.Allocate(job.Span(job.output_stride));
          uint8_t *quantization = run.Allocate(8 * job.Records()),
                  *sums = turn % 5 == 0 ? nullptr : run.Allocate(4 * job.Records());
          ASSERT_TRUE(Succeeds(run.Run(job, {given, y, quantization, sums})));
          ASSERT_EQ(job.FindFault(given, y, quantization, sums), "")
              << "case " << turn << " on ISA " << isa;
        }
      }
    }
  }
}

TEST(QuantizeRows, Refusals) {
  std::vector<float> x(4), y(8, 7);
  for (const Mode mode : kModes) {
    const auto attempt = [&](const QuantizeRows& job, void* quantization, void* sums = nullptr) {
      return Perform(job, mode, {x.data(), y.data(), quantization, sums});
    };
    const QuantizeRows job = {kFp32, kQint8, lutra_scheme_asymmetric, 0, 2, 2};
    EXPECT_TRUE(IsUnsupported(attempt({kFp32, kQint4}, &y[2]), "output_datatype is qint4"));
    EXPECT_TRUE(IsUnsupported(attempt({kFp32, kQint8, lutra_scheme_symmetric, kOnnx}, &y[2]),
                              "asymmetric"));
    EXPECT_TRUE(IsInvalid(attempt({kFp32, kQint8, lutra_scheme_asymmetric, 0, 2, 2, 2, 1}, &y[2]),
                          "output_stride is 1"));
    EXPECT_TRUE(IsInvalid(attempt(job, nullptr), "quantization is NULL"));
    EXPECT_TRUE(IsInvalid(attempt(job, y.data()), "overlaps output"));
    EXPECT_TRUE(IsInvalid(attempt(job, &y[2], &y[5]), "overlaps quantization"));
    QuantizeRows padded = {kFp32, kQint8, lutra_scheme_asymmetric, LUTRA_FLAG_PAD_FOR_XNNPACK,
                           1,     2};
    float records[48];
    EXPECT_TRUE(IsInvalid(attempt(padded, records, records + 31), "overlaps quantization"));
    padded.rows = SIZE_MAX;
    padded.channels = padded.input_stride = padded.output_stride = 0;
    EXPECT_TRUE(IsInvalid(attempt(padded, records), "overflows"));
  }
  EXPECT_EQ(y, std::vector<float>(8, 7));
}

}  // namespace
}  // namespace lutra::test
