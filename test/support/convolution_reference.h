// The arguments of a convolution, its calls, and what it should give.
#pragma once

#include "test/support/matmul_reference.h"

namespace lutra::test {

struct FilterDeleter {
  void operator()(lutra_filter_t filter) const { lutra_delete_filter(filter); }
};
using Filter = std::unique_ptr<lutra_filter, FilterDeleter>;

// A square window, with the same padding all round.
inline lutra_window SquareWindow(size_t size, size_t stride = 1, size_t padding = 0) {
  return {{size, size}, {stride, stride}, {1, 1}, {padding, padding}, {padding, padding}};
}

// How many weights an output channel has.
inline size_t DepthOf(const lutra_convolution& shape) {
  return shape.window.size[0] * shape.window.size[1] * (shape.input_channels / shape.groups);
}

// The addresses are those of the input, the residual and the output. Each call packs the filter
// anew, and deletes it before the operator is used.
struct Convolution {
  Layer layer;
  lutra_convolution shape = {SquareWindow(1), 1, 0, 0, {}};
  size_t batch = 0, height = 1, width = 1;
  bool is_transposed = false, is_direct = false;
  size_t input_stride = shape.input_channels, output_stride = shape.output_channels;

  lutra_status PackFilter(Filter* filter, pthreadpool_t pool = nullptr) const;
  [[nodiscard]] uint32_t Flags() const { return layer.flags | (is_direct ? LUTRA_FLAG_DIRECT : 0); }

  lutra_status Create(lutra_operator_t* op) const;
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const {
    return lutra_reshape_convolution2d_nhwc(op, batch, height, width, input_stride, output_stride,
                                            workspace_size, pool);
  }
  static lutra_status Setup(lutra_operator_t op, void* workspace, const Addresses& at) {
    return lutra_setup_convolution2d_nhwc(op, workspace, at[0], at[1], at[2]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const;

  [[nodiscard]] Shape OutputShape() const;
  [[nodiscard]] size_t OutputPixels() const { return Count(Slice(OutputShape(), 0, 3)); }
  [[nodiscard]] size_t InputSpan() const {
    return SpanOfRows(batch * height * width, shape.input_channels, input_stride);
  }
  [[nodiscard]] size_t OutputSpan() const {
    return SpanOfRows(OutputPixels(), shape.output_channels, output_stride);
  }
  // Whether the library is free to use Winograd's method.
  [[nodiscard]] bool MayBeInexact() const;
  // Looks at every `step`th pixel, from the last back. The residual may be empty. Where the result
  // may be inexact, it is checked only if there is no activation and no residual.
  [[nodiscard]] std::string FindFault(const std::vector<Bits>& x, const std::vector<Bits>& residual,
                                      const std::vector<Bits>& y, size_t step = 1) const;
};

// With random weights of that kind, and a typical layer.
Convolution TypicalConvolution(const lutra_convolution& shape, const WeightsKind& kind,
                               lutra_datatype input, const Shape& images,
                               lutra_quantize_input quantize = {});

}  // namespace lutra::test
