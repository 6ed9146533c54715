// The elementwise operators on int64, on each ISA and between guard pages.
#include <cmath>

#include "test/support/bochs.h"
#include "test/support/guarded_buffer.h"
#include "test/support/int64_reference.h"
#include "test/support/runners.h"
#include "test/support/targets.h"

namespace lutra::test {
namespace {

// Against the last guard page of that operand's memory.
uint8_t* Place(size_t operand, lutra_datatype type, const Wides& elements) {
  static const GuardedBuffer pages[] = {GuardedBuffer(1 << 20), GuardedBuffer(1 << 20),
                                        GuardedBuffer(1 << 20)};
  return pages[operand].EndingWith(PackWide(type, elements));
}

// On each ISA, and in both modes, `run` must leave the expected elements in the output.
template <typename Function>
void ExpectGives(lutra_datatype type, const Wides& expected, Function run) {
  const Bytes bytes = PackWide(type, expected);
  for (const lutra_isa_id isa : RunnableIsas()) {
    const TargetScope scope(isa);
    for (const Mode mode : kModes) {
      uint8_t* y = Place(2, type, Wides(expected.size(), 0x5A5A5A5A5A5A5A5A));
      ASSERT_TRUE(Succeeds(run(mode, y)));
      if (std::equal(bytes.begin(), bytes.end(), y)) continue;
      const Wides actual = UnpackWide(type, {y, y + bytes.size()});
      const size_t i =
          std::mismatch(actual.begin(), actual.end(), expected.begin()).first - actual.begin();
      FAIL() << "element " << i << " of " << actual.size() << " is " << actual[i] << ", not "
             << expected[i] << ", on " << lutra_isas[isa].name;
    }
  }
}

void ExpectUnary(const Unary& unary, const Wides& x, const Wides& expected) {
  SCOPED_TRACE(NameOf(unary));
  const size_t n = x.size();
  const uint8_t* input = Place(0, unary.input, x);
  const auto run = [&](Mode mode, void* y) {
    return Perform(UnaryCall{unary, {1, n}}, mode, {input, y}, Pool());
  };
  if (unary.output != kFp16 || !IsInBochs()) return ExpectGives(unary.output, expected, run);
  ReportOmission("LEFT OUT",
                 std::string("fp16 is only compared with AVX2's, since ") + kBochsFault);
  Bytes best(2 * n), of_avx2(2 * n);
  ASSERT_TRUE(Succeeds(run(Mode::kEager, best.data())));
  const TargetScope scope(lutra_isa_avx2);
  ASSERT_TRUE(Succeeds(run(Mode::kEager, of_avx2.data())));
  EXPECT_EQ(best, of_avx2);
}

void ExpectUnary(const Unary& unary, const Wides& x) {
  Wides expected = x;
  for (int64_t& element : expected) element = ExpectedWide(unary, element);
  ExpectUnary(unary, x, expected);
}

void ExpectBinary(lutra_binary_operator type, const Shape& a_shape, const Wides& a,
                  const Shape& b_shape, const Wides& b, const Wides& expected) {
  SCOPED_TRACE(lutra_binary_operator_name(type));
  const uint8_t *a_data = Place(0, kInt64, a), *b_data = Place(1, kInt64, b);
  ExpectGives(OutputType(type, kInt64), expected, [&](Mode mode, void* y) {
    return Perform(BinaryCall{{type, kInt64}, a_shape, b_shape}, mode, {a_data, b_data, y}, Pool());
  });
}

void ExpectBinary(lutra_binary_operator type, const Shape& a_shape, const Wides& a,
                  const Shape& b_shape, const Wides& b) {
  const Shape shape = Broadcast({DenseView(a_shape), DenseView(b_shape)});
  const std::vector<size_t> in_a = DenseView(a_shape).Offsets(shape),
                            in_b = DenseView(b_shape).Offsets(shape);
  Wides expected(in_a.size());
  for (size_t i = 0; i < expected.size(); i++)
    expected[i] = ExpectedWide(type, a[in_a[i]], b[in_b[i]]);
  ExpectBinary(type, a_shape, a, b_shape, b, expected);
}

// Beside each tie of each float type, where rounding twice would go wrong.
Wides NearTies() {
  Wides elements;
  for (const int precision : {8, 11, 24}) {
    for (int shift = 0; precision + shift < 63; shift++) {
      const int64_t least = int64_t{1} << precision;
      for (const int64_t odd : {least + 1, least + 3, 2 * least - 1}) {
        for (const int64_t near : {-1, 0, 1})
          elements.insert(elements.end(), {(odd << shift) + near, -(odd << shift) - near});
      }
    }
  }
  return elements;
}

Wides CoveringInputs(lutra_datatype type) {
  if (type == kBool) return {0, 1, 2, 127, 128, 255};
  if (type == kInt64) {
    Wides elements = NearTies();
    for (const Wides& more : {WideEdges(), RandomWides(kInt64, 4000, 1)})
      elements.insert(elements.end(), more.begin(), more.end());
    return elements;
  }
  std::vector<Bits> elements = Sampled(CoveringElements(type), 7);
  for (const double edge : {0x1p63, 0x1p62, 0x1p32, 0.5, 1.5, 2.5}) {
    for (const Bits near : {~0u, 0u, 1u})
      elements.insert(elements.end(), {BitsOf(type, edge) + near, BitsOf(type, -edge) + near});
  }
  return UnpackWide(type, Pack(type, elements));
}

std::vector<size_t> Lengths() {
  return Sampled<size_t>({129, 0, 1, 2, 7, 15, 16, 17, 31, 33, 64, 65, 127, 263}, 4);
}

TEST(Int64Unary, OnEdgesAndRandomInputs) {
  for (const Unary& unary : Int64Unaries()) ExpectUnary(unary, CoveringInputs(unary.input));
}

TEST(Int64Unary, AtManyLengths) {
  for (const Unary& unary : Int64Unaries()) {
    for (const size_t n : Lengths()) ExpectUnary(unary, RandomWides(unary.input, n, n));
  }
}

// A block of numbers that all fit in fp32 has a fast path.
TEST(Int64Convert, OfSmallNumbersAndOneThatIsNot) {
  for (const lutra_datatype type : {kFp32, kFp16, kBf16}) {
    for (const int64_t last : {0xFFFFFF, 0x1010001, -0x1010001, INT32_MIN}) {
      Wides x(300);
      for (size_t i = 0; i < x.size(); i++)
        x[i] = (static_cast<int64_t>(i * i) - 65400) * (i % 2 ? 1 : -255);
      x.back() = last;
      ExpectUnary({lutra_unary_convert, kInt64, type}, x);
    }
  }
}

TEST(Int64Convert, KnownValues) {
  const auto floats = [](const std::vector<double>& values) {
    return UnpackWide(kFp32, Pack(kFp32, BitsOf(kFp32, values)));
  };
  Unary from_floats = {lutra_unary_convert, kFp32, kInt64};
  const Wides x = floats({1.5, 2.7, -2.7, 2.5, NAN, INFINITY, -1e19, 0x1p40});
  ExpectUnary(from_floats, x, {2, 3, -3, 2, 0, INT64_MAX, INT64_MIN, int64_t{1} << 40});
  from_floats.flags = LUTRA_FLAG_TRUNCATE;
  ExpectUnary(from_floats, x, {1, 2, -2, 2, 0, INT64_MAX, INT64_MIN, int64_t{1} << 40});
  // A double would round the first to the tie, and then fp32 would round it down.
  ExpectUnary({lutra_unary_convert, kInt64, kFp32}, {0x4000004000000001, INT64_MIN},
              floats({0x1.000002p62, -0x1p63}));
  ExpectUnary({lutra_unary_convert, kInt64, kBool}, {0, int64_t{1} << 32, INT64_MIN}, {0, 1, 1});
}

TEST(Int64Clamp, RoundsItsBounds) {
  const std::pair<float, float> cases[] = {{-INFINITY, INFINITY},
                                           {0.5f, 1.5f},
                                           {-0x1p40f, 0x1p63f},
                                           {-1e30f, -0x1p63f},
                                           {0x1p63f, 1e30f}};
  for (const auto& [min, max] : cases)
    ExpectUnary({lutra_unary_clamp, kInt64, kInt64, {{min, max}}}, WideEdges());
}

TEST(Int64Binary, OnPairsOfEdgeCases) {
  const Wides edges = WideEdges(), fewer = Sampled(edges, 3);
  for (const lutra_binary_operator type : Int64Binaries())
    ExpectBinary(type, {fewer.size(), 1}, fewer, {1, edges.size()}, edges);
}

TEST(Int64Binary, AtManyLengths) {
  for (const lutra_binary_operator type : Int64Binaries()) {
    for (const size_t n : Lengths())
      ExpectBinary(type, {n}, RandomWides(kInt64, n, 1), {n}, RandomWides(kInt64, n, 2));
  }
}

TEST(Int64Binary, Broadcasts) {
  const std::vector<std::pair<Shape, Shape>> cases = {
      {{9, 3, 3}, {9, 1, 3}}, {{300}, {1}},       {{1}, {300}},
      {{5, 140}, {5, 1}},     {{1, 3}, {150, 3}}, {{2, 1, 7, 2}, {1, 4, 7, 1}}};
  for (const lutra_binary_operator type : Int64Binaries()) {
    for (const auto& [a, b] : Sampled(cases, 3))
      ExpectBinary(type, a, RandomWides(kInt64, Count(a), 3), b, RandomWides(kInt64, Count(b), 4));
  }
}

TEST(Int64Binary, DividesByAScalar) {
  Wides divisors = Sampled(WideEdges(), 9);
  for (const int64_t each : RandomWides(kInt64, Draws(32, 8), 7))
    divisors.push_back(each >> divisors.size() % 63);
  for (const int64_t divisor : divisors) {
    // Vectors of numbers that fit int32 are divided as such.
    Wides x = {INT32_MIN, INT32_MAX, 0, -1};
    for (const int64_t each : RandomWides(kInt64, 70, 8)) x.push_back(static_cast<int32_t>(each));
    for (const int64_t each : WideEdges()) x.push_back(each);
    // A multiplier that is slightly off shows beside the largest multiples.
    for (const int64_t each : RandomWides(kInt64, 90, static_cast<uint64_t>(divisor))) {
      const int64_t multiple = divisor == 0 || divisor == -1 ? each : each / divisor * divisor;
      for (const uint64_t offset : {UINT64_MAX, uint64_t{0}, uint64_t{1}})
        x.push_back(static_cast<int64_t>(static_cast<uint64_t>(multiple) + offset));
    }
    for (const lutra_binary_operator type : {lutra_binary_divide, lutra_binary_modulus,
                                             lutra_binary_floor_divide, lutra_binary_remainder})
      ExpectBinary(type, {x.size()}, x, {1}, {divisor});
  }
}

TEST(Int64Binary, OnThreads) {
  for (const lutra_binary_operator type : {lutra_binary_add, lutra_binary_less})
    ExpectBinary(type, {301, 300}, RandomWides(kInt64, 90300, 5), {1, 300},
                 RandomWides(kInt64, 300, 6));
}

TEST(Int64Binary, KnownValues) {
  const Wides a = {-7, 7, -1, INT64_MIN, 5}, b = {2, -2, 3, -1, 0};
  ExpectBinary(lutra_binary_divide, {5}, a, {5}, b, {-3, -3, 0, INT64_MIN, 0});
  ExpectBinary(lutra_binary_floor_divide, {5}, a, {5}, b, {-4, -4, -1, INT64_MIN, 0});
  ExpectBinary(lutra_binary_modulus, {5}, a, {5}, b, {-1, 1, -1, 0, 0});
  ExpectBinary(lutra_binary_remainder, {5}, a, {5}, b, {1, -1, 2, 0, 0});
  ExpectBinary(lutra_binary_pow, {3}, {3, -1, 2}, {3}, {39, -3, -1}, {4052555153018976267, -1, 0});
}

// Position ids: (mask * ids + 2^40) % 1000 > limit, as int64, with the ids transposed.
TEST(Int64Fused, GivesWhatItsStepsDo) {
  const size_t rows = 37, columns = 150, n = rows * columns;
  const int64_t offset = int64_t{1} << 40, modulus = 1000;
  Graph g;
  const uint32_t ids = g.Input(kInt64), mask = g.Input(kBool), limits = g.Input(kFp32);
  const auto constant = [&](const int64_t* value) {
    return g.Add({lutra_step_kind_constant, {}, {}, 0, 0, kInt64, {}, {}, 0, value});
  };
  const uint32_t product = g.Apply(lutra_binary_multiply, g.Convert(mask, kInt64), ids);
  const uint32_t sum = g.Apply(lutra_binary_add, product, constant(&offset));
  const uint32_t place = g.Apply(lutra_binary_remainder, sum, constant(&modulus));
  const uint32_t is_past = g.Apply(lutra_binary_greater, place, g.Convert(limits, kInt64));
  g.outputs = {g.Apply(lutra_binary_subtract, sum, g.Convert(is_past, kInt64))};

  const Wides id_values = RandomWides(kInt64, n, 1);
  Bytes mask_values(columns);
  std::vector<float> limit_values(rows);
  Wides expected(n);
  for (size_t i = 0; i < n; i++) {
    const size_t row = i / columns, column = i % columns;
    mask_values[column] = column % 5;
    limit_values[row] = 25 * static_cast<float>(row) + 0.25f;
    const int64_t total =
        ExpectedWide(lutra_binary_add, column % 5 ? id_values[column * rows + row] : 0, offset);
    expected[i] = total - (ExpectedWide(lutra_binary_remainder, total, modulus) >
                           25 * static_cast<int64_t>(row));
  }
  const FusedCall call = {
      g, {{{rows, columns}, {1, rows}}, DenseView({columns}), DenseView({rows, 1})}};
  const uint8_t* placed = Place(0, kInt64, id_values);
  ExpectGives(kInt64, expected, [&](Mode mode, void* y) {
    return Perform(call, mode, {placed, mask_values.data(), limit_values.data(), y}, Pool());
  });
}

}  // namespace
}  // namespace lutra::test
