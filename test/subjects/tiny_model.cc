#include "test/subjects/tiny_model.h"

#include "test/support/blocks_reference.h"
#include "test/support/row_reference.h"

namespace lutra::test {
namespace {

model Sizes(size_t width, size_t hidden_width, size_t head_width, size_t rotary_width,
            lutra_datatype cache_datatype) {
  model m = {};
  m.vocabulary = TinyModel::kVocabulary;
  m.width = width;
  m.hidden_width = hidden_width;
  m.layer_count = 2;
  m.head_width = head_width;
  m.heads = 4;
  m.key_value_heads = 2;
  m.rotary_width = rotary_width;
  m.rope_base = 10000;
  m.epsilon = 1e-5f;
  m.cache_datatype = cache_datatype;
  return m;
}

}  // namespace

const TinyModel& TinyModel::Quantized() {
  static const TinyModel quantized(
      Sizes(256, 96, 32, 32, kFp16),
      {lutra_block_format_q6_k,
       // The first layer's matrices are packed together, and the second's apart.
       lutra_block_format_q4_k, lutra_block_format_q4_k, lutra_block_format_q4_k,
       lutra_block_format_q5_0, lutra_block_format_q4_0, lutra_block_format_q4_0,
       lutra_block_format_mxfp4, lutra_block_format_q5_k, lutra_block_format_q8_0,
       lutra_block_format_iq4_xs, lutra_block_format_q4_1, lutra_block_format_q5_1,
       lutra_block_format_iq4_nl, kBf16, lutra_block_format_q6_k},
      true);
  return quantized;
}

const TinyModel& TinyModel::Floats() {
  static const TinyModel floats(Sizes(40, 56, 12, 6, kFp32),
                                {kBf16, kFp16, kFp16, kFp32, kBf16, kFp16, kFp16, kFp32, kBf16,
                                 kFp32, kFp32, kFp16, kBf16, kFp32, kFp16},
                                false);
  return floats;
}

TinyModel::TinyModel(const model& sizes, const std::vector<Type>& types, bool has_rope_divisors)
    : model_(sizes), layers_(sizes.layer_count) {
  model& m = model_;
  const size_t query_width = m.heads * m.head_width, key_width = m.key_value_heads * m.head_width;
  auto type = types.begin();
  m.embedding = Matrix(*type++, m.vocabulary, m.width);
  for (layer& each : layers_) {
    // Larger queries and keys would let one key have all the attention.
    each.attention_norm = Vector(m.width, 0.25);
    for (size_t i = 0; i < 3; i++)
      each.query_key_value[i] = Matrix(*type++, i == 0 ? query_width : key_width, m.width);
    each.attention_output = Matrix(*type++, m.width, query_width);
    each.feed_forward_norm = Vector(m.width, 1);
    for (matrix& half : each.gate_and_up) half = Matrix(*type++, m.hidden_width, m.width);
    each.down = Matrix(*type++, m.width, m.hidden_width);
  }
  m.layers = layers_.data();
  m.final_norm = Vector(m.width, 1);
  m.output = type == types.end() ? m.embedding : Matrix(*type, m.vocabulary, m.width);
  if (has_rope_divisors) m.rope_divisors = Vector(m.rotary_width / 2, 2);
}

matrix TinyModel::Matrix(Type type, size_t outputs, size_t inputs) {
  const size_t count = outputs * inputs, seed = tensors_.size() + 1;
  if (const auto* format = std::get_if<lutra_block_format>(&type)) {
    tensors_.push_back(RandomBlocks(*format, count, seed));
    return {lutra_datatype_invalid, *format, outputs, inputs, tensors_.back().data()};
  }
  const lutra_datatype datatype = std::get<lutra_datatype>(type);
  tensors_.push_back(Pack(datatype, Uniform(datatype, count, 0, 0.5, seed)));
  return {datatype, {}, outputs, inputs, tensors_.back().data()};
}

const float* TinyModel::Vector(size_t length, double center) {
  tensors_.push_back(Pack(kFp32, Uniform(kFp32, length, center, center / 2, tensors_.size() + 1)));
  return reinterpret_cast<const float*>(tensors_.back().data());
}

lutra_status TinyModel::Predict(const int32_t* tokens, size_t sequences, size_t count,
                                size_t at_a_time, pthreadpool_t pool, float* logits) const {
  decoder d;
  lutra_status status = create_decoder(&d, &model_, sequences, count, pool);
  for (size_t first = 0; first < count && status == lutra_status_success; first += at_a_time) {
    const size_t end = std::min(first + at_a_time, count);
    std::vector<int32_t> part;
    for (size_t i = 0; i < sequences; i++)
      part.insert(part.end(), tokens + i * count + first, tokens + i * count + end);
    status = feed(&d, part.data(), end - first);
  }
  if (status == lutra_status_success) std::copy_n(d.logits, sequences * kVocabulary, logits);
  destroy_decoder(&d);
  return status;
}

}  // namespace lutra::test
