// What the layers with weights share: their bias, their activation and their datatypes.
#pragma once

#include "weights.h"

namespace lutra {

// It does not change once it is made, so any threads may call it at once.
class Layer {
 public:
  // `activation` is a unary operator's number and its two parameters.
  Layer(Weights weights, size_t output_channels, nb::handle bias, nb::handle quantize_input,
        nb::handle activation, nb::handle arithmetic);

  const Weights& weights() const { return weights_; }
  uint32_t flags() const { return flags_; }

  // One call's tensors. `described` points into it, and into the input.
  struct Use {
    Type type;
    Tensor residual;
    lutra_quantization_params product = {};
    lutra_layer described = {};
  };
  void describe(Call& call, const Tensor& x, const Shape& output_shape, nb::handle residual,
                nb::handle product_quantization, const Wanted& wanted, Use& use) const;

 private:
  Weights weights_;
  std::vector<uint32_t> bias_;
  lutra_layer options_ = {};
  uint32_t flags_;
};

}  // namespace lutra
