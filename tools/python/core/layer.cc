#include "layer.h"

#include "arguments.h"
#include "steps.h"

namespace lutra {

Layer::Layer(Weights weights, nb::handle bias_object, nb::handle quantize_input,
             nb::handle activation, uint32_t flags)
    : weights_(std::move(weights)), flags_(flags) {
  const size_t output_channels = weights_.shape.extents[0];
  if (!quantize_input.is_none())
    options_.quantize_input =
        to_enumerator(quantize_input, "quantize_input", lutra_quantize_input_name);
  options_.activation = static_cast<lutra_unary_operator>(to_int32(activation[0], "activation"));
  options_.activation_params.clamp = {to_float(activation[1], "activation"),
                                      to_float(activation[2], "activation")};
  if (!bias_object.is_none()) {
    Call call;
    Tensor bias = call.input(bias_object, "bias", Strides::dense);
    require_shape(bias, "bias", {1, {output_channels}});
    if (is_among(bias.type.id(), {lutra_datatype_fp16, lutra_datatype_bf16}))
      call.convert(bias, datatype_of(lutra_datatype_fp32));
    if (!is_among(bias.type.id(),
                  {lutra_datatype_fp32, lutra_datatype_int32, lutra_datatype_qint32}))
      fail(PyExc_TypeError, "bias is %s; it must be float32, float16, bfloat16 or int32",
           bias.type.datatype->name);
    if (bias.type.is_quantized())
      fail(PyExc_TypeError,
           "bias is a Quantized; give its int32 codes, at the input's scale times the weight's");
    call.run();
    const auto* words = reinterpret_cast<const uint32_t*>(bias.data);
    bias_.assign(words, words + output_channels);
    options_.bias_datatype = bias.type.id();
  }
  // A layer that can take no float input is found out at its first call.
  if (options_.bias_datatype == lutra_datatype_int32 || (flags_ & ~LUTRA_FLAG_DIRECT) != 0) return;
  lutra_layer trial = options_;
  trial.input_datatype = trial.output_datatype = lutra_datatype_fp32;
  create(trial);
}

Operator Layer::create(const lutra_layer& described) const {
  if (weights_.filter)
    return create_operator(lutra_create_convolution2d_nhwc, weights_.filter.get(), &described,
                           flags_);
  return create_operator(lutra_create_fully_connected_nc, weights_.packed.get(), &described,
                         flags_);
}

void Layer::describe(Call& call, const Tensor& x, nb::handle residual,
                     nb::handle product_quantization, const Wanted& wanted, Use& use) const {
  use.type = result_type(x.type.datatype, wanted);
  require_quantization(x.type, "x");
  require_result_quantization(use.type);
  lutra_layer& described = use.described = options_;
  described.input_datatype = x.type.id();
  described.output_datatype = use.type.id();
  described.bias = bias_.empty() ? nullptr : bias_.data();
  described.input_quantization = &x.type.params;
  described.output_quantization = &use.type.params;
  if (!product_quantization.is_none()) {
    use.product =
        quantized_type(use.type.datatype, product_quantization, "product_quantization").params;
    described.product_quantization = described.activation_quantization = &use.product;
  }
  if (residual.is_none()) return;
  use.residual = call.input(residual, "residual");
  require_same_dtype(use.type, "the result", use.residual.type, "residual");
  require_quantization(use.residual.type, "residual");
  described.residual_quantization = &use.residual.type.params;
}

void Layer::Use::spread_residual(Call& call, const Shape& output_shape) {
  if (described.residual_quantization == nullptr) return;
  broadcast_to(residual, "residual", output_shape);
  call.arrange(residual, Strides::dense);
}

}  // namespace lutra
