// sort, argsort and topk against std::stable_sort, with every buffer between guard pages.
#include <array>
#include <cmath>

#include "test/support/guarded_buffer.h"
#include "test/support/ordering_reference.h"
#include "test/support/pretend_pool.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

using Edge = GuardedBuffer::Edge;

// Runs cases of one operator, which it reshapes from each to the next.
class Runner {
 public:
  explicit Runner(Mode mode = Mode::kLifecycle) : mode_(mode) {}

  testing::AssertionResult Gives(const Ordering& ordering, const std::vector<Bits>& input,
                                 const Ordered& expected, pthreadpool_t pool = nullptr) {
    static const GuardedBuffer inputs(3 << 20), values(3 << 20), indices(5 << 20),
        scratch(16 << 20);
    const uint8_t* x = inputs.EndingWith(Pack(ordering.datatype, input));
    const auto place = [](const GuardedBuffer& pages, const Bytes& bytes) {
      return bytes.empty() ? nullptr : pages.EndingWith(Bytes(bytes.size(), 0xA5));
    };
    uint8_t *y = place(values, expected.values), *i = place(indices, expected.indices);
    lutra_status status;
    if (mode_ == Mode::kEager) {
      status = ordering.RunEagerly({x, y, i}, pool);
    } else {
      size_t size = 0;
      status = ordering.Reshape(OperatorFor(ordering), &size, pool);
      uint8_t* workspace = scratch.At(++runs_ % 4 ? Edge::kEnd : Edge::kStart, size);
      if (!status) status = ordering.Setup(op_.get(), workspace, {x, y, i});
      if (!status) status = lutra_run_operator(op_.get(), pool);
    }
    if (status) return Succeeds(status) << " in " << NameOf(ordering);
    const Ordered actual = {{y, y + expected.values.size()}, {i, i + expected.indices.size()}};
    if (actual == expected) return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "wrong " << (actual.values == expected.values ? "indices" : "values") << " from "
           << NameOf(ordering);
  }

  testing::AssertionResult IsRight(const Ordering& ordering, Pattern pattern,
                                   pthreadpool_t pool = nullptr) {
    const size_t count = Count(ordering.shape);
    const std::vector<Bits> input = MakeRow(pattern, ordering.datatype, count, count);
    return Gives(ordering, input, Expected(ordering, input), pool)
           << ", pattern " << static_cast<int>(pattern);
  }

 private:
  lutra_operator_t OperatorFor(const Ordering& o) {
    const auto key = std::tuple(o.kind, o.datatype, o.index_datatype, o.order);
    if (op_ == nullptr || key != key_) Create(o, &op_);
    key_ = key;
    return op_.get();
  }

  Mode mode_;
  Operator op_;
  std::tuple<Kind, lutra_datatype, lutra_datatype, lutra_order> key_;
  size_t runs_ = 0;
};

class OrderingTest : public testing::TestWithParam<std::tuple<Kind, lutra_datatype, Mode>> {
 protected:
  // The order and the index datatype vary with `variant`.
  [[nodiscard]] Ordering Case(const Shape& shape, int32_t axis, size_t k, size_t variant) const {
    return {kind_,
            type_,
            shape,
            axis,
            variant % 2 ? kDescending : kAscending,
            kIndexTypes[variant / 2 % 4],
            kind_ == Kind::kTopk ? k : 0};
  }

  const Kind kind_ = std::get<0>(GetParam());
  const lutra_datatype type_ = std::get<1>(GetParam());
  const Mode mode_ = std::get<2>(GetParam());
  Runner runner_{mode_};
};

TEST_P(OrderingTest, TvmsShapes) {
  const std::vector<std::pair<Shape, int32_t>> cases = {
      {{2, 3, 4}, 0},    {{1, 4, 6}, 1},    {{3, 5, 6}, -1},  {{1000, 1, 1}, 0},
      {{3, 2000, 6}, 1}, {{3, 6000, 6}, 1}, {{1, 122640}, -1}};
  for (size_t variant = 0; variant < 8; variant++) {
    for (const auto& [shape, axis] : cases) {
      const bool is_turn = variant == static_cast<size_t>(type_) + (mode_ == Mode::kEager);
      if (Count(shape) > 1000 &&
          (!is_turn || (IsEmulated() && (type_ != kFp32 || Count(shape) > 40000))))
        continue;
      ASSERT_TRUE(runner_.IsRight(Case(shape, axis, 2, variant), Pattern::kMixed, Pool()));
    }
  }
}

TEST_P(OrderingTest, EveryLength) {
  // The run modes share them out.
  for (size_t n = mode_ == Mode::kEager; n <= 600; n += IsEmulated() ? 46 : 2) {
    for (const Pattern pattern : {Pattern::kMixed, kPatterns[n / 2 % std::size(kPatterns)]})
      ASSERT_TRUE(runner_.IsRight(Case({n}, 0, n * 7 / 8 % 67, n / 62), pattern));
  }
}

