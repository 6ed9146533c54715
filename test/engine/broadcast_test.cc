// The binary operators' shapes and buffers: against a naive loop, and what is refused.
#include <algorithm>
#include <utility>

#include "test/support/guarded_run.h"

namespace lutra::test {
namespace {

enum class Place { kApart, kOnA, kOnB };

// The elements must get the bits that they get when both operands are spelled out in full.
void Check(const Binary& binary, const Shape& a_shape, const Shape& b_shape, Mode mode,
           Place place = Place::kApart) {
  SCOPED_TRACE(NameOf(binary) + " " + testing::PrintToString(a_shape) + " " +
               testing::PrintToString(b_shape));
  const lutra_datatype type = binary.datatype;
  const BinaryCall call = {binary, a_shape, b_shape};
  const Shape shape = call.OutputShape();
  const std::vector<Bits> a = Random(1).Elements(type, Count(a_shape)),
                          b = Random(2).Elements(type, Count(b_shape));
  const std::vector<Bits> expected =
      Apply(binary, DenseView(a_shape).Expand(a, shape), DenseView(b_shape).Expand(b, shape));

  GuardedRun run({mode, Pool()});
  const lutra_datatype y_type = OutputType(binary);
  if (SizeOf(y_type) != SizeOf(type)) place = Place::kApart;
  uint8_t *a_data = run.Place(type, a), *b_data = run.Place(type, b);
  uint8_t* output = place == Place::kOnA   ? a_data
                    : place == Place::kOnB ? b_data
                                           : run.Allocate(BytesOf(y_type, expected.size()));
  ASSERT_TRUE(Succeeds(run.Run(call, {a_data, b_data, output})));
  EXPECT_TRUE(SameElements(y_type, GuardedRun::Read(y_type, output, expected.size()), expected));
}

using BroadcastTest = testing::TestWithParam<Binary>;

TEST_P(BroadcastTest, RandomShapes) {
  const Binary& binary = GetParam();
  Random random(binary.type * 1000 + binary.datatype * 10 + binary.flags);
  for (int trial = 0; trial < 12; trial++) {
    Shape shapes[2];
    size_t elements = 1;
    for (int rank = random.Between(0, LUTRA_MAX_DIMS); rank > 0; rank--) {
      const auto extent = static_cast<size_t>(random.Between(2, elements < 4     ? 70
                                                                : elements < 300 ? 4
                                                                                 : 2));
      const int unit_in = elements > 600 ? 2 : random.Between(0, 4);
      shapes[0].insert(shapes[0].begin(), unit_in == 0 || unit_in == 2 ? 1 : extent);
      shapes[1].insert(shapes[1].begin(), unit_in == 1 || unit_in == 2 ? 1 : extent);
      elements *= unit_in == 2 ? 1 : extent;
    }
    Shape& shorter = shapes[trial % 2];
    if (trial % 3 == 0)
      shorter.erase(shorter.begin(),
                    shorter.begin() + random.Between(0, static_cast<int>(shorter.size())));
    Check(binary, shapes[0], shapes[1], kModes[trial / 2 % 2]);
  }
}

TEST_P(BroadcastTest, InPlaceAndWithAScalar) {
  Check(GetParam(), {1100}, {}, Mode::kEager, Place::kOnA);
  Check(GetParam(), {1, 1}, {1100}, Mode::kLifecycle, Place::kOnB);
  Check(GetParam(), {41, 3}, {3}, Mode::kLifecycle, Place::kOnA);
  Check(GetParam(), {139}, {139}, Mode::kEager, Place::kOnB);
  for (const size_t count : {1, 9}) Check(GetParam(), {count}, {count}, Mode::kEager);
}

INSTANTIATE_TEST_SUITE_P(All, BroadcastTest, testing::ValuesIn(SupportedBinaries()),
                         [](const auto& test) { return NameOf(test.param); });

// Long enough to take many tiles and several threads.
TEST(Broadcast, LargeTensors) {
  const std::pair<Shape, Shape> cases[] = {
      {{50001}, {1}},
      {{17001, 3}, {3}},
      {{13001, 4}, {13001, 1}},
      {{2, 19, 21, 64}, {64}},
      {{1601, 1}, {1, 33}},
      {{5, 10007}, {10007}},
      {{5, 10007}, {5, 1}},
      {{3, 70, 260}, {3, 1, 260}},
      {{5001, 3, 3}, {5001, 1, 3}},
      {{9001, 2, 1}, {9001, 1, 2}},
      {{3, 4, 1, 4, 1, 4, 1, 4}, {3, 1, 4, 1, 4, 1, 4, 1}},
      {{3, 70, 260}, {70, 1}},
      {{2, 1, 2, 1, 2, 1, 2, 7}, {9, 1, 8, 1, 7, 1, 1}},
  };
  for (const lutra_datatype type : {kFp32, kBf16, kQint8}) {
    for (const auto& [a, b] : cases) {
      if (!IsSampled(5)) continue;
      Check({lutra_binary_subtract, type}, a, b, Mode::kEager);
      Check({lutra_binary_divide, type}, b, a, Mode::kLifecycle);
    }
  }
}

// Few CPUs stream, and those only tensors of many megabytes.
TEST(Broadcast, GivesTheSameBitsWhenStreamed) {
  const std::pair<Shape, Shape> cases[] = {
      {{400001}, {400001}}, {{400001}, {1}}, {{133001, 3}, {3}}, {{401, 1007}, {401, 1}}};
  for (const lutra_datatype type : Sampled<lutra_datatype>({kQint8, kFp32, kFp16, kBf16}, 4)) {
    const Binary subtract = {lutra_binary_subtract, type};
    const std::vector<uint8_t> x = Pack(type, Random(1).Elements(type, 500000));
    for (const auto& [a, b] : cases) {
      std::vector<uint8_t> cached(x.size()), streamed(x.size());
      const uint8_t* b_data = &x[4096];
      ASSERT_TRUE(Succeeds(
          Perform(BinaryCall{subtract, a, b}, Mode::kEager, {x.data(), b_data, cached.data()})));
      const TargetScope scope(StreamingTarget());
      EXPECT_TRUE(Succeeds(Perform(BinaryCall{subtract, a, b}, Mode::kEager,
                                   {x.data(), b_data, streamed.data()}, Pool())));
      EXPECT_TRUE(SameElements(type, Unpack(type, streamed), Unpack(type, cached)));
    }
  }
}

const Binary kAdd = {lutra_binary_add, kFp32};

TEST(Broadcast, ReportsTheOutputShape) {
  Operator op;
  ASSERT_TRUE(Succeeds(Create(kAdd, &op)));
  size_t rank, extents[LUTRA_MAX_DIMS];
  EXPECT_TRUE(Fails(lutra_operator_output_shape(op.get(), &rank, extents),
                    lutra_status_invalid_state, "reshape"));
  const auto reshape = [&](const Shape& a, const Shape& b) {
    return lutra_reshape_binary_elementwise_nd(op.get(), a.size(), a.data(), b.size(), b.data(),
                                               nullptr);
  };
  const Shape cases[][3] = {{{}, {}, {}},
                            {{0, 3}, {1, 3}, {0, 3}},
                            {{SIZE_MAX, 9, 0}, {}, {SIZE_MAX, 9, 0}},
                            {{4, 1, 6}, {5, 1}, {4, 5, 6}}};
  for (const auto& [a, b, output] : cases) {
    ASSERT_TRUE(Succeeds(reshape(a, b)));
    EXPECT_EQ(ReportedShape(op), output);
  }
  EXPECT_TRUE(IsInvalid(reshape({2}, {3}), "broadcast"));
  EXPECT_EQ(ReportedShape(op), (Shape{4, 5, 6}));
  EXPECT_TRUE(IsInvalid(lutra_operator_output_shape(op.get(), nullptr, extents), "num_dims"));
  EXPECT_TRUE(IsInvalid(lutra_reshape_unary_elementwise_nc(op.get(), 1, 1, 1, 1, nullptr),
                        "binary operator"));

  ASSERT_TRUE(Succeeds(Create(Unary{lutra_unary_abs, kFp32, kFp32}, &op)));
  ASSERT_TRUE(Succeeds(lutra_reshape_unary_elementwise_nc(op.get(), 2, 3, 4, 5, nullptr)));
  EXPECT_EQ(ReportedShape(op), (Shape{2, 3}));
  EXPECT_TRUE(IsInvalid(lutra_setup_binary_elementwise_nd(op.get(), &rank, &rank, &rank),
                        "unary operator"));
}

// The operands start at those elements of one buffer, which a refusal must leave as it was.
lutra_status Try(const Binary& binary, const Shape& a, const Shape& b, size_t a_at = 0,
                 size_t b_at = 10, size_t output_at = 20) {
  std::vector<float> data(30, 1);
  const lutra_status status =
      Perform(BinaryCall{binary, a, b}, Mode::kEager, {&data[a_at], &data[b_at], &data[output_at]});
  EXPECT_EQ(Perform(BinaryCall{binary, a, b}, Mode::kLifecycle,
                    {&data[a_at], &data[b_at], &data[output_at]}),
            status);
  EXPECT_TRUE(status == lutra_status_success || data == std::vector<float>(30, 1));
  return status;
}

TEST(BinaryRefusals, Shapes) {
  EXPECT_TRUE(IsInvalid(Try(kAdd, {2, 3}, {2}), "a_shape [2, 3] and b_shape [2] do not broadcast"));
  EXPECT_TRUE(IsInvalid(Try(kAdd, {0}, {2}), "do not broadcast"));
  EXPECT_TRUE(IsUnsupported(Try(kAdd, {1}, Shape(9, 1)), "num_b_dims is 9"));
  EXPECT_TRUE(IsInvalid(Try(kAdd, {SIZE_MAX / 16, 1}, {64}), "size of output overflows"));
  float x = 0;
  EXPECT_TRUE(
      IsInvalid(lutra_run_binary_elementwise_nd(lutra_binary_add, kFp32, nullptr, nullptr, nullptr,
                                                0, 1, nullptr, 0, nullptr, &x, &x, &x, nullptr),
                "a_shape is NULL"));
  EXPECT_TRUE(
      IsInvalid(Perform(BinaryCall{kAdd, {}, {}}, Mode::kEager, {&x, nullptr, &x}), "b is NULL"));
  EXPECT_TRUE(Succeeds(Perform(BinaryCall{kAdd, {0, 3}, {1, 3}}, Mode::kLifecycle,
                               {nullptr, nullptr, nullptr}, Pool())));
}

TEST(BinaryRefusals, Overlap) {
  EXPECT_TRUE(Succeeds(Try(kAdd, {4}, {1, 4}, 0, 0, 0)));
  EXPECT_TRUE(Succeeds(Try(kAdd, {4}, {4}, 0, 1, 5)));
  EXPECT_TRUE(IsInvalid(Try(kAdd, {4}, {4}, 0, 10, 3), "overlaps a"));
  EXPECT_TRUE(IsInvalid(Try(kAdd, {4}, {4}, 0, 10, 7), "overlaps b"));
  EXPECT_TRUE(IsInvalid(Try(kAdd, {2, 2}, {2}, 0, 10, 10), "overlaps b"));
}

TEST(BinaryRefusals, EveryCombinationThatIsNotListed) {
  size_t in_first_release = 0;
  for (const Binary& binary : SupportedBinaries())
    in_first_release += NumberAndName(binary.type).first < 18;
  EXPECT_EQ(in_first_release, 12u * 3 + 17 + 2 * (12 * 3 + 3 * 2));
  for (const lutra_binary_operator type : BinaryOperators()) {
    for (int datatype = 1; datatype <= kBool; datatype++) {
      for (const uint32_t flags : kArithmetics) {
        Binary binary = {type, static_cast<lutra_datatype>(datatype)};
        binary.flags = flags;
        EXPECT_EQ(Try(binary, {2}, {2}),
                  IsSupported(binary) ? lutra_status_success : lutra_status_unsupported_parameter)
            << NameOf(binary);
      }
    }
  }
  EXPECT_TRUE(
      IsInvalid(Try({static_cast<lutra_binary_operator>(999), kFp32}, {}, {}), "type is 999"));
  EXPECT_TRUE(IsInvalid(Try({lutra_binary_add, kFp32, {}, {}, {}, kTvm | kOnnx}, {}, {}), "flags"));
  EXPECT_TRUE(IsInvalid(Try({lutra_binary_add, kQint8, {0, 1, 0, 0}, {0, 0, 0, 0}}, {}, {}),
                        "b_quantization->scale"));
}

}  // namespace
}  // namespace lutra::test
