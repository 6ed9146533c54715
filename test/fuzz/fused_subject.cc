#include "test/fuzz/subject.h"
#include "test/support/fused_reference.h"
#include "test/support/int64_reference.h"

namespace lutra::test {
namespace {

class FusedSubject : public SubjectOf<FusedSubject> {
 public:
  explicit FusedSubject(Arguments& arguments) {
    Random random(arguments.ConsumeIntegral<uint32_t>());
    Graph graph = RandomGraph(random);
    if (arguments.ConsumeBool()) WidenIntegers(graph);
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
    std::vector<Bytes> values;
    for (size_t i = 0; i < inputs.size(); i++) {
      const lutra_datatype type = graph_->inputs[i].datatype;
      Wides expanded;
      for (const size_t offset : inputs_[i].Offsets(shape))
        expanded.push_back(LoadWide(type, inputs[i], offset));
      values.push_back(PackWide(type, expanded));
    }
    values = ComputeEachValue(*graph_, Count(shape), std::move(values));
    for (size_t i = 0; i < outputs.size(); i++) {
      const lutra_datatype type = graph_->ValueAt(graph_->outputs[i]).datatype;
      const std::vector<size_t> offsets = View{shape, outputs_[i].strides}.Offsets(shape);
      for (size_t j = 0; j < offsets.size(); j++) {
        const int64_t actual = LoadWide(type, outputs[i], offsets[j]),
                      expected = LoadWide(type, values[graph_->outputs[i]], j);
        if (actual != expected && !(IsFloat(type) && SameElement(type, actual, expected)))
          return false;
      }
    }
    return status == lutra_status_success;
  }

 private:
  static void WidenIntegers(Graph& graph) {
    for (lutra_fused_input& input : graph.inputs)
      input.datatype = input.datatype == kInt32 ? kInt64 : input.datatype;
    for (lutra_fused_step& step : graph.steps)
      step.datatype = step.datatype == kInt32 ? kInt64 : step.datatype;
  }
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
        step.kind = arguments.UpTo(lutra_step_kind_select);
        break;
      case 3:
        step.unary = arguments.UnaryOperator(), step.params = arguments.UnaryParams();
        break;
      case 4:
        step.datatype = arguments.UpTo(LastOf(lutra_datatype_name));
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

const FuzzedFamily kFamily("fused", Draw<FusedSubject>);

}  // namespace
}  // namespace lutra::test
