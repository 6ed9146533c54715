// Weights as a caller has them, and the value of each.
#pragma once

#include "test/support/blocks_reference.h"
#include "test/support/row_reference.h"

namespace lutra::test {

struct WeightsDeleter {
  void operator()(lutra_weights_t weights) const { lutra_delete_weights(weights); }
};
using PackedWeights = std::unique_ptr<lutra_weights, WeightsDeleter>;

inline constexpr lutra_datatype kWeightCodes[] = {kQint8, kQuint8, kQint4, kQuint4};

// What random weights are like.
struct WeightsKind {
  // lutra_datatype_invalid for GGUF's blocks.
  lutra_datatype type;
  lutra_block_format format = {};
  // For other codes. With no block size, there is a scale for the tensor or for each channel.
  size_t block_size = 0;
  bool has_one_scale = false, has_zero_points = false;
  lutra_datatype scale_type = kFp32;
  bool is_transposed = false;

  [[nodiscard]] bool IsGguf() const { return type == lutra_datatype_invalid; }
  [[nodiscard]] std::string Name() const;
};

inline WeightsKind Gguf(lutra_block_format format) { return {lutra_datatype_invalid, format}; }

struct Weights : WeightsKind {
  size_t columns = 0, depth = 0;
  Bytes data = {}, scales = {}, zero_points = {};

  [[nodiscard]] lutra_weight_scales Scales() const {
    return {scale_type, block_size, scales.size() / SizeOf(scale_type), DataOrNull(scales),
            DataOrNull(zero_points)};
  }
  lutra_status Pack(PackedWeights* packed, pthreadpool_t pool = nullptr) const;

  [[nodiscard]] size_t Blocks() const {
    return block_size == 0 ? 1 : (depth + block_size - 1) / block_size;
  }
  [[nodiscard]] bool IsByChannel() const { return IsCode(type) && Blocks() <= 1; }
  // How many neighbouring weights of a column have their products summed exactly.
  [[nodiscard]] size_t Group() const;
  [[nodiscard]] QuantizedElement Quantized(size_t column, size_t k) const;
  [[nodiscard]] float Value(size_t column, size_t k) const;
};

// Their codes are anything, and their values are about as large as a model's.
Weights RandomWeights(const WeightsKind& kind, size_t columns, size_t depth, uint64_t seed = 1);

}  // namespace lutra::test
