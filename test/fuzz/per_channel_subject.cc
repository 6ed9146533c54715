#include "test/fuzz/subject.h"
#include "test/support/fused_reference.h"
#include "test/support/quantized_reference.h"

namespace lutra::test {
namespace {

class PerChannelSubject : public SubjectOf<PerChannelSubject> {
 public:
  explicit PerChannelSubject(Arguments& arguments)
      : from_(arguments.Datatype()),
        to_(arguments.Datatype()),
        flags_(arguments.Arithmetic()),
        channels_(arguments.ConsumeIntegralInRange<size_t>(0, 5)) {
    for (auto& channel : channels_) channel = arguments.Quantization(IsFloat(from_) ? to_ : from_);
  }
  void DrawShapes(Arguments& arguments) {
    shape_ = arguments.AnyShape();
    axis_ = arguments.Axis(shape_);
    if (!shape_.empty() && !arguments.Strays()) shape_[Axis()] = channels_.size();
  }
  lutra_status Create(lutra_operator_t* op) const override {
    return lutra_create_convert_per_channel_nd(from_, to_, channels_.size(), channels_.data(),
                                               flags_, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    return lutra_reshape_convert_per_channel_nd(op, shape_.size(), shape_.data(), axis_, pool);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return lutra_setup_convert_per_channel_nd(op, b.inputs[0], b.outputs[0]);
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    return lutra_run_convert_per_channel_nd(from_, to_, channels_.size(), channels_.data(), flags_,
                                            shape_.size(), shape_.data(), axis_, b.inputs[0],
                                            b.outputs[0], pool);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override { return {{from_, Count(shape_)}}; }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape& shape) const override {
    return {{to_, Count(shape)}};
  }
  [[nodiscard]] bool IsRight(const Shape& shape, lutra_status status,
                             const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    for (size_t i = 0; i < Count(shape); i += JudgingStep(Count(shape))) {
      const auto& channel = channels_[i / DenseView(shape).strides[Axis()] % channels_.size()];
      if (!Judge({lutra_unary_convert, from_, to_, {}, channel, channel, FlagsOfChannel(flags_)},
                 LoadBits(from_, inputs[0].data(), i), LoadBits(to_, outputs[0].data(), i))
               .is_right)
        return false;
    }
    return status == lutra_status_success;
  }

 private:
  [[nodiscard]] size_t Axis() const {
    return (shape_.size() + static_cast<size_t>(axis_)) % shape_.size();
  }

  lutra_datatype from_, to_;
  uint32_t flags_;
  std::vector<lutra_quantization_params> channels_;
  Shape shape_;
  int32_t axis_ = 0;
};

const FuzzedFamily kFamily("per_channel", Draw<PerChannelSubject>);

}  // namespace
}  // namespace lutra::test
