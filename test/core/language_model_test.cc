// Nothing but a sequence's own tokens changes a bit of its logits.
#include <cmath>
#include <cstring>

#include "test/subjects/tiny_model.h"
#include "test/support/guarded_run.h"

namespace lutra::test {
namespace {

constexpr size_t kVocabulary = TinyModel::kVocabulary;
using Tokens = std::vector<int32_t>;

Tokens RandomTokens(size_t count, uint64_t seed) {
  Random random(seed);
  Tokens tokens(count);
  for (int32_t& token : tokens) token = random.Between(0, kVocabulary - 1);
  return tokens;
}

Elements BitsOfLogits(const float* logits) {
  EXPECT_TRUE(std::all_of(logits, logits + kVocabulary, [](float x) { return std::isfinite(x); }));
  Elements bits(kVocabulary);
  std::memcpy(bits.data(), logits, kVocabulary * sizeof *logits);
  return bits;
}

// The logits of the text, which comes after so many other sequences in the batch.
Elements Logits(const TinyModel& tiny, const Tokens& text, size_t at_a_time, size_t others = 0,
                pthreadpool_t pool = nullptr) {
  Tokens batch = RandomTokens(others * text.size(), 99);
  batch.insert(batch.end(), text.begin(), text.end());
  std::vector<float> logits((others + 1) * kVocabulary);
  EXPECT_TRUE(Succeeds(
      tiny.Predict(batch.data(), others + 1, text.size(), at_a_time, pool, logits.data())));
  return BitsOfLogits(&logits[others * kVocabulary]);
}

const TinyModel* const kModels[] = {&TinyModel::Quantized(), &TinyModel::Floats()};

// Or else the tests below would show little.
TEST(LanguageModel, DependsOnEveryTokenAndOnTheirOrder) {
  for (const TinyModel* tiny : kModels) {
    const Tokens text = {3, 70, 12, 41, 8};
    const Elements logits = Logits(*tiny, text, text.size());
    for (size_t i = 0; i < text.size(); i++) {
      Tokens other = text;
      other[i]++;
      EXPECT_NE(Logits(*tiny, other, text.size()), logits) << i;
    }
    EXPECT_NE(Logits(*tiny, {70, 3, 12, 41, 8}, text.size()), logits);
  }
}

TEST(LanguageModel, IsTheSameOnEveryIsaInAnyStepsBatchAndPool) {
  for (const TinyModel* tiny : kModels) {
    const Tokens text = RandomTokens(35, 1);
    const Elements expected = OnEveryIsa(kFp32, [&] { return Logits(*tiny, text, 1); });
    EXPECT_EQ(OnEveryIsa(kFp32, [&] { return Logits(*tiny, text, text.size()); }), expected);
    Random random(2);
    for (size_t i = 0, draws = Draws(24, 6); i < draws; i++) {
      const size_t at_a_time = 1 + random.Next() % text.size(), others = random.Next() % 4;
      pthreadpool_t pool = i % 2 == 0 ? Pool() : FakePool(2 + random.Next() % 15);
      EXPECT_EQ(Logits(*tiny, text, at_a_time, others, pool), expected) << "in draw " << i;
    }
  }
}

TEST(LanguageModel, TakesALongPromptInSeveralSteps) {
  const TinyModel& tiny = TinyModel::Floats();
  const Tokens text = RandomTokens(max_step_tokens + 1, 3);
  EXPECT_EQ(Logits(tiny, text, text.size(), 1, Pool()), Logits(tiny, text, 50));
}

TEST(LanguageModel, ForgetsTokensThatAreTakenBackFromOneSequence) {
  for (const TinyModel* tiny : kModels) {
    decoder d;
    ASSERT_TRUE(Succeeds(create_decoder(&d, tiny->Get(), 2, 9, nullptr)));
    EXPECT_TRUE(Succeeds(feed(&d, Tokens{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}.data(), 5)));
    d.lengths[0] = 1;
    EXPECT_TRUE(Succeeds(feed(&d, Tokens{11, 12, 13, 14}.data(), 2)));
    EXPECT_EQ(BitsOfLogits(d.logits), Logits(*tiny, {1, 11, 12}, 1));
    EXPECT_EQ(BitsOfLogits(d.logits + kVocabulary), Logits(*tiny, {6, 7, 8, 9, 10, 13, 14}, 1));
    destroy_decoder(&d);
  }
}

}  // namespace
}  // namespace lutra::test
