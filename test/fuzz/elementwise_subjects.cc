#include <algorithm>

#include "test/fuzz/subject.h"
#include "test/support/fused_reference.h"

namespace lutra::test {
namespace {

// The references are slow, so a long tensor is judged at this many places.
size_t JudgingStep(size_t count) { return count / 200 + 1; }

lutra_unary_params DrawParams(Arguments& arguments) {
  return {{arguments.ConsumeBool() ? arguments.Float() : -arguments.Float(), arguments.Float()}};
}

class UnarySubject : public SubjectOf<UnarySubject> {
 public:
  explicit UnarySubject(Arguments& arguments) {
    unary_.type = arguments.ConsumeBool() ? lutra_unary_convert : arguments.UpTo(lutra_unary_tanh);
    unary_.input = arguments.Datatype();
    unary_.output = arguments.ConsumeBool() ? arguments.Datatype() : unary_.input;
    unary_.params = DrawParams(arguments);
    unary_.input_quantization = arguments.Quantization(unary_.input);
    unary_.output_quantization = arguments.Quantization(unary_.output);
    unary_.flags = arguments.Arithmetic();
  }
  void DrawShapes(Arguments& arguments) {
    rows_ = arguments.Extent();
    channels_ = arguments.Extent();
    for (size_t& stride : strides_)
      stride =
          (arguments.Strays() ? 0 : channels_) + (arguments.ConsumeBool() ? arguments.Extent() : 0);
  }
  [[nodiscard]] int Family() const override { return 0; }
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
      if (!Judge(unary_, LoadBits(unary_.input, inputs[0].data(), row * strides_[0] + channel),
                 LoadBits(unary_.output, outputs[0].data(), row * strides_[1] + channel))
               .is_right)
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

class BinarySubject : public SubjectOf<BinarySubject> {
 public:
  explicit BinarySubject(Arguments& arguments) {
    binary_.type = arguments.UpTo(lutra_binary_shift_right_arithmetic);
    binary_.datatype = arguments.Datatype();
    for (auto* side : {&binary_.a, &binary_.b, &binary_.output})
      *side = arguments.Quantization(binary_.datatype);
    binary_.flags = arguments.Arithmetic();
  }
  void DrawShapes(Arguments& arguments) {
    const Shape full = arguments.AnyShape();
    a_ = arguments.Within(full);
    b_ = arguments.Within(full);
  }
  [[nodiscard]] int Family() const override { return 1; }
  lutra_status Create(lutra_operator_t* op) const override {
    return lutra_create_binary_elementwise_nd(binary_.type, binary_.datatype, &binary_.a,
                                              &binary_.b, &binary_.output, binary_.flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    return lutra_reshape_binary_elementwise_nd(op, a_.size(), a_.data(), b_.size(), b_.data(),
                                               pool);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return lutra_setup_binary_elementwise_nd(op, b.inputs[0], b.inputs[1], b.outputs[0]);
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    return lutra_run_binary_elementwise_nd(
        binary_.type, binary_.datatype, &binary_.a, &binary_.b, &binary_.output, binary_.flags,
        a_.size(), a_.data(), b_.size(), b_.data(), b.inputs[0], b.inputs[1], b.outputs[0], pool);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override {
    return {{binary_.datatype, Count(a_)}, {binary_.datatype, Count(b_)}};
  }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape& shape) const override {
    return {{binary_.datatype, Count(shape)}};
  }
  [[nodiscard]] bool IsRight(const Shape& shape, lutra_status status,
                             const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    const lutra_datatype type = binary_.datatype;
    const std::vector<Bits> a = Expand(Unpack(type, inputs[0]), a_, shape),
                            b = Expand(Unpack(type, inputs[1]), b_, shape);
    for (size_t i = 0; i < a.size(); i += JudgingStep(a.size())) {
      if (!Judge(binary_, a[i], b[i], LoadBits(type, outputs[0].data(), i)).is_right) return false;
    }
    return status == lutra_status_success;
  }

 private:
  Binary binary_ = {};
  Shape a_, b_;
};

class PerChannelSubject : public SubjectOf<PerChannelSubject> {
 public:
  explicit PerChannelSubject(Arguments& arguments)
      : from_(arguments.Datatype()),
        to_(arguments.Datatype()),
        flags_(arguments.Arithmetic()),
        channels_(arguments.ConsumeIntegralInRange<size_t>(0, 5)) {
    for (auto& channel : channels_) channel = arguments.Quantization(IsCode(from_) ? from_ : to_);
  }
  void DrawShapes(Arguments& arguments) {
    shape_ = arguments.AnyShape();
    axis_ = arguments.Axis(shape_);
    if (!shape_.empty() && !arguments.Strays()) shape_[Axis()] = channels_.size();
  }
  [[nodiscard]] int Family() const override { return 2; }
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
      if (!Judge({lutra_unary_convert, from_, to_, {}, channel, channel, flags_},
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

class FusedSubject : public SubjectOf<FusedSubject> {
 public:
  explicit FusedSubject(Arguments& arguments) {
    Random random(arguments.ConsumeIntegral<uint32_t>());
    Graph graph = RandomGraph(random);
    for (int changes = arguments.ConsumeIntegralInRange(0, 3); changes != 0; changes--)
      Change(arguments, graph);
    graph_ = std::make_shared<const Graph>(std::move(graph));
  }
  void DrawShapes(Arguments& arguments) {
    Random random(arguments.ConsumeIntegral<uint16_t>());
    const Shape full = arguments.AnyShape();
    const auto draw = [&](const Shape& shape) {
      View view = RandomView(random, shape);
      for (size_t& stride : view.strides) stride = arguments.Strays() ? arguments.Extent() : stride;
      return view;
    };
    inputs_ = {draw(full)};
    while (inputs_.size() < graph_->inputs.size()) inputs_.push_back(draw(arguments.Within(full)));
    outputs_.clear();
    // An output's strides are read up to the highest rank of the inputs.
    for (size_t i = 0; i < graph_->outputs.size(); i++) {
      outputs_.push_back(draw(full));
      outputs_.back().strides.resize(LUTRA_MAX_DIMS + 1, 1);
    }
  }
  [[nodiscard]] int Family() const override { return 3; }
  lutra_status Create(lutra_operator_t* op) const override { return graph_->Create(op); }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    return lutra_reshape_fused_elementwise_nd(op, Layouts().data(), OutputStrides().data(), pool);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return lutra_setup_fused_elementwise_nd(op, b.inputs.data(), b.outputs.data());
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    const Graph& g = *graph_;
    return lutra_run_fused_elementwise_nd(g.inputs.size(), g.inputs.data(), g.steps.size(),
                                          g.steps.data(), g.outputs.size(), g.outputs.data(), 0,
                                          Layouts().data(), OutputStrides().data(), b.inputs.data(),
                                          b.outputs.data(), pool);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override {
    std::vector<Tensor> tensors;
    for (size_t i = 0; i < inputs_.size(); i++)
      tensors.push_back({graph_->inputs[i].datatype, inputs_[i].Span()});
    return tensors;
  }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape& shape) const override {
    std::vector<Tensor> tensors;
    for (size_t i = 0; i < outputs_.size(); i++)
      tensors.push_back(
          {graph_->ValueAt(graph_->outputs[i]).datatype, View{shape, outputs_[i].strides}.Span()});
    return tensors;
  }
  [[nodiscard]] bool IsRight(const Shape& shape, lutra_status status,
                             const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    std::vector<std::vector<Bits>> expanded(inputs.size());
    for (size_t i = 0; i < inputs.size(); i++) {
      for (const size_t offset : inputs_[i].Offsets(shape))
        expanded[i].push_back(LoadBits(graph_->inputs[i].datatype, inputs[i].data(), offset));
    }
    const std::vector<std::vector<Bits>> expected = RunSeparately(*graph_, expanded);
    for (size_t i = 0; i < outputs.size(); i++) {
      const lutra_datatype type = graph_->ValueAt(graph_->outputs[i]).datatype;
      const std::vector<size_t> offsets = View{shape, outputs_[i].strides}.Offsets(shape);
      for (size_t j = 0; j < offsets.size(); j++) {
        if (!SameElement(type, LoadBits(type, outputs[i].data(), offsets[j]), expected[i][j]))
          return false;
      }
    }
    return status == lutra_status_success;
  }

 private:
  static void Change(Arguments& arguments, Graph& graph) {
    lutra_fused_step& step =
        graph.steps[arguments.ConsumeIntegralInRange<size_t>(0, graph.steps.size() - 1)];
    const auto value = static_cast<uint32_t>(
        arguments.Between(0, static_cast<int>(graph.inputs.size() + graph.steps.size())));
    switch (arguments.ConsumeIntegralInRange(0, 8)) {
      case 0:
        step.a = value;
        break;
      case 1:
        step.b = value;
        break;
      case 2:
        step.kind = arguments.UpTo(lutra_step_kind_constant);
        break;
      case 3:
        step.unary = arguments.UpTo(lutra_unary_tanh), step.params = DrawParams(arguments);
        break;
      case 4:
        step.datatype = arguments.UpTo(kQuint8);
        break;
      case 5:
        step.quantization = arguments.Quantization(step.datatype);
        break;
      case 6:
        step.flags = arguments.Arithmetic();
        break;
      case 7:
        graph.steps.push_back(lutra_fused_step(step));
        break;
      default:
        graph.outputs.push_back(value);
    }
    // copysign would make the sign of a NaN, which is not promised, into a number's.
    for (lutra_fused_step& each : graph.steps) {
      if (each.binary == lutra_binary_copysign) each.binary = lutra_binary_add;
    }
  }
  [[nodiscard]] std::vector<lutra_layout> Layouts() const {
    std::vector<lutra_layout> layouts;
    for (const View& view : inputs_)
      layouts.push_back({view.shape.size(), view.shape.data(), view.strides.data()});
    return layouts;
  }
  [[nodiscard]] std::vector<const size_t*> OutputStrides() const {
    std::vector<const size_t*> strides;
    for (const View& view : outputs_) strides.push_back(view.strides.data());
    return strides;
  }

  std::shared_ptr<const Graph> graph_;
  std::vector<View> inputs_, outputs_;
};

}  // namespace

std::unique_ptr<Subject> DrawElementwise(Arguments& arguments) {
  switch (arguments.ConsumeIntegralInRange(0, 3)) {
    case 0:
      return std::make_unique<UnarySubject>(arguments);
    case 1:
      return std::make_unique<BinarySubject>(arguments);
    case 2:
      return std::make_unique<PerChannelSubject>(arguments);
    default:
      return std::make_unique<FusedSubject>(arguments);
  }
}

}  // namespace lutra::test
