#include <cfloat>
#include <cmath>

#include "test/support/guarded_run.h"
#include "test/support/sampling_reference.h"

namespace lutra::test {
namespace {

constexpr double kLastDraw = 1 - 0x1p-24;
constexpr lutra_sampling kPlain = {1, 1, 0, 0};

Elements Apply(const Sample& sample, const Elements& logits, const Elements& draws,
               RunOptions options = {}) {
  options.is_in_place = false;
  return ApplyOnEveryIsa(sample, {{sample.datatype, logits}, {kFp32, draws}}, kInt32, sample.rows,
                         options);
}

// One token for each draw, all from the same logits.
Elements Tokens(const lutra_sampling& sampling, const std::vector<double>& logits,
                const std::vector<double>& draws) {
  const Shape batch = {draws.size(), logits.size()};
  return Apply({kFp32, sampling, batch[0], batch[1]},
               DenseView({logits.size()}).Expand(BitsOf(kFp32, logits), batch),
               BitsOf(kFp32, draws));
}

// Of the probabilities 1/8, 1/2, 1/8 and 1/4.
std::vector<double> Eighths() {
  return {std::log(0.125), std::log(0.5), std::log(0.125), std::log(0.25)};
}

TEST(Sample, TopPKeepsTheShortestPrefixThatReachesIt) {
  EXPECT_EQ(Tokens({1, 0.6f, 0, 0}, Eighths(), {0, 0.66, 0.67, kLastDraw}), (Elements{1, 1, 3, 3}));
  EXPECT_EQ(Tokens(kPlain, Eighths(), {0, 0.49, 0.51, 0.76, 0.88, kLastDraw}),
            (Elements{1, 1, 3, 0, 2, 2}));
  EXPECT_EQ(Tokens({1, 0, 0, 0}, Eighths(), {0, kLastDraw}), (Elements{1, 1}));
}

TEST(Sample, TopPCountsWhatTopKHasLeft) {
  EXPECT_EQ(Tokens({1, 1, 0, 3}, Eighths(), {0.57, 0.58, kLastDraw}), (Elements{1, 3, 0}));
  EXPECT_EQ(Tokens({1, 0.6f, 0, 2}, Eighths(), {kLastDraw}), (Elements{1}));
}

TEST(Sample, MinPIsRelativeToTheFirstToken) {
  EXPECT_EQ(Tokens({1, 1, 0.3f, 0}, Eighths(), {0.66, kLastDraw}), (Elements{1, 3}));
  EXPECT_EQ(Tokens({1, 1, 1, 0}, {2, 1, 2}, {0.4, kLastDraw}), (Elements{0, 2}));
}

TEST(Sample, TemperatureZeroGivesTheFirstGreatestLogit) {
  EXPECT_EQ(Tokens({0, 1, 0, 0}, {-INFINITY, -0.0, 0, -1}, {0, kLastDraw}), (Elements{1, 1}));
}

TEST(Sample, TakesExtremeTemperatures) {
  for (const float temperature : {FLT_TRUE_MIN, 1e-30f})
    EXPECT_EQ(Tokens({temperature, 1, 0, 0}, {3e30, 1, 3e30, -3e38}, {0.4, kLastDraw}),
              (Elements{0, 2}));
  EXPECT_EQ(Tokens({FLT_MAX, 1, 0, 0}, {1, -INFINITY, 90}, {0.4, kLastDraw}), (Elements{2, 0}));
}

TEST(Sample, NeverGivesAMaskedToken) {
  for (const size_t channels : {10, 300, 5000}) {
    std::vector<double> logits(channels, -HUGE_VAL);
    logits[3] = logits[5] = logits[8] = 0.3;
    for (const uint32_t top_k : {0, 7})
      EXPECT_EQ(Tokens({0.7f, 1, 0, top_k}, logits, {0, 0.5, kLastDraw}), (Elements{3, 5, 8}));
  }
}

TEST(Sample, FollowsTheReference) {
  const lutra_sampling samplings[] = {
      kPlain,          {0.7f, 0.9f, 0, 0}, {1.5f, 1, 0.05f, 0}, {0.8f, 0.95f, 0.02f, 40},
      {1, 1, 0, 2000}, {0, 0.5f, 0.5f, 9}};
  size_t n = 0;
  // The narrower the logits, the more of them have to be put in order.
  for (const size_t channels : {300, 1, 2, 4500, 33, 255, 256, 1500}) {
    for (const double radius : {1, 30, 400}) {
      for (const lutra_sampling& sampling : samplings) {
        if (!IsSampled(3)) continue;
        const Sample sample = {kRowFloats[n / 2 % 3], sampling, Draws(channels < 1000 ? 12 : 4, 12),
                               channels, channels + n % 2};
        const Elements logits = Uniform(sample.datatype, sample.Span(), 0, radius, n),
                       draws = Uniform(kFp32, sample.rows, 0.5, 0.4999, n + 999);
        const Elements tokens = Apply(sample, logits, draws, NthOptions(n++));
        for (size_t row = 0; row < sample.rows; row++) {
          ASSERT_TRUE(Distribution(sample, logits, row)
                          .Allows(static_cast<float>(ValueOf(kFp32, draws[row])), tokens[row]))
              << n << " " << row;
        }
      }
    }
  }
}

TEST(Sample, ARowGivesTheSameTokenInAnyBatchAndOnAnyPool) {
  for (const Shape& shape : {Shape{600, 30}, {7, 5000}, {1, 70000}}) {
    for (const uint32_t top_k : {0, 20}) {
      if (!IsSampled(4)) continue;
      const Sample sample = {kFp32, {0.9f, 0.9f, 0, top_k}, shape[0], shape[1]};
      const Elements logits = Uniform(kFp32, sample.Span(), 0, 8),
                     draws = Uniform(kFp32, sample.rows, 0.5, 0.4999, 9),
                     tokens = Apply(sample, logits, draws);
      const CountingPool counting;
      for (pthreadpool_t pool : {counting.Get(), Pool()})
        EXPECT_EQ(Apply(sample, logits, draws, {Mode::kLifecycle, pool}), tokens);
      if (top_k == 0) {
        EXPECT_GT(counting.MostTasks(), 1);
      }
      const size_t last = sample.rows - 1;
      EXPECT_EQ(Apply({kFp32, sample.sampling, 1, shape[1]},
                      Slice(logits, last * shape[1], shape[1]), {draws[last]})[0],
                tokens[last]);
    }
  }
}

TEST(Sample, AnInvalidRowFailsTheRunAndNoTokenIsWritten) {
  for (const lutra_datatype type : kRowFloats) {
    for (const size_t rows : {3, 600}) {
      for (const double bad : {double{NAN}, -double{NAN}, HUGE_VAL, -HUGE_VAL}) {
        const Sample sample = {type, {bad > 0 ? 0.0f : 1.0f, 1, 0, 0}, rows, 5};
        Elements logits(sample.Span());
        std::fill_n(logits.end() - 5, 5, BitsOf(type, -HUGE_VAL));
        logits.back() = BitsOf(type, bad) | (std::signbit(bad) ? BitsOf(type, -0.0) : 0);
        const std::vector<float> draws(rows);
        std::vector<int32_t> tokens(rows, -7);
        EXPECT_TRUE(
            IsInvalid(sample.RunEagerly({Pack(type, logits).data(), draws.data(), tokens.data()}),
                      "row " + std::to_string(rows - 1) + " of logits"));
        EXPECT_EQ(tokens, std::vector<int32_t>(rows, -7));
      }
    }
  }
}

TEST(Sample, NeedsAFewRowsOfWorkspaceAtMost) {
  EXPECT_EQ(WorkspaceSize(Sample{kFp32, kPlain, 1000, 10}, FakePool(4)), 0);
  EXPECT_LE(WorkspaceSize(Sample{kFp32, {1, 1, 0, 50}, 1, 1000000}), 300000);
  EXPECT_LE(WorkspaceSize(Sample{kFp32, kPlain, 1000, 100000}, FakePool(4)), 4 * 8 * 400000);
}

TEST(Sample, RefusesBadArguments) {
  for (const Mode mode : kModes) {
    const float logits[8] = {}, draws[] = {0, 1, -0.5f, NAN};
    int32_t tokens[2] = {-7, -7};
    const auto run = [&](const Sample& sample, const void* draw) {
      return Perform(sample, mode, {logits, draw, tokens});
    };
    EXPECT_TRUE(Succeeds(Perform(Sample{kFp32, kPlain, 0, 4}, mode, Addresses(3))));
    EXPECT_TRUE(IsUnsupported(run({kQint8, kPlain, 1, 4}, draws), "datatype"));
    for (const float bad : {-1.0f, NAN, INFINITY}) {
      EXPECT_TRUE(IsInvalid(run({kFp32, {bad, 1, 0, 0}, 1, 4}, draws), "temperature is"));
      EXPECT_TRUE(IsInvalid(run({kFp32, {1, bad, 0, 0}, 1, 4}, draws), "top_p is"));
      EXPECT_TRUE(IsInvalid(run({kFp32, {1, 1, bad, 0}, 1, 4}, draws), "min_p is"));
    }
    EXPECT_TRUE(IsInvalid(run({kFp32, kPlain, 1, 4, 4, 1}, draws), "flags is"));
    EXPECT_TRUE(IsInvalid(run({kFp32, kPlain, 1, 0}, draws), "channels is 0"));
    EXPECT_TRUE(IsInvalid(run({kFp32, kPlain, 2, 4, 3}, draws), "stride is 3"));
    EXPECT_TRUE(IsInvalid(run({kFp32, kPlain, 1, 4}, nullptr), "draws is NULL"));
    EXPECT_TRUE(IsInvalid(run({kFp32, kPlain, 1, 4}, tokens), "overlaps"));
    EXPECT_TRUE(IsInvalid(run({kFp32, kPlain, 2, 4}, draws), "draws[1] is 1"));
    for (const float* draw : {draws + 2, draws + 3})
      EXPECT_TRUE(IsInvalid(run({kFp32, kPlain, 1, 4}, draw), "draws[0] is"));
    EXPECT_EQ(std::count(tokens, tokens + 2, -7), 2);
  }
  lutra_operator_t op = nullptr;
  EXPECT_TRUE(IsInvalid(lutra_create_sample_nc(kFp32, nullptr, 0, &op), "sampling is NULL"));
}

}  // namespace
}  // namespace lutra::test
