#include <array>
#include <cfloat>
#include <cmath>

#include "test/support/guarded_run.h"
#include "test/support/softmax_reference.h"

namespace lutra::test {
namespace {

constexpr uint32_t kLog = LUTRA_FLAG_LOG, kCausal = LUTRA_FLAG_CAUSAL,
                   kZero = LUTRA_FLAG_MASKED_ROWS_ZERO;
constexpr lutra_datatype kMaskTypes[] = {lutra_datatype_invalid, lutra_datatype_bool, kFp32, kFp16,
                                         kBf16};

Elements Apply(const Softmax& softmax, const Elements& x, const Elements& mask = {},
               const RunOptions& options = {}) {
  return ApplyOnEveryIsa(softmax, {{softmax.input, x}, {softmax.MaskStorage(), mask}},
                         softmax.output, x.size(), options);
}

std::string Fault(const Softmax& softmax, const Elements& x, const Elements& mask = {},
                  const RunOptions& options = {}) {
  return FindFault(softmax, x, mask, Apply(softmax, x, mask, options));
}

Elements Fp32(const std::vector<double>& values) { return BitsOf(kFp32, values); }

// A quarter of it hides its element.
Elements MaskFor(const Softmax& softmax) {
  Elements mask = Uniform(softmax.MaskStorage(), softmax.MaskSpan(),
                          IsFloat(softmax.mask) ? 0 : 128, IsFloat(softmax.mask) ? 3 : 127, 7);
  Random random(3);
  for (Bits& element : mask) {
    if (random.Between(0, 3) == 0)
      element = IsFloat(softmax.mask) ? BitsOf(softmax.mask, -HUGE_VAL) : 0;
  }
  return mask;
}

Softmax OfCodes(lutra_datatype input, lutra_datatype output, const Shape& shape, float input_scale,
                uint32_t flags = 0) {
  Softmax softmax = {input, output, shape, flags};
  softmax.input_quantization = {LowestCode(input) + 100, input_scale, 0, 0};
  softmax.output_quantization = {LowestCode(output) + (flags & kLog ? 255 : 0),
                                 flags & kLog ? 0.0625f : 0x1p-8f, 0, 0};
  return softmax;
}

Softmax OfType(lutra_datatype type, const Shape& shape, uint32_t flags) {
  return IsCode(type) ? OfCodes(type, type, shape, 0.06f, flags)
                      : Softmax{type, type, shape, flags, 0.3f};
}

Elements InputFor(const Softmax& softmax, uint64_t seed = 1) {
  const bool has_codes = IsCode(softmax.input);
  return Uniform(softmax.input, Count(softmax.shape),
                 has_codes ? LowestCode(softmax.input) + 128 : 0, has_codes ? 128 : 12, seed);
}

// Every remainder of each ISA's vectors and unrolled loops, and both sides of the lengths at which
// a row is split or no longer fits on the stack.
std::vector<size_t> Lengths() {
  std::vector<size_t> lengths = {96,  97,  127, 128, 129, 197, 255,  256,  257,
                                 383, 384, 385, 511, 880, 897, 1025, 4096, 4097};
  for (size_t length = 1; length <= 67; length++) lengths.push_back(length);
  return lengths;
}

// ---- Known results ----

TEST(Softmax, IgnoresALongRunOfMinusInfinity) {
  std::vector<double> x(300, -HUGE_VAL);
  x.insert(x.end(), {0, 1});
  const Elements y = Apply({kFp32, kFp32, {302}}, Fp32(x));
  EXPECT_EQ(Slice(y, 0, 300), Elements(300, 0));
  EXPECT_FLOAT_EQ(ValueOf(kFp32, y[300]), 0.26894142f);
  EXPECT_FLOAT_EQ(ValueOf(kFp32, y[301]), 0.73105858f);
}

TEST(Softmax, LogKeepsItsPrecisionAtLargeLogits) {
  for (const Bits y : Apply({kFp32, kFp32, {3}, kLog}, Fp32({3e8, 3e8, 3e8})))
    EXPECT_FLOAT_EQ(ValueOf(kFp32, y), -1.0986123f);
}

TEST(Softmax, SumsBf16InFp32) {
  EXPECT_EQ(Apply({kBf16, kBf16, {1024}}, Elements(1024, 0)),
            Elements(1024, BitsOf(kBf16, 0x1p-10)));
}

TEST(Softmax, SaturatesACertainCode) {
  EXPECT_EQ(Apply(OfCodes(kQint8, kQint8, {3}, 0.25f), BitsOf(kQint8, {120, -100, -100})),
            BitsOf(kQint8, {127, -128, -128}));
}

TEST(Softmax, OfQint16IsThatOfItsRealValues) {
  size_t turn = 0;
  for (const Shape& shape : {Shape{5, 3}, {7, 5}, {2, 40, 37}, {3, 500}, {2, 4101}}) {
    for (const uint32_t flags : {0u, kLog, kCausal | kZero}) {
      const RunOptions options = NthOptions(turn++);
      Softmax softmax = {kQint16, kQint16,
                         shape,   flags,
                         0.7f,    flags & kCausal ? -1 : -1 - static_cast<int32_t>(turn % 2)};
      softmax.input_quantization = {-300, 0.0003f, 0, 0};
      softmax.output_quantization = {flags & kLog ? 32767 : -32768,
                                     flags & kLog ? 0x1p-11f : 0x1p-16f, 0, 0};
      if (turn % 4 == 0) softmax.mask = lutra_datatype_bool, softmax.mask_shape = {shape.back()};
      const Elements x = Uniform(kQint16, Count(shape), 0, 32767, turn);
      const Elements mask = turn % 4 == 0 ? MaskFor(softmax) : Elements{},
                     y = Apply(softmax, x, mask, options);
      ASSERT_EQ(FindFault(softmax, x, mask, y), "") << turn;
      Softmax of_floats = softmax;
      of_floats.input = of_floats.output = kFp32;
      const Elements reals = test::Apply(
          Unary{lutra_unary_convert, kQint16, kFp32, {}, softmax.input_quantization}, x);
      ASSERT_EQ(y,
                test::Apply(
                    Unary{lutra_unary_convert, kFp32, kQint16, {}, {}, softmax.output_quantization},
                    Apply(of_floats, reals, mask)));
    }
  }
}

TEST(Softmax, SpoilsOnlyTheRowsWithNaNOrInfinity) {
  for (const uint32_t flags : {0u, kLog, kZero, kLog | kZero}) {
    for (const size_t length : {3, 41, 4100}) {
      const Softmax softmax = {kFp32, kBf16, {2, length}, flags};
      for (const double others : {1.0, -300.0, -HUGE_VAL}) {
        for (const Bits odd : {0x7FC00000u, 0xFFFFFFFFu, 0x7F800001u, 0x7F800000u, 0xFF800000u}) {
          if (length > 41 && !IsSampled(5)) continue;
          Elements x = InputFor(softmax);
          std::fill_n(x.begin(), length, BitsOf(kFp32, others));
          x[length - 2] = odd;
          ASSERT_EQ(Fault(softmax, x), "") << flags << " " << others << " " << odd;
        }
      }
    }
  }
}

TEST(Softmax, IgnoresWhatABoolMaskHides) {
  const Softmax softmax = {kFp32, kFp32, {4}, 0, 1, -1, lutra_datatype_bool, {4}};
  EXPECT_EQ(Apply(softmax, Fp32({0, 0, NAN, HUGE_VAL}), {1, 1, 0, 0}), Fp32({0.5, 0.5, 0, 0}));
}

// Short and long rows, inside and outside the usual window, on either axis, with a mask that is
// dense or transposed. The largest number overflows once it is scaled.
TEST(Softmax, HiddenElementsChangeNoBit) {
  Random random(11);
  for (size_t n = 0; n < 108; n++) {
    const lutra_datatype type = kRowFloats[n % 3];
    const size_t length = n % 27 < 3 ? 4096 + random.Between(1, 40) : random.Between(1, 140);
    const int32_t axis = static_cast<int32_t>(random.Between(0, 1));
    const Shape shape = axis == 0 ? Shape{length, 3} : Shape{3, length};
    const uint32_t flags = (random.Between(0, 1) ? kLog : 0) | (random.Between(0, 1) ? kZero : 0) |
                           (axis == 1 && random.Between(0, 3) == 0 ? kCausal : 0);
    const float scale = std::array{1.0f, -3.0f, 90.0f, 0.0f}[random.Between(0, 3)];
    const bool is_transposed = random.Between(0, 1);
    Softmax softmax = {type, kRowFloats[n / 3 % 3], shape, flags, scale,
                       axis, lutra_datatype_bool,   shape};
    if (is_transposed) softmax.mask_strides = {1, shape[0]};
    const Elements plain = InputFor(softmax, n), mask = MaskFor(softmax);
    const Bits infinity = BitsOf(type, HUGE_VAL), sign = BitsOf(type, -0.0);
    Elements x = plain;
    for (size_t i = 0; i < x.size(); i++) {
      if (mask[is_transposed ? i / shape[1] + i % shape[1] * shape[0] : i] != 0) continue;
      x[i] = std::array{infinity - 1, infinity, infinity + 1, sign - 1}[random.Between(0, 3)];
      if (random.Between(0, 1)) x[i] |= sign;
    }
    const Elements y = Apply(softmax, x, mask, NthOptions(n));
    ASSERT_EQ(FindFault(softmax, x, mask, y), "") << n;
    ASSERT_EQ(y, Apply(softmax, plain, mask)) << n;
  }
}

TEST(Softmax, NeverExceedsOne) {
  const Elements x = Uniform(kFp32, 2000, 0, 300);
  for (const Bits y : Apply({kFp32, kFp32, {2000, 1}}, x)) ASSERT_LE(ValueOf(kFp32, y), 1);
  EXPECT_EQ(Apply({kFp32, kFp32, {2000, 1}, kLog}, x), Elements(2000, 0));
}

// ---- Bounds ----

TEST(Softmax, IsWithinItsBoundAtEveryLength) {
  size_t n = 0;
  for (const size_t length : Lengths()) {
    for (const lutra_datatype type : {kFp32, kFp16, kBf16, kQint8, kQuint8}) {
      for (const uint32_t flags : {0u, kLog}) {
        Softmax softmax = OfType(type,
                                 {length <= 33   ? 18u
                                  : length < 500 ? 3u
                                                 : 1u,
                                  length},
                                 flags);
        if (length % 2 == 0) softmax.scale = 1;
        ASSERT_EQ(Fault(softmax, InputFor(softmax, n), {}, NthOptions(n / 2)), "")
            << type << " " << flags;
        n++;
      }
    }
  }
}

TEST(Softmax, IsWithinItsBoundAtEveryMagnitude) {
  for (const double center :
       {0.0, -19.0, -23.0, 44.0, 50.0, 88.0, -104.0, 200.0, 255.0, -257.0, 1e4, -1e7, 1e38}) {
    for (const double radius : {1e-3, 2.0, 55.0, 1e38}) {
      for (const uint32_t flags : {0u, kLog}) {
        const Softmax softmax = {kFp32, kFp32, {Draws(30, 15), 100}, flags};
        ASSERT_EQ(Fault(softmax, Uniform(kFp32, Count(softmax.shape), center, radius)), "")
            << center << " " << radius << " " << flags;
      }
    }
  }
  EXPECT_EQ(Fault({kFp32, kFp32, {3}}, Fp32({FLT_MAX, -FLT_MAX, FLT_MAX})), "");
  EXPECT_EQ(Fault({kFp32, kFp32, {3}, kLog}, Fp32({FLT_MAX, -FLT_MAX, 0})), "");
}

// With equal addends, their errors do not cancel.
TEST(Softmax, IsWithinItsBoundWhereOneLogitStandsOut) {
  for (const size_t length : {2, 100, 20000}) {
    for (const Bits top : Uniform(kFp32, Draws(length > 100 ? 8 : 300, 30), 10, 60)) {
      Elements x(length, BitsOf(kFp32, ValueOf(kFp32, top) - std::log(length) - 0.5));
      x[1] = top;
      for (const uint32_t flags : {0u, kLog})
        ASSERT_EQ(Fault({kFp32, kFp32, {length}, flags}, x), "");
    }
  }
}

TEST(Softmax, TakesEveryMixOfDatatypes) {
  size_t n = 0;
  for (const lutra_datatype input : kRowFloats) {
    for (const lutra_datatype mask : kMaskTypes) {
      for (const uint32_t flags : {kZero, kLog}) {
        for (const size_t length : {3, 125}) {
          for (const lutra_datatype output : kRowFloats) {
            const Softmax softmax = {input, output, {3, length}, flags, -0.7f, -1, mask, {length}};
            ASSERT_EQ(Fault(softmax, InputFor(softmax), MaskFor(softmax), NthOptions(n++)), "")
                << input << " " << mask << " " << output << " " << flags;
          }
        }
      }
    }
  }
}

TEST(Softmax, BroadcastsAMaskOnAnyAxis) {
  const std::pair<Shape, Shape> layouts[] = {{{}, {}},
                                             {{37}, {}},
                                             {{5, 1}, {}},
                                             {{5, 37}, {}},
                                             {{2, 1, 1, 37}, {}},
                                             {{3, 1, 1}, {}},
                                             {{2, 3, 5, 37}, {}},
                                             {{5, 37}, {50, 1}},
                                             {{5, 37}, {1, 5}},
                                             {{3, 5, 37}, {0, 80, 2}},
                                             {{2, 1, 5, 37}, {7, 99, 1, 0}}};
  size_t n = 0;
  for (const auto& [shape, strides] : layouts) {
    for (int32_t axis = 0; axis < 4; axis++) {
      const Softmax softmax = {kFp32,
                               kFp32,
                               {2, 3, 5, 37},
                               axis == 3 && n % 3 == 0 ? kCausal : 0,
                               0.5f,
                               axis,
                               kMaskTypes[1 + n % 5 % 4],
                               shape,
                               strides};
      ASSERT_EQ(Fault(softmax, InputFor(softmax), MaskFor(softmax), NthOptions(n++)), "")
          << testing::PrintToString(shape) << " " << axis;
    }
  }
}

TEST(Softmax, CausalRowsKeepTheirPast) {
  size_t n = 0;
  for (const Shape& shape :
       std::vector<Shape>{{9}, {2, 1, 9}, {2, 33, 33}, {3, 5, 70}, {2, 12, 5}, {3, 4098}}) {
    for (const lutra_datatype type : {kFp32, kFp16, kQint8}) {
      for (const uint32_t flags : {kCausal, kCausal | kZero, kCausal | kLog}) {
        const Softmax softmax = OfType(type, shape, flags);
        Elements x = InputFor(softmax);
        // The first row does not use its last column.
        if (IsFloat(type) && shape.size() > 1 && shape[shape.size() - 2] > 1)
          x[shape.back() - 1] = BitsOf(type, NAN);
        if (x.size() > 5000 && !IsSampled(3)) continue;
        ASSERT_EQ(Fault(softmax, x, {}, NthOptions(n++)), "") << type << " " << flags;
      }
    }
  }
}

TEST(Softmax, CodesAreWithinTheirBoundAtAnyScales) {
  Random random(5);
  for (size_t n = 0; n < Draws(1500, 25); n++) {
    const size_t length = random.Between(1, n % 3 == 0 ? 600 : 20);
    Softmax softmax = OfCodes(n & 1 ? kQint8 : kQuint8, n & 2 ? kQint8 : kQuint8, {3, length}, 1,
                              n % 5 == 0 ? kLog : 0);
    const bool is_wild = n % 7 == 0;
    softmax.scale = n % 11 == 0 ? 0 : random.Scale(-1, 0) * (n & 4 ? 1.0f : -1.0f);
    softmax.input_quantization =
        random.Quantization(softmax.input, is_wild ? -126 : -9, is_wild ? 127 : 3);
    softmax.output_quantization =
        random.Quantization(softmax.output, is_wild ? -126 : -19, is_wild ? 127 : -5);
    ASSERT_EQ(Fault(softmax, InputFor(softmax, n), {}, NthOptions(n / 8)), "") << n;
  }
}

// Thousands of terms whose roundings all err in one direction. The two rows have 32,768 and 32,769
// elements, which are summed by different methods.
TEST(Softmax, LongRowsOfCodesAreWithinTheirBound) {
  for (const int gap : Sampled<int>({110, 150, 170, 200, 208, 209, 255}, 7)) {
    const Softmax softmax = OfCodes(kQuint8, kQuint8, {2, 32769}, 0.1f, kCausal);
    Elements x(Count(softmax.shape), 255 - gap);
    x[5] = x[40000] = 255;
    ASSERT_EQ(Fault(softmax, x), "") << gap;
  }
}

// ---- The same bits ----

TEST(Softmax, SixteenBitResultsAreThoseOfFp32Rounded) {
  for (const lutra_datatype type : {kFp16, kBf16}) {
    for (const uint32_t flags : {0u, kLog}) {
      const Elements x = Uniform(type, 75 * Draws(200, 100), 0, 9);
      const Shape shape = {x.size() / 75, 75};
      const Elements wide = Apply({kFp32, kFp32, shape, flags, 0.9f}, Converted(type, kFp32, x));
      EXPECT_TRUE(SameElements(type, Apply({type, type, shape, flags, 0.9f}, x),
                               Converted(kFp32, type, wide)));
    }
  }
}

// Some rows are moved out of the usual range of logits.
Elements MixedRows(const Softmax& softmax) {
  Elements x = InputFor(softmax);
  for (size_t i = 0; i < x.size() && IsFloat(softmax.input); i++) {
    const double shifts[] = {0, 0, 300, 0, -2000, 0, 0};
    x[i] =
        BitsOf(softmax.input, ValueOf(softmax.input, x[i]) + shifts[i / softmax.shape.back() % 7]);
  }
  return x;
}

TEST(Softmax, ARowHasTheSameBitsInAnyBatchAndAlongAnyAxis) {
  size_t n = 0;
  for (const size_t length : {2, 8, 10, 21, 128, 197, 1000, 4200}) {
    for (const lutra_datatype type : {kFp32, kBf16, kQint8}) {
      for (const uint32_t flags : {0u, kLog}) {
        if (!IsSampled(6)) continue;
        const size_t rows = length < 100 ? 300 : length < 1000 ? 21 : 5;
        Softmax softmax = OfType(type, {rows, length}, flags);
        const Elements x = MixedRows(softmax), y = Apply(softmax, x, {}, NthOptions(n++));
        softmax.shape = {length};
        for (size_t row = 0; row < rows; row += rows / 20 + 1)
          ASSERT_EQ(Apply(softmax, Slice(x, row * length, length)), Slice(y, row * length, length))
              << length << " " << row;
        const auto transposed = [&](const Elements& matrix) {
          Elements result(matrix.size());
          for (size_t i = 0; i < matrix.size(); i++)
            result[i % length * rows + i / length] = matrix[i];
          return result;
        };
        softmax.shape = {length, rows};
        softmax.axis = 0;
        ASSERT_EQ(Apply(softmax, transposed(x), {}, NthOptions(n++)), transposed(y))
            << length << " " << type;
      }
    }
  }
}

// Where many rows are out of the usual range, they are weighed again together.
TEST(Softmax, RowsOfLargeLogitsHaveTheBitsThatTheyHaveAlone) {
  const float shifts[] = {100, -100, 0, 47, -21, 300, -100, -1e6f, 100, -INFINITY, 255, NAN, 90};
  size_t n = 0;
  for (const size_t length : {1, 4, 17, 40, 300}) {
    for (const lutra_datatype type : {kFp32, kFp16}) {
      for (const uint32_t flags : {0u, kLog, uint32_t{LUTRA_FLAG_CAUSAL}}) {
        if (!IsSampled(4)) continue;
        const bool is_causal = flags == LUTRA_FLAG_CAUSAL;
        const size_t rows = is_causal ? length : length < 100 ? 150 : 20;
        Softmax softmax = OfType(type, {rows, length}, flags);
        Elements x = Uniform(type, rows * length, 0, 8, n);
        for (size_t i = 0; i < x.size(); i++)
          x[i] = BitsOf(type, ValueOf(type, x[i]) + shifts[i / length % std::size(shifts)]);
        const Elements y = Apply(softmax, x, {}, NthOptions(n++));
        for (size_t row = 0; row < rows; row++) {
          const size_t kept = is_causal ? row + 1 : length;
          softmax.shape = {1, kept};
          ASSERT_EQ(Apply(softmax, Slice(x, row * length, kept)), Slice(y, row * length, kept))
              << length << " " << row << " " << flags;
        }
      }
    }
  }
}

TEST(Softmax, DecodingGivesWhatPrefillGave) {
  for (const lutra_datatype type : {kFp32, kFp16, kBf16, kQuint8}) {
    for (const uint32_t flags : {0u, kLog}) {
      for (const Shape& shape : {Shape{70, 70}, {9, 388}, {5, 4099}}) {
        if (!IsSampled(4)) continue;
        const Softmax prefill = OfType(type, shape, flags | kCausal);
        const Elements x = MixedRows(prefill), y = Apply(prefill, x);
        for (size_t row = 0; row < shape[0]; row++) {
          const size_t kept = row + 1 + shape[1] - shape[0], first = row * shape[1];
          ASSERT_EQ(Apply(OfType(type, {1, kept}, flags), Slice(x, first, kept)),
                    Slice(y, first, kept))
              << type << " " << kept;
        }
      }
    }
  }
}

TEST(Softmax, EveryWayToHideColumnsGivesTheSameBits) {
  for (const uint32_t flags : {0u, kLog}) {
    const size_t n = 45;
    const Softmax causal = {kFp32, kFp32, {n, n}, flags | kCausal, 0.3f};
    const Elements x = MixedRows(causal), y = Apply(causal, x);
    Elements bools(n * n), floats(n * n), padded = x;
    for (size_t i = 0; i < n * n; i++) {
      bools[i] = i % n <= i / n;
      floats[i] = BitsOf(kFp32, bools[i] ? 0 : -HUGE_VAL);
      if (!bools[i]) padded[i] = floats[i];
    }
    EXPECT_EQ(Apply({kFp32, kFp32, {n, n}, flags, 0.3f, 1, lutra_datatype_bool, {n, n}}, x, bools),
              y);
    EXPECT_EQ(Apply({kFp32, kFp32, {n, n}, flags, 0.3f, 1, kFp32, {n, n}}, x, floats), y);
    EXPECT_EQ(Apply({kFp32, kFp32, {n, n}, flags, 0.3f}, padded), y);
    padded = Slice(x, (n - 1) * n, n);
    padded.resize(9000, floats[1]);
    EXPECT_EQ(Slice(Apply({kFp32, kFp32, {9000}, flags, 0.3f}, padded), 0, n),
              Slice(y, (n - 1) * n, n));
  }
}

TEST(Softmax, OneLongRowUsesThePoolAndKeepsItsBits) {
  for (const lutra_datatype type : {kFp32, kQint8, kFp16}) {
    for (const uint32_t flags : {0u, kLog}) {
      if (!IsSampled(4)) continue;
      Softmax softmax = OfType(type, {70001}, flags);
      if (type == kFp16) softmax.scale = 9;
      const Elements x = InputFor(softmax), y = Apply(softmax, x);
      ASSERT_EQ(FindFault(softmax, x, {}, y), "");
      const CountingPool counting;
      for (pthreadpool_t pool : {counting.Get(), Pool(), FakePool(3), FakePool(64)})
        ASSERT_EQ(Apply(softmax, x, {}, {Mode::kLifecycle, pool, pool == Pool()}), y);
      EXPECT_EQ(counting.MostTasks(), 4);
    }
  }
}

TEST(Softmax, ManyRowsHaveTheSameBitsOnAnyPool) {
  for (const int32_t axis : {1, 2}) {
    const Softmax softmax = {kFp32, kFp32, {5, 61, 90}, axis == 2 ? kCausal : 0,
                             0.3f,  axis,  kFp16,       {5, 1, 90}};
    const Elements x = MixedRows(softmax), mask = MaskFor(softmax), y = Apply(softmax, x, mask);
    for (pthreadpool_t pool : {Pool(), FakePool(3)})
      EXPECT_TRUE(SameElements(kFp32, Apply(softmax, x, mask, {Mode::kLifecycle, pool}), y));
  }
}

// ---- The calls ----

TEST(Softmax, NeedsAFewRowsOfWorkspaceAtMost) {
  EXPECT_EQ(WorkspaceSize(Softmax{kFp32, kFp32, {1000, 896}}, FakePool(8)), 0);
  EXPECT_EQ(WorkspaceSize(OfCodes(kQint8, kQint8, {1000, 384}, 1), FakePool(8)), 0);
  EXPECT_LE(WorkspaceSize(Softmax{kFp16, kFp16, {1000, 50000}}, FakePool(8)), 8 * 50000 * 4.1);
  EXPECT_LE(WorkspaceSize(Softmax{kFp32, kFp32, {50000, 1000}, 0, 1, 0}), 9.1 * 50000 * 4);
}

TEST(Softmax, TakesEmptyTensors) {
  for (const Shape& shape : std::vector<Shape>{{0}, {0, 5}, {5, 0}}) {
    for (const Mode mode : kModes) {
      const Softmax softmax = {kFp32, kFp32, shape, kCausal, 1, -1, kFp32, shape};
      EXPECT_TRUE(Succeeds(Perform(softmax, mode, Addresses(3))));
    }
  }
}

TEST(Softmax, RefusesBadArguments) {
  for (const Mode mode : kModes) {
    float x[24] = {}, y[24] = {};
    const auto run = [&](const Softmax& softmax, const void* input, const void* mask,
                         void* output) {
      return Perform(softmax, mode, {input, mask, output});
    };
    const auto plainly = [&](const Softmax& softmax) { return run(softmax, x, nullptr, y); };
    EXPECT_TRUE(IsUnsupported(plainly({kInt32, kFp32, {4}}), "input_datatype"));
    EXPECT_TRUE(IsUnsupported(plainly({kFp32, kQint8, {4}}), "output_datatype"));
    EXPECT_TRUE(IsUnsupported(plainly({kQint8, kFp32, {4}}), "output_datatype"));
    EXPECT_TRUE(IsUnsupported(plainly({kFp32, kFp32, {4}, 0, 1, 0, kInt32}), "mask_datatype"));
    EXPECT_TRUE(IsUnsupported(plainly({kQint8, kQint8, {4}, 0, 1, 0, kFp32}), "takes no mask"));
    EXPECT_TRUE(IsInvalid(plainly({kQint8, kQint8, {4}}), "input_quantization"));
    EXPECT_TRUE(IsInvalid(plainly({kFp32, kFp32, {4}, 0, NAN}), "scale is"));
    EXPECT_TRUE(IsInvalid(plainly({kFp32, kFp32, {4}, LUTRA_FLAG_INTERLEAVED}), "flags is"));
    EXPECT_TRUE(IsInvalid(plainly({kFp32, kFp32, {4}, 0, 1, 1}), "axis"));
    EXPECT_TRUE(IsInvalid(plainly({kFp32, kFp32, {4, 4}, kCausal, 1, 0}), "must be the last"));
    EXPECT_TRUE(IsInvalid(plainly({kFp32, kFp32, {SIZE_MAX / 2, 4}}), "overflows"));
    EXPECT_TRUE(IsInvalid(plainly({kFp16, kFp16, {PTRDIFF_MAX / 2}}), "workspace overflows"));
    EXPECT_TRUE(IsInvalid(plainly({kFp32, kFp32, {4}, 0, 1, 0, kFp32, {3}}), "must broadcast"));
    EXPECT_TRUE(IsInvalid(plainly({kFp32, kFp32, {4}, 0, 1, 0, kFp32, {1, 4}}), "must broadcast"));
    EXPECT_TRUE(IsInvalid(plainly({kFp32, kFp32, {4}, 0, 1, 0, kFp32, {4}, {SIZE_MAX / 8}}),
                          "mask overflows"));
    const Softmax masked = {kFp32, kFp32, {4}, 0, 1, 0, kFp32, {4}};
    EXPECT_TRUE(IsInvalid(plainly(masked), "mask is NULL"));
    EXPECT_TRUE(IsInvalid(run(masked, x, y, y), "overlaps"));
    EXPECT_TRUE(IsInvalid(run({kFp32, kFp32, {4}}, x, x, y), "mask is given"));
    EXPECT_TRUE(IsInvalid(run({kFp32, kFp32, {4}}, y, nullptr, y + 1), "overlaps"));
    EXPECT_TRUE(IsInvalid(run({kFp32, kFp16, {4}}, y, nullptr, y), "overlaps"));
    EXPECT_TRUE(IsInvalid(run({kFp32, kFp32, {4}}, nullptr, nullptr, y), "input is NULL"));
    EXPECT_EQ(std::count(y, y + 24, 0.0f), 24);
  }
}

struct StridedSoftmax : Softmax {
  size_t input_stride, output_stride;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): Perform is a template.
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const {
    return lutra_reshape_softmax_nc(op, shape[0], shape[1], input_stride, output_stride,
                                    workspace_size, pool);
  }
};

TEST(Softmax, GivesRowsWithGapsTheBitsOfDenseOnes) {
  size_t turn = 0;
  for (const lutra_datatype type : {kFp32, kBf16, kQuint8}) {
    for (const Shape& shape : {Shape{40, 1}, {70, 3}, {33, 8}, {20, 37}, {3, 1000}, {2, 9001}}) {
      for (const uint32_t flags : {0u, kLog, kCausal}) {
        RunOptions options = NthOptions(turn++);
        if (!IsSampled(5)) continue;
        options.mode = Mode::kLifecycle;
        const size_t channels = shape[1], stride = channels + turn % 5;
        const StridedSoftmax job = {OfType(type, shape, flags), stride,
                                    options.is_in_place ? stride : channels + turn % 4};
        const Elements x = Uniform(type, Count(shape), 60, turn % 2 == 0 ? 5 : 60);
        const Elements expected = WithGaps(type, Apply(job, x), channels, job.output_stride);
        const Elements input = WithGaps(type, x, channels, stride);
        ASSERT_TRUE(SameElements(
            type,
            ApplyOnEveryIsa(job, {{type, input}, {kBool, {}}}, type, expected.size(), options),
            expected))
            << lutra_datatype_name(type) << " " << channels << " " << flags;
      }
    }
  }
}

TEST(Softmax, RefusesRowsWithAMaskOrAShortStride) {
  float x[8] = {};
  StridedSoftmax job = {{kFp32, kFp32, {2, 4}}, 4, 3};
  EXPECT_TRUE(IsInvalid(Perform(job, Mode::kLifecycle, {x, nullptr, x}), "output_stride is 3"));
  job.mask = kBool;
  EXPECT_TRUE(IsInvalid(Perform(job, Mode::kLifecycle, {x, x, x}), "has a mask_datatype"));
}

}  // namespace
}  // namespace lutra::test
