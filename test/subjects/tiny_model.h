// A small language model with seeded random weights, for the decoder of tools/generate_text.
#pragma once

#include <deque>
#include <variant>

#include "test/support/elements.h"

extern "C" {
#include "tools/examples/generate_text/decoder.h"
}

namespace lutra::test {

class TinyModel {
 public:
  static constexpr size_t kVocabulary = 75;

  // Every one of GGUF's block formats, an output of its own, RoPE's divisors and an fp16 cache.
  static const TinyModel& Quantized();
  // fp32, fp16 and bf16, a tied output, RoPE on half of each head and an fp32 cache.
  static const TinyModel& Floats();

  [[nodiscard]] const model* Get() const { return &model_; }
  // Feeds [sequences, count] tokens, so many at a time. The logits are [sequences, kVocabulary].
  lutra_status Predict(const int32_t* tokens, size_t sequences, size_t count, size_t at_a_time,
                       pthreadpool_t pool, float* logits) const;

 private:
  using Type = std::variant<lutra_datatype, lutra_block_format>;

  // The types are the embedding's, then seven for each layer, and then any output's.
  TinyModel(const model& sizes, const std::vector<Type>& types, bool has_rope_divisors);
  matrix Matrix(Type type, size_t outputs, size_t inputs);
  const float* Vector(size_t length, double center);

  model model_;
  std::vector<layer> layers_;
  std::deque<Bytes> tensors_;
};

}  // namespace lutra::test
