// Sampling's arguments, its calls, and what it should give.
#pragma once

#include "test/support/row_reference.h"

namespace lutra::test {

struct Sample {
  lutra_datatype datatype;
  lutra_sampling sampling;
  size_t rows = 0, channels = 0, stride = channels;
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_sample_nc(datatype, &sampling, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const {
    return lutra_reshape_sample_nc(op, rows, channels, stride, workspace_size, pool);
  }
  static lutra_status Setup(lutra_operator_t op, void* workspace, const Addresses& at) {
    return lutra_setup_sample_nc(op, workspace, at[0], at[1], at[2]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_sample_nc(datatype, &sampling, flags, rows, channels, stride, at[0], at[1],
                               at[2], pool);
  }

  [[nodiscard]] size_t Span() const { return SpanOfRows(rows, channels, stride); }
};

// One row's tokens in order, with their probabilities in double.
class Distribution {
 public:
  Distribution(const Sample& sample, const std::vector<Bits>& logits, size_t row);

  // Without a NaN or +inf, and with a finite logit.
  [[nodiscard]] bool IsValid() const { return !tokens_.empty(); }
  // Whether the draw gives the token, if the probabilities are off by as much as fp32 allows.
  [[nodiscard]] bool Allows(float draw, size_t token) const;

 private:
  // With every limit and the draw moved by this much of itself, towards the later tokens.
  [[nodiscard]] size_t RankFor(double draw, double slack) const;

  lutra_sampling sampling_;
  std::vector<size_t> tokens_;
  std::vector<double> probabilities_;
  double error_ = 0;
};

}  // namespace lutra::test
