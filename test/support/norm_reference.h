// A norm's arguments, its calls, and what it should give.
#pragma once

#include <string>

#include "test/support/row_reference.h"

namespace lutra::test {

inline constexpr lutra_norm kNorms[] = {lutra_norm_layer, lutra_norm_rms, lutra_norm_l2};

// The addresses are those of the input, residual, weight, bias, sum and output.
struct Norm {
  lutra_norm type;
  lutra_datatype datatype;
  size_t rows = 0, channels = 0;
  float epsilon = 1e-5f;
  size_t input_stride = channels, output_stride = channels;
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_normalize_nc(type, datatype, epsilon, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const {
    return lutra_reshape_normalize_nc(op, rows, channels, input_stride, output_stride,
                                      workspace_size, pool);
  }
  static lutra_status Setup(lutra_operator_t op, void* workspace, const Addresses& at) {
    return lutra_setup_normalize_nc(op, workspace, at[0], at[1], at[2], at[3], at[4], at[5]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_normalize_nc(type, datatype, epsilon, flags, rows, channels, input_stride,
                                  output_stride, at[0], at[1], at[2], at[3], at[4], at[5], pool);
  }

  [[nodiscard]] lutra_datatype WeightType() const {
    return (flags & LUTRA_FLAG_FP32_WEIGHTS) != 0 ? kFp32 : datatype;
  }
  [[nodiscard]] size_t Span(size_t stride) const { return SpanOfRows(rows, channels, stride); }
};

// The addresses are those of the input, weight, bias and output.
struct GroupNorm {
  lutra_datatype datatype;
  size_t groups;
  // [batch, pixels, channels].
  Shape shape = {};
  float epsilon = 1e-5f;
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_group_norm_nwc(datatype, groups, epsilon, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const {
    return lutra_reshape_group_norm_nwc(op, shape[0], shape[1], shape[2], workspace_size, pool);
  }
  static lutra_status Setup(lutra_operator_t op, void* workspace, const Addresses& at) {
    return lutra_setup_group_norm_nwc(op, workspace, at[0], at[1], at[2], at[3]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_group_norm_nwc(datatype, groups, epsilon, flags, shape[0], shape[1], shape[2],
                                    at[0], at[1], at[2], at[3], pool);
  }

  // The layer norm of one group.
  [[nodiscard]] Norm OfGroup() const {
    const size_t count = shape[1] * (shape[2] / groups);
    return {lutra_norm_layer, datatype, 1, count, epsilon, count, count, flags};
  }
  [[nodiscard]] lutra_datatype WeightType() const { return OfGroup().WeightType(); }
};

// An input that is empty is missing.
struct NormInputs {
  std::vector<Bits> input, residual = {}, weight = {}, bias = {};
};

// The input plus any residual, gaps and all.
std::vector<Bits> SumOf(const Norm& norm, const NormInputs& inputs);

// The first result of a finite row that is not within its bound, or "" if there is none.
std::string FindFault(const Norm& norm, const NormInputs& inputs, const std::vector<Bits>& y);
std::string FindFault(const GroupNorm& norm, const NormInputs& inputs, const std::vector<Bits>& y);

}  // namespace lutra::test
