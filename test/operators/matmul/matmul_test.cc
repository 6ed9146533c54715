#include "test/support/guarded_run.h"
#include "test/support/matmul_reference.h"

namespace lutra::test {
namespace {

using Elements = std::vector<Bits>;

Elements Apply(const Matmul& call, const Elements& a, const Elements& b,
               const RunOptions& options = {}) {
  const size_t count = Count(call.OutputShape());
  return OnEveryIsa(call.output, [&] {
    GuardedRun run(options);
    const auto first_of = [&](const MatmulOperand& operand, const Elements& elements) {
      uint8_t* lowest = run.Place(operand.type, elements);
      return lowest == nullptr
                 ? nullptr
                 : lowest + operand.Place(Shape(LUTRA_MAX_DIMS, 0)) * SizeOf(operand.type);
    };
    uint8_t* output = run.Allocate(count * SizeOf(call.output));
    EXPECT_TRUE(Succeeds(run.Run(call, {first_of(call.a, a), first_of(call.b, b), output})));
    return GuardedRun::Read(call.output, output, count);
  });
}

testing::AssertionResult IsExact(const Matmul& call, const RunOptions& options = {}) {
  const Elements a = Uniform(call.a.type, call.a.Span(), 0, 2, 1),
                 b = Uniform(call.b.type, call.b.Span(), 0, 2, 2);
  const Elements y = Apply(call, a, b, options);
  const Bytes a_bytes = Pack(call.a.type, a), b_bytes = Pack(call.b.type, b);
  for (size_t back = 0; back < y.size(); back += y.size() / 500 + 1) {
    const size_t i = y.size() - 1 - back;
    if (!SameElement(call.output, y[i], call.Expected(i, a_bytes.data(), b_bytes.data())))
      return testing::AssertionFailure()
             << "element " << i << " of " << testing::PrintToString(call.a.shape) << " x "
             << testing::PrintToString(call.b.shape);
  }
  return testing::AssertionSuccess();
}

MatmulOperand Transposed(lutra_datatype type, size_t rows, size_t columns) {
  return {type, {rows, columns}, {1, static_cast<ptrdiff_t>(rows)}};
}

// Its dimensions lie in any order, and may have gaps, be reversed or repeat.
MatmulOperand RandomOperand(Random& random, lutra_datatype type, const Shape& shape) {
  MatmulOperand operand = {type, shape};
  if (random.Next() % 3 == 0) return operand;
  std::vector<size_t> order;
  for (size_t d = 0; d < shape.size(); d++)
    order.insert(
        order.begin() + (random.Next() % 3 == 0 ? random.Between(0, static_cast<int>(d)) : 0), d);
  operand.strides.resize(shape.size());
  ptrdiff_t next = 1;
  for (const size_t d : order) {
    const uint32_t kind = random.Next() % 12;
    next += kind == 0 ? 2 : 0;
    operand.strides[d] = kind == 1 ? -next : kind == 2 ? 0 : next;
    next *= static_cast<ptrdiff_t>(std::max<size_t>(shape[d], 1));
  }
  return operand;
}

TEST(Matmul, MultipliesAndBroadcasts) {
  EXPECT_EQ(Apply({{kFp32, {2, 1, 2}}, {kFp32, {2, 2}}}, BitsOf(kFp32, {1, 2, 3, 4}),
                  BitsOf(kFp32, {1, 10, 100, 1000})),
            BitsOf(kFp32, {201, 2010, 403, 4030}));
  EXPECT_EQ(Apply({{kFp32, {2, 0}}, {kFp32, {0, 3}}}, {}, {}), Elements(6, 0));
}

TEST(Matmul, IsExactForRandomLayouts) {
  Random random(26);
  const std::vector<lutra_datatype> floats = TestableFloats();
  for (size_t n = 0; n < Draws(700, 12); n++) {
    const auto extent = [&] {
      return static_cast<size_t>(
          random.Between(0, std::vector{1, 5, 20, 40, 170}[random.Next() % 5]));
    };
    const auto type = [&] { return n % 2 == 0 ? kFp32 : floats[random.Next() % floats.size()]; };
    const size_t rows = extent(), depth = extent(), columns = extent();
    Shape shapes[] = {{rows, depth}, {depth, columns}};
    for (int d = random.Between(0, rows * columns > 999 ? 1 : 3); d != 0; d--) {
      const size_t batch = random.Between(1, 3);
      for (Shape& shape : shapes) shape.insert(shape.begin(), random.Next() % 3 == 0 ? 1 : batch);
    }
    if (shapes[1].size() > 2 && n % 5 == 0) shapes[1].erase(shapes[1].begin());
    const Matmul call = {RandomOperand(random, type(), shapes[0]),
                         RandomOperand(random, type(), shapes[1]), type()};
    ASSERT_TRUE(IsExact(call, NthOptions(n))) << "case " << n;
  }
}

TEST(Matmul, ResumesItsSumsInALongRow) {
  for (const size_t rows : {1, 13}) {
    for (const lutra_datatype type : {kFp32, kBf16}) {
      EXPECT_TRUE(IsExact({{type, {rows, 801}}, {type, {801, 17}}}));
      EXPECT_TRUE(IsExact({Transposed(type, rows, 801), Transposed(type, 801, 17)}));
      EXPECT_TRUE(IsExact({{type, {rows, 40}}, {type, {40, 300}}}));
    }
  }
}

TEST(Matmul, GivesTheBitsOfAFullyConnectedLayer) {
  const Weights weights = RandomWeights({kFp32}, 50, 90);
  const Elements x = Uniform(kFp32, 7 * weights.depth, 0, 2);
  Elements y(7 * weights.columns);
  ASSERT_TRUE(Succeeds(FullyConnected{{weights}, 7}.RunEagerly({x.data(), nullptr, y.data()})));
  EXPECT_EQ(Apply({{kFp32, {7, 90}}, Transposed(kFp32, 90, 50)}, x, Unpack(kFp32, weights.data)),
            y);
}

// The threads share the batch, the rows of a few products, their columns, or small products.
TEST(Matmul, IsExactOnAnyPool) {
  const std::vector<Matmul> calls = {{{kFp32, {33, 20, 30}}, {kFp32, {33, 30, 50}}},
                                     {{kBf16, {3, 151, 30}}, {kFp32, {3, 30, 70}}},
                                     {{kBf16, {2, 25, 60}}, {kBf16, {2, 60, 400}}, kBf16},
                                     {{kFp32, {7, 301, 3, 3}}, {kFp32, {301, 3, 3}}}};
  for (const Matmul& call : Sampled(calls, 2)) {
    const CountingPool counting;
    for (pthreadpool_t pool : {counting.Get(), Pool(), FakePool(7)})
      EXPECT_TRUE(IsExact(call, {Mode::kLifecycle, pool}));
    EXPECT_GT(counting.MostTasks(), 1);
  }
}

TEST(Matmul, RefusesBadArguments) {
  for (const Mode mode : kModes) {
    float x[12] = {1}, y[12] = {};
    const auto run = [&](const Matmul& call, const float* a) {
      return GuardedRun({mode}).Run(call, {a, &x[0], &y[0]});
    };
    const MatmulOperand square = {kFp32, {2, 2}};
    EXPECT_TRUE(IsUnsupported(run({{kInt32, {2, 2}}, square}, x), "a_datatype"));
    EXPECT_TRUE(IsInvalid(run({square, square, kFp32, 1}, x), "flags is 0x1"));
    EXPECT_TRUE(IsInvalid(run({square, {kFp32, {2}}}, x), "b_layout->num_dims is 1"));
    EXPECT_TRUE(IsInvalid(run({{kFp32, {2, 3}}, square}, x), "as many columns as b has rows"));
    EXPECT_TRUE(IsInvalid(run({{kFp32, {2, 2, 2}}, {kFp32, {3, 2, 2}}}, x), "batch"));
    EXPECT_TRUE(IsInvalid(run({{kFp32, {SIZE_MAX / 64, 1}}, {kFp32, {1, 64}}}, x), "overflows"));
    EXPECT_TRUE(IsInvalid(run({square, square}, nullptr), "a is NULL"));
    EXPECT_TRUE(IsInvalid(run({square, square}, y), "overlaps"));
    EXPECT_TRUE(IsInvalid(run({{kFp32, {2, 2}, {-2, 1}}, square}, y + 5), "overlaps"));
    EXPECT_EQ(std::count(y, y + 12, 0.0f), 12);
  }
}

}  // namespace
}  // namespace lutra::test
