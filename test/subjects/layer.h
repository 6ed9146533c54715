// What the subjects of the fully connected layer and of convolution share.
#pragma once

#include "test/subjects/subject.h"
#include "test/support/matmul_reference.h"

namespace lutra::test {

inline Layer DrawLayer(Arguments& draw, const Weights& weights) {
  Layer layer = {weights, draw.Datatype()};
  if (draw.Bool() && layer.weights.columns < 200)
    layer.bias = Pack(layer.bias_type, Uniform(layer.bias_type, layer.weights.columns, 0, 999));
  if (draw.Bool()) layer.output = draw.Datatype();
  if (draw.Bool()) layer.quantize = draw.Named(lutra_quantize_input_name);
  if (draw.Bool()) layer.activation = draw.Named(lutra_unary_operator_name);
  layer.activation_params = draw.UnaryParams();
  if (IsCode(layer.input)) layer.input_codes = draw.Quantization(layer.input);
  if (IsCode(layer.output)) layer.output_codes = draw.Quantization(layer.output);
  for (auto* codes : {&layer.product_codes, &layer.activation_codes, &layer.residual_codes}) {
    if (IsCode(layer.output) && draw.Bool()) *codes = draw.Quantization(layer.output);
  }
  layer.flags = draw.Flags(IsCode(layer.input) ? LUTRA_FLAG_ARITHMETIC_TFLITE : 0);
  return layer;
}

inline std::vector<Tensor> LayerTensors(const Layer& layer, size_t inputs, size_t outputs,
                                        bool has_residual) {
  const bool adds = IsCode(layer.output) ? layer.residual_codes.has_value() : has_residual;
  return {{kInput, layer.input, inputs},
          {IsCode(layer.output) ? kInput : kOptionalInput, layer.output, adds ? outputs : 0},
          {kOutput, layer.output, outputs}};
}

}  // namespace lutra::test
