// A norm's arguments, its calls, and what it should give.
#pragma once

#include <string>

#include "test/support/row_reference.h"

namespace lutra::test {

inline constexpr lutra_norm kNorms[] = {lutra_norm_layer, lutra_norm_rms, lutra_norm_l2};

struct NormAddresses {
  const void *input, *residual, *weight, *bias;
  void *sum, *output;
};

struct Norm {
  lutra_norm type;
  lutra_datatype datatype;
  size_t rows, channels;
  float epsilon = 1e-5f;
  size_t input_stride = channels, output_stride = channels;
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const;
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const;
  static lutra_status Setup(lutra_operator_t op, void* workspace, const NormAddresses& at);
  lutra_status RunEagerly(const NormAddresses& at, pthreadpool_t pool) const;

  [[nodiscard]] lutra_datatype WeightType() const {
    return (flags & LUTRA_FLAG_FP32_WEIGHTS) != 0 ? kFp32 : datatype;
  }

  // From a tensor's first element to its last.
  [[nodiscard]] size_t Span(size_t stride) const {
    return rows == 0 || channels == 0 ? 0 : (rows - 1) * stride + channels;
  }
};

// An input that is empty is missing.
struct NormInputs {
  std::vector<Bits> input, residual = {}, weight = {}, bias = {};
};

// The input plus any residual, gaps and all.
std::vector<Bits> SumOf(const Norm& norm, const NormInputs& inputs);

// The first result of a finite row that is not within its bound, or "" if there is none.
std::string FindFault(const Norm& norm, const NormInputs& inputs, const std::vector<Bits>& y);

}  // namespace lutra::test
