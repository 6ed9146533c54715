// A whole model's logits. test/generate_text/test_logits.py holds their values to a reference.
#include "test/subjects/subject.h"
#include "test/subjects/tiny_model.h"

namespace lutra::test {
namespace {

constexpr size_t kSequences = 2, kTokens = 19, kVocabulary = TinyModel::kVocabulary;

struct LanguageModelSubject : Subject {
  LanguageModelSubject(const TinyModel& (*of)(), size_t tokens_at_a_time)
      : tiny(of), at_a_time(tokens_at_a_time) {}

  lutra_status Run(Mode, const Addresses& at, pthreadpool_t pool) const override {
    return tiny().Predict(at[0], kSequences, kTokens, at_a_time, pool, at[1]);
  }
  [[nodiscard]] std::vector<Tensor> Tensors() const override {
    return {{kInput, kInt32, kSequences * kTokens}, {kOutput, kFp32, kSequences * kVocabulary}};
  }
  void Prepare(Data& data) const override {
    std::vector<Bits> tokens = Unpack(kInt32, data[0]);
    for (Bits& token : tokens) token %= kVocabulary;
    data[0] = Pack(kInt32, tokens);
  }
  // Each sequence has the bits that it has alone, a token at a time.
  [[nodiscard]] bool IsRight(const Data& data) const override {
    Bytes alone(data[1].size());
    const int32_t* tokens = Address(data[0].data());
    float* logits = Address(alone.data());
    for (size_t i = 0; i < kSequences; i++) {
      if (tiny().Predict(tokens + i * kTokens, 1, kTokens, 1, nullptr, logits + i * kVocabulary))
        return false;
    }
    return alone == data[1];
  }

  const TinyModel& (*tiny)();
  size_t at_a_time;
};

// The two cases of a model have the same digest.
Cases Digests() {
  Cases cases;
  const auto add = [&](const std::string& name, const TinyModel& (*tiny)()) {
    cases.push_back({"prefilled_" + name, std::make_shared<LanguageModelSubject>(tiny, kTokens)});
    cases.push_back({"decoded_" + name, std::make_shared<LanguageModelSubject>(tiny, 1)});
  };
  add("language_model_of_floats", TinyModel::Floats);
  add("quantized_language_model_with_an_fp16_cache", TinyModel::Quantized);
  return cases;
}

// Its operators' own families have the workloads, and the subjects to fuzz.
const Family kFamily("language_model", {{}, Digests, [] { return Cases(); }});

}  // namespace
}  // namespace lutra::test
