// What the layers with weights share: their bias, their activation and their datatypes.
#pragma once

#include "weights.h"

namespace lutra {

// It does not change once it is made, so any threads may call it at once.
class Layer {
 public:
  // `activation` is a unary operator's number and its two parameters.
  Layer(Weights weights, nb::handle bias, nb::handle quantize_input, nb::handle activation,
        uint32_t flags);

  const Weights& weights() const { return weights_; }
  Operator create(const lutra_layer& described) const;

  // One call's tensors. `described` points into it, and into the input.
  struct Use {
    Type type;
    Tensor residual;
    lutra_quantization_params product = {};
    lutra_layer described = {};

    // Makes the residual, if there is one, a dense tensor of that shape.
    void spread_residual(Call& call, const Shape& output_shape);
  };
  void describe(Call& call, const Tensor& x, nb::handle residual, nb::handle product_quantization,
                const Wanted& wanted, Use& use) const;

 private:
  Weights weights_;
  std::vector<uint32_t> bias_;
  lutra_layer options_ = {};
  uint32_t flags_;
};

}  // namespace lutra
