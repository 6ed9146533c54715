// A softmax's arguments, its calls, and what it should give.
#pragma once

#include <string>

#include "test/support/row_reference.h"

namespace lutra::test {

struct Softmax {
  lutra_datatype input, output;
  Shape shape;
  uint32_t flags = 0;
  float scale = 1;
  int32_t axis = -1;
  lutra_datatype mask = lutra_datatype_invalid;
  // No strides mean a dense mask.
  Shape mask_shape = {}, mask_strides = {};
  lutra_quantization_params input_quantization = {}, output_quantization = {};

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_softmax_nd(input, output, mask, scale, &input_quantization,
                                   &output_quantization, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const {
    return lutra_reshape_softmax_nd(op, shape.size(), shape.data(), axis, MaskLayout().get(),
                                    workspace_size, pool);
  }
  static lutra_status Setup(lutra_operator_t op, void* workspace, const Addresses& at) {
    return lutra_setup_softmax_nd(op, workspace, at[0], at[1], at[2]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_softmax_nd(input, output, mask, scale, &input_quantization,
                                &output_quantization, flags, shape.size(), shape.data(), axis,
                                MaskLayout().get(), at[0], at[1], at[2], pool);
  }

  // Null without a mask.
  [[nodiscard]] std::unique_ptr<lutra_layout> MaskLayout() const;
  // What the mask's elements are packed as.
  [[nodiscard]] lutra_datatype MaskStorage() const { return IsFloat(mask) ? mask : kQuint8; }
  [[nodiscard]] View MaskView() const {
    return mask_strides.empty() ? DenseView(mask_shape) : View{mask_shape, mask_strides};
  }
  [[nodiscard]] size_t MaskSpan() const {
    return mask == lutra_datatype_invalid ? 0 : MaskView().Span();
  }
};

// The first result that is not within its bound, or "" if there is none.
std::string FindFault(const Softmax& softmax, const std::vector<Bits>& x,
                      const std::vector<Bits>& mask, const std::vector<Bits>& y);

}  // namespace lutra::test
