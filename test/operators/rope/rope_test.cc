#include <cmath>

#include "test/support/guarded_run.h"
#include "test/support/rope_reference.h"

namespace lutra::test {
namespace {

Elements Apply(const Rope& rope, const Elements& x, const Elements& cosines, const Elements& sines,
               const RunOptions& options = {}) {
  return ApplyOnEveryIsa(rope, {{rope.datatype, x}, {kFp32, cosines}, {kFp32, sines}},
                         rope.datatype, x.size(), options);
}

testing::AssertionResult IsExact(const Rope& rope, const RunOptions& options) {
  const Elements x = Uniform(rope.datatype, rope.Elements(), 0, 5);
  const Elements cosines = Uniform(kFp32, rope.Angles(), 0, 1, 2),
                 sines = Uniform(kFp32, rope.Angles(), 0, 1, 3);
  return SameElements(rope.datatype, Apply(rope, x, cosines, sines, options),
                      Expected(rope, x, cosines, sines));
}

TEST(Rope, RotatesTheHalvesAndCopiesTheRest) {
  const Elements y = Apply({kFp32, 1, 1, 1, 6, 4}, BitsOf(kFp32, {1, 2, 3, 4, 5, 6}),
                           BitsOf(kFp32, {std::cos(1), std::cos(0.01)}),
                           BitsOf(kFp32, {std::sin(1), std::sin(0.01)}));
  const double expected[] = {-1.984111, 1.959901, 2.462378, 4.019800, 5, 6};
  for (size_t i = 0; i < 6; i++) EXPECT_NEAR(ValueOf(kFp32, y[i]), expected[i], 1e-6);
}

TEST(Rope, TakesTablesForEachSequence) {
  const Elements y =
      Apply({kFp32, 2, 1, 1, 2, 2, LUTRA_FLAG_TABLES_PER_SEQUENCE}, BitsOf(kFp32, {1, 0, 1, 0}),
            BitsOf(kFp32, {1, std::cos(5)}), BitsOf(kFp32, {0, std::sin(5)}));
  const double expected[] = {1, 0, 0.28366, -0.95892};
  for (size_t i = 0; i < 4; i++) EXPECT_NEAR(ValueOf(kFp32, y[i]), expected[i], 1e-5);

  Random random(23);
  const auto up_to = [&](int most) { return static_cast<size_t>(random.Between(1, most)); };
  const std::vector<lutra_datatype> types = TestableFloats();
  for (size_t n = 0; n < 60; n++) {
    const size_t rotary = 2 * up_to(40);
    const uint32_t flags = LUTRA_FLAG_TABLES_PER_SEQUENCE | (n % 2 ? LUTRA_FLAG_INTERLEAVED : 0);
    const Rope rope = {types[n % types.size()],
                       up_to(4),
                       up_to(n % 20 == 0 ? 200 : 5),
                       up_to(3),
                       rotary + up_to(4) - 1,
                       rotary,
                       flags};
    ASSERT_TRUE(IsExact(rope, NthOptions(n / 2))) << "case " << n;
  }
}

TEST(Rope, IsExactForEveryNumberOfPairs) {
  size_t n = 0;
  for (size_t pairs = 0; pairs <= 83; pairs++) {
    for (const lutra_datatype type : TestableFloats()) {
      for (const uint32_t flags : {0, LUTRA_FLAG_INTERLEAVED}) {
        for (const size_t unrotated : {0, 3}) {
          ASSERT_TRUE(IsExact({type, 2, 2, 1 + n % 3, 2 * pairs + unrotated, 2 * pairs, flags},
                              NthOptions(n / 3)))
              << pairs << " " << type << " " << flags;
          n++;
        }
      }
    }
  }
}

TEST(Rope, TakesAnyBitsInItsTensorsAndTables) {
  Random random(1);
  for (const lutra_datatype type : TestableFloats()) {
    for (const uint32_t flags : {0, LUTRA_FLAG_INTERLEAVED}) {
      const Rope rope = {type, 1, Draws(100, 50), 2, 120, 110, flags};
      const Elements x = random.Elements(type, rope.Elements()),
                     sines = random.Elements(kFp32, rope.Angles());
      Elements cosines = random.Elements(kFp32, rope.Angles());
      cosines[3] = 0x7FFFFFFF;
      const Elements y = Apply(rope, x, cosines, sines);
      EXPECT_TRUE(SameElements(type, y, Expected(rope, x, cosines, sines)));
      EXPECT_EQ(Slice(y, 110, 10), Slice(x, 110, 10));
    }
  }
}

// A thread's share starts and ends within a sequence.
TEST(Rope, IsExactOnAnyPool) {
  const CountingPool counting;
  for (pthreadpool_t pool : {counting.Get(), Pool(), FakePool(7)})
    EXPECT_TRUE(IsExact({kFp32, 5, 53, 6, 80, 64}, {Mode::kLifecycle, pool}));
  EXPECT_GT(counting.MostTasks(), 1);
}

TEST(Rope, TakesEmptyTensors) {
  for (const Mode mode : kModes) {
    for (const Rope& rope : {Rope{kFp32, 0, 2, 2, 2, 2}, Rope{kFp32, 2, 0, 2, 2, 2},
                             Rope{kFp32, 2, 2, 0, 2, 2}, Rope{kFp32, 2, 2, 2, 0, 0}})
      EXPECT_TRUE(Succeeds(Perform(rope, mode, Addresses(4))));
  }
}

TEST(Rope, RefusesBadArguments) {
  for (const Mode mode : kModes) {
    float x[8] = {1, 1, 1, 1}, y[8] = {};
    const auto run = [&](const Rope& rope, const float* input, const float* cosines,
                         const float* sines) {
      return Perform(rope, mode, {input, cosines, sines, y});
    };
    EXPECT_TRUE(IsUnsupported(run({kInt32, 1, 1, 1, 4, 4}, x, x, x), "datatype"));
    EXPECT_TRUE(IsInvalid(run({kFp32, 1, 1, 1, 4, 4, LUTRA_FLAG_LOG}, x, x, x), "flags is"));
    EXPECT_TRUE(IsInvalid(run({kFp32, 1, 1, 1, 4, 3}, x, x, x), "rotary_channels is 3"));
    EXPECT_TRUE(IsInvalid(run({kFp32, 1, 1, 1, 4, 6}, x, x, x), "rotary_channels is 6"));
    EXPECT_TRUE(IsInvalid(run({kFp32, SIZE_MAX / 4, 1, 1, 4, 4}, x, x, x), "overflows"));
    const Rope rope = {kFp32, 1, 1, 1, 4, 4};
    EXPECT_TRUE(IsInvalid(run(rope, nullptr, x, x), "input is NULL"));
    EXPECT_TRUE(IsInvalid(run(rope, x, nullptr, x), "cosines is NULL"));
    EXPECT_TRUE(IsInvalid(run(rope, y + 1, x, x), "overlaps"));
    EXPECT_TRUE(IsInvalid(run(rope, x, x, y + 3), "overlaps"));
    EXPECT_EQ(std::count(y, y + 8, 0.0f), 8);
  }
}

}  // namespace
}  // namespace lutra::test
