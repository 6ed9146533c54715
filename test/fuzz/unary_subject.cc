#include "test/fuzz/subject.h"
#include "test/support/fused_reference.h"
#include "test/support/int64_reference.h"

namespace lutra::test {
namespace {

class UnarySubject : public SubjectOf<UnarySubject> {
 public:
  explicit UnarySubject(Arguments& arguments) {
    unary_.type = arguments.ConsumeBool() ? lutra_unary_convert : arguments.UnaryOperator();
    unary_.input = arguments.Datatype();
    unary_.output = arguments.ConsumeBool() ? arguments.Datatype() : unary_.input;
    unary_.params = arguments.UnaryParams();
    unary_.input_quantization = arguments.Quantization(unary_.input);
    unary_.output_quantization = arguments.Quantization(unary_.output);
    unary_.flags =
        arguments.Arithmetic() |
        (arguments.PickValueInArray({0, 0, 0, LUTRA_FLAG_TRUNCATE, LUTRA_FLAG_NO_SATURATION}));
  }
  void DrawShapes(Arguments& arguments) {
    rows_ = arguments.Extent();
    channels_ = arguments.Extent();
    for (size_t& stride : strides_)
      stride =
          (arguments.Strays() ? 0 : channels_) + (arguments.ConsumeBool() ? arguments.Extent() : 0);
  }
  lutra_status Create(lutra_operator_t* op) const override {
    return lutra_create_unary_elementwise_nc(unary_.type, unary_.input, unary_.output,
                                             &unary_.params, &unary_.input_quantization,
                                             &unary_.output_quantization, unary_.flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    return lutra_reshape_unary_elementwise_nc(op, rows_, channels_, strides_[0], strides_[1], pool);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return lutra_setup_unary_elementwise_nc(op, b.inputs[0], b.outputs[0]);
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    return lutra_run_unary_elementwise_nc(unary_.type, unary_.input, unary_.output, &unary_.params,
                                          &unary_.input_quantization, &unary_.output_quantization,
                                          unary_.flags, rows_, channels_, strides_[0], strides_[1],
                                          pool, b.inputs[0], b.outputs[0]);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override { return {{unary_.input, Span(0)}}; }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape&) const override {
    return {{unary_.output, Span(1)}};
  }
  [[nodiscard]] bool IsRight(const Shape&, lutra_status status, const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    for (size_t i = 0; i < rows_ * channels_; i += JudgingStep(rows_ * channels_)) {
      const size_t row = i / channels_, channel = i % channels_;
      const int64_t x = LoadWide(unary_.input, inputs[0], row * strides_[0] + channel);
      const int64_t y = LoadWide(unary_.output, outputs[0], row * strides_[1] + channel);
      if (unary_.input == kInt64 || unary_.output == kInt64 ? y != ExpectedWide(unary_, x)
                                                            : !Judge(unary_, x, y).is_right)
        return false;
    }
    return status == lutra_status_success;
  }

 private:
  [[nodiscard]] size_t Span(size_t tensor) const {
    return View{{rows_, channels_}, {strides_[tensor], 1}}.Span();
  }

  Unary unary_ = {};
  size_t rows_ = 0, channels_ = 0, strides_[2] = {};
};

const FuzzedFamily kFamily("unary", Draw<UnarySubject>);

}  // namespace
}  // namespace lutra::test
