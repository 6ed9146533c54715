#include "test/support/fused_reference.h"

#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "test/support/elementwise_calls.h"
#include "test/support/quantized_reference.h"

namespace lutra::test {
namespace {

template <typename T>
const auto& Pick(Random& random, const T& items) {
  return items[static_cast<size_t>(random.Between(0, static_cast<int>(std::size(items)) - 1))];
}

lutra_fused_step RandomStep(Random& random, const Vocabulary& vocabulary, const Graph& graph,
                            uint32_t a) {
  const lutra_datatype type = graph.ValueAt(a).datatype;
  const auto values = static_cast<int>(graph.inputs.size() + graph.steps.size());
  lutra_fused_step step = {};
  step.a = a;
  std::vector<uint32_t> masks;
  for (uint32_t value = 0; value < static_cast<uint32_t>(values); value++) {
    if (graph.ValueAt(value).datatype == kBool) masks.push_back(value);
  }
  const auto pick_b = [&] {
    do step.b = static_cast<uint32_t>(random.Between(0, values - 1));
    while (graph.ValueAt(step.b).datatype != type);
  };
  const int kind = random.Between(0, masks.empty() ? 4 : 5);
  if (kind == 5) {
    pick_b();
    step.kind = lutra_step_kind_select;
    step.params.select.condition = Pick(random, masks);
    step.datatype = type;
  } else if (kind < 2) {
    Binary binary;
    // The sign of a NaN is not promised, and copysign would pass it to a number.
    do binary = Pick(random, vocabulary.binaries);
    while (binary.datatype != type || (binary.type == lutra_binary_copysign && IsFloat(type)));
    pick_b();
    step.kind = lutra_step_kind_binary;
    step.binary = binary.type;
    step.flags = binary.flags;
    step.datatype = OutputType(binary);
  } else {
    Unary unary;
    do unary = Pick(random, vocabulary.unaries);
    while (unary.input != type || (unary.type == lutra_unary_convert) != (kind == 2));
    step.unary = unary.type;
    step.params = unary.params;
    step.flags = HasFrameworkArithmetic(unary) ? Pick(random, kArithmetics) : 0;
    step.datatype = unary.output;
  }
  step.quantization = random.Quantization(step.datatype, -7, -2);
  return step;
}

}  // namespace

uint32_t Graph::Input(lutra_datatype type, lutra_quantization_params quantization) {
  inputs.push_back({type, quantization});
  return static_cast<uint32_t>(inputs.size() - 1);
}

uint32_t Graph::Add(const lutra_fused_step& step) {
  steps.push_back(step);
  return static_cast<uint32_t>(inputs.size() + steps.size() - 1);
}

uint32_t Graph::Apply(lutra_unary_operator type, uint32_t a,
                      lutra_quantization_params quantization) {
  return Add({lutra_step_kind_unary,
              type,
              {},
              a,
              0,
              {},
              quantization,
              TypicalUnary(type, kFp32, kFp32).params,
              0,
              nullptr});
}

uint32_t Graph::Apply(lutra_binary_operator type, uint32_t a, uint32_t b,
                      lutra_quantization_params quantization) {
  return Add({lutra_step_kind_binary, {}, type, a, b, {}, quantization, {}, 0, nullptr});
}

uint32_t Graph::Convert(uint32_t a, lutra_datatype type, lutra_quantization_params quantization) {
  return Add(
      {lutra_step_kind_unary, lutra_unary_convert, {}, a, 0, type, quantization, {}, 0, nullptr});
}

uint32_t Graph::Select(uint32_t condition, uint32_t a, uint32_t b) {
  lutra_fused_step step = {lutra_step_kind_select,  {}, {}, a,      b, {},
                           ValueAt(a).quantization, {}, 0,  nullptr};
  step.params.select.condition = condition;
  return Add(step);
}

uint32_t Graph::Constant(lutra_datatype type, Bits bits, lutra_quantization_params quantization) {
  return Add({lutra_step_kind_constant,
              {},
              {},
              0,
              0,
              type,
              quantization,
              {},
              0,
              constants_.emplace_back(std::make_shared<uint64_t>(bits)).get()});
}

lutra_fused_input Graph::ValueAt(uint32_t value) const {
  if (value < inputs.size()) return inputs[value];
  const lutra_fused_step& step = steps.at(value - inputs.size());
  if (step.datatype != lutra_datatype_invalid) return {step.datatype, step.quantization};
  const lutra_datatype a = ValueAt(step.a).datatype;
  if (step.kind == lutra_step_kind_binary) return {OutputType(step.binary, a), step.quantization};
  const bool is_test = step.kind == lutra_step_kind_unary &&
                       (step.unary == lutra_unary_is_nan || step.unary == lutra_unary_is_finite);
  return {is_test ? kBool : a, step.quantization};
}

Unary Graph::UnaryAt(size_t index) const {
  const lutra_fused_step& step = steps[index];
  const lutra_fused_input a = ValueAt(step.a),
                          y = ValueAt(static_cast<uint32_t>(inputs.size() + index));
  return {step.unary,     a.datatype,     y.datatype, step.params,
          a.quantization, y.quantization, step.flags};
}

Binary Graph::BinaryAt(size_t index) const {
  const lutra_fused_step& step = steps[index];
  const lutra_fused_input a = ValueAt(step.a);
  return {step.binary,       a.datatype, a.quantization, ValueAt(step.b).quantization,
          step.quantization, step.flags};
}

lutra_status Graph::Create(lutra_operator_t* op) const {
  return lutra_create_fused_elementwise_nd(inputs.size(), inputs.data(), steps.size(), steps.data(),
                                           outputs.size(), outputs.data(), 0, op);
}

Graph RandomGraph(Random& random) {
  static const Vocabulary everything;
  return RandomGraph(random, everything);
}

Graph RandomGraph(Random& random, const Vocabulary& vocabulary) {
  Graph graph;
  const bool is_large = random.Between(0, 3) == 0;
  const lutra_datatype usual = Pick(random, vocabulary.types);
  const int inputs = random.Between(1, is_large ? LUTRA_FUSED_MAX_INPUTS : 3);
  for (int i = 0; i < inputs; i++) {
    const lutra_datatype type = random.Between(0, 2) ? usual : Pick(random, vocabulary.types);
    graph.Input(type, random.Quantization(type, -7, -2));
  }
  const int end = inputs + random.Between(1, is_large ? LUTRA_FUSED_MAX_STEPS : 5);
  for (int value = inputs; value < end; value++) {
    const auto a =
        static_cast<uint32_t>(random.Between(0, 2) ? value - 1 : random.Between(0, value - 1));
    const lutra_datatype type = graph.ValueAt(a).datatype;
    if (random.Between(0, 11) == 0) {
      const Bits bits = random.Element(type);
      graph.Constant(type, bits, random.Quantization(type, -7, -2));
    } else {
      graph.Add(RandomStep(random, vocabulary, graph, a));
    }
  }
  graph.outputs = {static_cast<uint32_t>(end - 1)};
  for (int i = random.Between(is_large ? 1 : -2, LUTRA_FUSED_MAX_OUTPUTS); i > 1; i--)
    graph.outputs.push_back(static_cast<uint32_t>(random.Between(inputs, end - 1)));
  return graph;
}

std::vector<Bytes> ComputeEachValue(const Graph& graph, size_t count, std::vector<Bytes> inputs) {
  std::vector<Bytes> values = std::move(inputs);
  for (size_t i = 0; i < graph.steps.size(); i++) {
    const lutra_fused_step& step = graph.steps[i];
    const lutra_datatype type = graph.ValueAt(static_cast<uint32_t>(values.size())).datatype;
    const size_t size = lutra_datatype_size(type);
    Bytes y(count * size);
    for (size_t j = 0; step.kind == lutra_step_kind_constant && j < y.size(); j++)
      y[j] = static_cast<const uint8_t*>(step.constant)[j % size];
    lutra_status status = lutra_status_success;
    if (step.kind == lutra_step_kind_unary) {
      status =
          UnaryCall{graph.UnaryAt(i), {1, count}}.RunEagerly({values[step.a].data(), y.data()});
    } else if (step.kind == lutra_step_kind_binary) {
      status = BinaryCall{graph.BinaryAt(i), {count}, {count}}.RunEagerly(
          {values[step.a].data(), values[step.b].data(), y.data()});
    } else if (step.kind == lutra_step_kind_select) {
      for (size_t j = 0; j < y.size(); j++)
        y[j] = values[values[step.params.select.condition][j / size] ? step.a : step.b][j];
    }
    if (status != lutra_status_success) {
      (void)std::fprintf(stderr, "step %zu fails on its own: %s\n", i, lutra_last_error());
      std::abort();
    }
    values.push_back(std::move(y));
  }
  return values;
}

std::vector<std::vector<Bits>> RunSeparately(const Graph& graph,
                                             std::vector<std::vector<Bits>> inputs) {
  std::vector<Bytes> values;
  for (size_t i = 0; i < inputs.size(); i++)
    values.push_back(Pack(graph.inputs[i].datatype, inputs[i]));
  values = ComputeEachValue(graph, inputs[0].size(), std::move(values));
  std::vector<std::vector<Bits>> outputs;
  for (const uint32_t value : graph.outputs)
    outputs.push_back(Unpack(graph.ValueAt(value).datatype, values[value]));
  return outputs;
}

View RandomView(Random& random, const Shape& shape) {
  View view = DenseView(shape);
  if (random.Between(0, 1) || shape.empty()) return view;
  std::vector<size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  for (int swaps = random.Between(0, 2); swaps != 0; swaps--) {
    const size_t other = Pick(random, order);
    std::swap(order[random.Next() % order.size()], order[other]);
  }
  size_t stride = random.Between(0, 3) ? 1 : 2;
  for (const size_t d : order) {
    view.strides[d] = stride;
    stride = stride * shape[d] + (random.Between(0, 2) ? 0 : 3);
  }
  return view;
}

}  // namespace lutra::test