INSTANTIATE_TEST_SUITE_P(All, OrderingTest,
                         testing::Combine(testing::ValuesIn(kKinds),
                                          testing::ValuesIn(kElementTypes),
                                          testing::ValuesIn(kModes)));

// Too many values to tally, and one that repeats too often to count quickly.
TEST(Sort, LongRowOfHalvesThatIsMostlyZero) {
  const Ordering ordering = {Kind::kSort, kFp16, {131073}, 0, kDescending, kIndexTypes[0], 0};
  std::vector<Bits> input(ordering.shape[0]);
  for (size_t i = 0; i < input.size(); i += 9) input[i] = i % 0x7C00;
  const Ordered expected = Expected(ordering, input);
  for (pthreadpool_t pool : {pthreadpool_t{}, PretendPool(3)})
    EXPECT_TRUE(Runner().Gives(ordering, input, expected, pool));
}

using ThresholdTest = OrderingTest;

// Where a sample grows, counting or selection starts, rows are split, and a chunk ends.
TEST_P(ThresholdTest, EachSideInEveryPattern) {
  size_t variant = static_cast<size_t>(type_);
  for (const size_t threshold : {1024, 1600, 3000, 4096, 16384, 32768, 50000, 131072, 262144}) {
    for (const size_t n : {threshold - 1, threshold, threshold + 1}) {
      for (const Pattern pattern : kPatterns) {
        const size_t rarity = IsEmulated() ? 7 + n / 500 : n < 10000 ? 1 : n < 100000 ? 5 : 11;
        if (++variant % rarity != 0) continue;
        const Ordering ordering = Case({n}, 0, variant % 3 ? 50 : 1 + variant % 900, variant / 3);
        ASSERT_TRUE(runner_.IsRight(ordering, pattern, PretendPool(1 + variant % 4)));
      }
    }
  }
}

