#include <algorithm>

#include "test/subjects/subject.h"
#include "test/support/elementwise_calls.h"
#include "test/support/int64_reference.h"

namespace lutra::test {
namespace {

// Changes one thing, which often makes the graph invalid.
void Mutate(Arguments& draw, Graph& graph) {
  lutra_fused_step& step = graph.steps[draw.Below(graph.steps.size())];
  const auto value = static_cast<uint32_t>(
      draw.Between(0, static_cast<int>(graph.inputs.size() + graph.steps.size())));
  const size_t what = draw.Below(9);
  if (what == 0) step.a = value;
  if (what == 1) step.b = value;
  if (what == 2) step.kind = draw.UpTo(lutra_step_kind_select);
  if (what == 3)
    step.unary = draw.Named(lutra_unary_operator_name), step.params = draw.UnaryParams();
  if (what == 4) step.datatype = draw.Named(lutra_datatype_name);
  if (what == 5) step.quantization = draw.Quantization(step.datatype);
  if (what == 6) step.flags = draw.Arithmetic();
  if (what == 7) graph.steps.push_back(lutra_fused_step(step));
  if (what == 8) graph.outputs.push_back(value);
  // copysign would make the sign of a NaN, which is not promised, into a number's.
  for (lutra_fused_step& each : graph.steps) {
    if (each.binary == lutra_binary_copysign) each.binary = lutra_binary_add;
  }
}

struct FusedSubject : SubjectOf<FusedSubject, FusedCall> {
  void DrawCreate(Arguments& draw) override {
    Random random(draw.Read(4));
    graph = RandomGraph(random);
    const lutra_datatype integer = draw.Bool() ? kInt64 : kInt32;
    for (auto& input : graph.inputs)
      input.datatype = input.datatype == kInt32 ? integer : input.datatype;
    for (auto& step : graph.steps)
      step.datatype = step.datatype == kInt32 ? integer : step.datatype;
    for (size_t changes = draw.Below(4); changes != 0; changes--) Mutate(draw, graph);
    inputs.resize(graph.inputs.size());
    outputs.resize(graph.outputs.size());
  }
  void DrawReshape(Arguments& draw) override {
    Random random(draw.Read(2));
    const Shape full = draw.AnyShape();
    const auto view_of = [&](const Shape& shape) {
      View view = RandomView(random, shape);
      for (size_t& stride : view.strides) stride = draw.Rarely() ? draw.Extent() : stride;
      return view;
    };
    for (View& input : inputs) input = view_of(&input == inputs.data() ? full : draw.Within(full));
    // An output's strides are read up to the highest rank of the inputs.
    for (View& output : outputs) {
      output = view_of(full);
      output.strides.resize(LUTRA_MAX_DIMS + 1, 1);
    }
  }
  Shape ExpectedShape() const override { return Broadcast(inputs); }
  std::vector<Tensor> Tensors() const override {
    std::vector<Tensor> tensors;
    for (size_t i = 0; i < inputs.size(); i++)
      tensors.push_back({kInput, graph.inputs[i].datatype, inputs[i].Span()});
    for (size_t i = 0; i < graph.outputs.size(); i++)
      tensors.push_back({kOutput, graph.ValueAt(graph.outputs[i]).datatype, OutputView(i).Span()});
    return tensors;
  }
  bool IsRight(const Data& data) const override {
    const Shape shape = Broadcast(inputs);
    Data values;
    for (size_t i = 0; i < inputs.size(); i++) {
      const lutra_datatype type = graph.inputs[i].datatype;
      Wides expanded;
      for (const size_t offset : inputs[i].Offsets(shape))
        expanded.push_back(LoadWide(type, data[i], offset));
      values.push_back(PackWide(type, expanded));
    }
    values = ComputeEachValue(graph, Count(shape), std::move(values));
    for (size_t i = 0; i < graph.outputs.size(); i++) {
      const lutra_datatype type = graph.ValueAt(graph.outputs[i]).datatype;
      const std::vector<size_t> offsets = OutputView(i).Offsets(shape);
      for (size_t j = 0; j < offsets.size(); j++) {
        const int64_t actual = LoadWide(type, data[inputs.size() + i], offsets[j]),
                      expected = LoadWide(type, values[graph.outputs[i]], j);
        if (actual != expected && !(IsFloat(type) && SameElement(type, actual, expected)))
          return false;
      }
    }
    return true;
  }

  View OutputView(size_t i) const {
    return outputs.empty() ? DenseView(Broadcast(inputs))
                           : View{Broadcast(inputs), outputs[i].strides};
  }
};

Cases Digests() {
  Cases cases;
  for (uint64_t seed = 0; seed < 40; seed++) {
    Random random(seed);
    FusedCall call = {RandomGraph(random), {}};
    while (call.inputs.size() < call.graph.inputs.size())
      call.inputs.push_back(call.inputs.size() % 2 ? View{{50, 30}, {1, 50}} : DenseView({50, 30}));
    const bool has_fp16 = std::any_of(call.graph.steps.begin(), call.graph.steps.end(),
                                      [](const auto& step) { return step.datatype == kFp16; });
    cases.push_back(
        {"fused_" + std::to_string(seed) + (has_fp16 ? "_fp16" : ""), FusedSubject::Of(call)});
  }
  return cases;
}

// The steps take an allocation in either mode.
Cases LargeCases() {
  Graph g;
  const uint32_t x = g.Input(kFp32), codes = g.Input(kQint8, kCodes);
  const uint32_t tanh =
      g.Convert(g.Apply(lutra_unary_tanh, g.Convert(codes, kFp32)), kQint8, kCodes);
  const uint32_t silu = g.Convert(g.Apply(lutra_unary_silu, x), kQint8, kCodes);
  g.outputs = {g.Apply(lutra_binary_add, silu, tanh, kCodes)};
  return {{"fused",
           FusedSubject::Of({g, {DenseView({kRows, kColumns}), DenseView({kColumns})}}),
           AnyValues,
           {2, 1}}};
}

const Family kFamily("fused", {{FusedSubject::Of()}, Digests, LargeCases});

}  // namespace
}  // namespace lutra::test