TEST_P(ThresholdTest, InnerAxesOnAnyThreadCount) {
  size_t variant = static_cast<size_t>(type_);
  for (const Shape& shape : Thinned<Shape>(
           {{2, 37, 70}, {1, 1100, 17}, {3, 700, 2}, {1, 40000, 2}, {5, 1, 3}, {2, 300, 5}}, 5)) {
    for (const size_t k : {size_t{1}, shape[1]}) {
      const Ordering ordering = Case(shape, 1, k, ++variant);
      const std::vector<Bits> input = MakeRow(Pattern::kMixed, type_, Count(shape), k);
      const Ordered expected = Expected(ordering, input);
      for (pthreadpool_t pool : {pthreadpool_t{}, Pool(), PretendPool(3), PretendPool(64)})
        ASSERT_TRUE(runner_.Gives(ordering, input, expected, pool));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, ThresholdTest,
                         testing::Combine(testing::ValuesIn(kKinds),
                                          testing::ValuesIn(kElementTypes),
                                          testing::Values(Mode::kLifecycle)));

TEST(Ordering, OneLongRowOnManyThreads) {
  for (const Ordering& ordering : Thinned<Ordering>(
           {{Kind::kTopk, kFp32, {IsEmulated() ? 270001u : 540001u}, 0, kDescending, kInt64, 1024},
            {Kind::kTopk, kFp16, {270001}, 0, kAscending, kInt32, 100000},
            {Kind::kSort, kBf16, {400003}},
            {Kind::kSort, kQint8, {400003}, 0, kDescending},
            {Kind::kSort, kInt32, {270001}},
            {Kind::kArgsort, kFp32, {270001}}},
           6)) {
    for (const Pattern pattern : Thinned<Pattern>({Pattern::kAnyBits, Pattern::kFew}, 2)) {
      const std::vector<Bits> input = MakeRow(pattern, ordering.datatype, ordering.shape[0], 5);
      const Ordered expected = Expected(ordering, input);
      for (pthreadpool_t pool : {Pool(), PretendPool(64)})
        ASSERT_TRUE(Runner().Gives(ordering, input, expected, pool));
    }
  }
}

// A stray value that no sample sees must send the row back to the general method.
TEST(Sort, OfFewValuesAndOneStray) {
  size_t variant = 0;
  for (const lutra_datatype type : kElementTypes) {
    for (const size_t n : Thinned<size_t>({4099, 33001}, 2)) {
      for (const size_t values : {1, 2, 5, 16, 17}) {
        for (const size_t stray : {n, n - 1, n / 3}) {
          const Ordering ordering = {
              Kind::kSort, type, {n}, 0, ++variant % 2 ? kAscending : kDescending};
          const std::vector<Bits> few = MakeRow(Pattern::kMixed, type, values + 1, variant);
          std::vector<Bits> input(n);
          for (size_t i = 0; i < n; i++) input[i] = few[i == stray ? values : i * i / 7 % values];
          if (IsEmulated() && variant % 4 != 0) continue;
          ASSERT_TRUE(Runner().Gives(ordering, input, Expected(ordering, input),
                                     PretendPool(1 + variant % 5 / 3)));
        }
      }
    }
  }
}

TEST(Topk, TvmsCases) {
  for (const Mode mode : kModes) {
    Runner runner(mode);
    for (size_t variant = 0; variant < 36; variant++) {
      const Ordering ordering = {Kind::kTopk,
                                 variant / 18 ? kFp16 : kFp32,
                                 {20, 100},
                                 static_cast<int32_t>(variant % 3) - 1,
                                 variant / 9 % 2 ? kDescending : kAscending,
                                 kInt64,
                                 std::array<size_t, 3>{0, 1, 5}[variant / 3 % 3]};
      const std::vector<Bits> input = MakeRow(Pattern::kMixed, ordering.datatype, 2000, variant);
      const Ordered both = Expected(ordering, input);
      for (const Ordered& wanted : {both, Ordered{both.values, {}}, Ordered{{}, both.indices}})
        ASSERT_TRUE(runner.Gives(ordering, input, wanted));
    }
  }
}

// It goes through argmax, 128 rows or 32,768 elements at a time.
TEST(Topk, OfOne) {
  Runner runner;
  size_t variant = 0;
  for (const lutra_datatype type : {kFp32, kFp16, kBf16, kInt32, kQint8, kQuint8}) {
    for (const Shape& shape : {Shape{300, 7}, Shape{3, 1000}, Shape{2, 50, 3}, Shape{2, 32768},
                               Shape{2, 32769}, Shape{1, 98304}}) {
      for (const Pattern pattern : kPatterns) {
        if (++variant % (IsEmulated() ? 23 : Count(shape) > 10000 ? 5 : 1) != 0) continue;
        const lutra_datatype index_type = kIndexTypes[variant % std::size(kIndexTypes)];
        ASSERT_TRUE(
            runner.IsRight({Kind::kTopk, type, shape, 1, kDescending, index_type, 1}, pattern));
      }
    }
  }
}

TEST(Topk, OfTheLeastKey) {
  const Ordering ordering = {Kind::kTopk, kInt32, {140000}, 0, kAscending, kInt32, 3};
  const Bytes least = Pack(kInt32, std::vector<Bits>(3, 0x80000000));
  EXPECT_TRUE(Runner().Gives(ordering, std::vector<Bits>(140000, 0x80000000),
                             {least, PackIndices(kInt32, {0, 1, 2})}));
}

TEST(Ordering, ReportedFaults) {
  for (const Mode mode : kModes) {
    for (const lutra_datatype type : {kFp32, kFp16, kBf16}) {
      const auto packed = [&](const std::vector<double>& values) {
        return Pack(type, BitsOf(type, values));
      };
      Runner runner(mode);
      EXPECT_TRUE(runner.Gives({Kind::kTopk, type, {5}, 0, kDescending, kInt32, 2},
                               BitsOf(type, {1, 2, 5, 4, 5}),
                               {packed({5, 5}), PackIndices(kInt32, {2, 4})}));
      EXPECT_TRUE(runner.Gives({Kind::kTopk, type, {4}, 0, kDescending, kInt32, 3},
                               BitsOf(type, {NAN, 1, 2, 3}), {packed({NAN, 3, 2}), {}}));
      const std::vector<double> infinities(5, INFINITY);
      EXPECT_TRUE(runner.Gives({Kind::kSort, type, {5}}, BitsOf(type, infinities),
                               {packed(infinities), {}}));
    }
  }
}

TEST(Sort, HasTheDocumentedOrderOfEquals) {
  const std::vector<Bits> sorted = {0xFC00, 0x8000, 0x0000, 0x7C00, 0x7C01, 0x7E00, 0xFE00, 0xFC01};
  const std::vector<Bits> reversed(sorted.rbegin(), sorted.rend());
  EXPECT_TRUE(Runner().Gives({Kind::kSort, kFp16, {8}}, reversed, {Pack(kFp16, sorted), {}}));
  EXPECT_TRUE(Runner().Gives({Kind::kSort, kFp16, {8}, 0, kDescending}, sorted,
                             {Pack(kFp16, reversed), {}}));
}

TEST(Sort, InPlace) {
  for (const lutra_datatype type : Thinned<lutra_datatype>({kFp16, kFp32, kQuint8}, 3)) {
    for (const Shape& shape : {Shape{70000, 1}, Shape{500, 9}, Shape{33000, 2}}) {
      const Ordering ordering = {Kind::kSort, type, shape, 0};
      const std::vector<Bits> input = MakeRow(Pattern::kAnyBits, type, Count(shape), 1);
      Bytes data = Pack(type, input);
      ASSERT_TRUE(
          Succeeds(ordering.RunEagerly({data.data(), data.data(), nullptr}, PretendPool(3))));
      EXPECT_TRUE(data == Expected(ordering, input).values) << NameOf(ordering);
    }
  }
}

}  // namespace
}  // namespace lutra::test
