// A node that alone reads another's output takes that node's work over, in its own place.
#include "nodes.h"

namespace lutra_executorch::backend {
namespace {

bool has_residual(const Node& layer) { return layer.inputs.size() > 3; }

// Zeros around an image, as in models from TensorFlow, become the convolution's own padding.
bool absorb_padding(const Graph& graph, const Node& pad, Node& convolution) {
  const std::vector<size_t> before = pad.fields.sizes(0), after = pad.fields.sizes(1);
  if (convolution.type->variant == transposed_filter || pad.fields.number<uint32_t>(2) != 0 ||
      before.size() != 4 || after.size() != 4 ||
      (before[0] | before[3] | after[0] | after[3]) != 0 ||
      !graph.values[pad.inputs[0]].is_encoded_as(graph.values[pad.output]))
    return false;
  lutra_window window = convolution.window;
  for (size_t d = 0; d < 2; d++) {
    window.padding_before[d] += before[1 + d];
    window.padding_after[d] += after[1 + d];
    if (std::max(window.padding_before[d], window.padding_after[d]) >= window.size[d]) return false;
  }
  convolution.window = window;
  convolution.inputs[0] = pad.inputs[0];
  return true;
}

// A layer ends in an activation, and then a sum.
bool absorb_into_layer(const Graph& graph, Node& layer, Node& reader) {
  if (has_residual(layer) || reader.formulas.size() != 1) return false;
  const Formula formula = reader.formulas[0];
  const lutra_fused_step& step = formula.step;
  const Value& result = graph.values[layer.output];
  if (step.datatype != result.datatype) return false;
  if (step.kind == lutra_step_kind_unary) {
    if (!layer.formulas.empty() || step.unary == lutra_unary_convert) return false;
  } else {
    const Id residual = step.a == layer.output ? step.b : step.a;
    if (step.binary != lutra_binary_add || residual == layer.output ||
        graph.values[residual].datatype != result.datatype ||
        !graph.values[residual].example.has_shape_of(result.example))
      return false;
    layer.inputs.push_back(residual);
  }
  layer.formulas.push_back(formula);
  layer.output = reader.output;
  reader = layer;
  return true;
}

bool absorb_into_chain(const Graph& graph, const Node& earlier, Node& reader) {
  // A result that is broadcast would be computed many times.
  if (graph.values[earlier.output].example.count() != graph.values[reader.output].example.count())
    return false;
  std::vector<Id> inputs = earlier.inputs;
  for (const Id id : reader.inputs) {
    if (id != earlier.output && std::find(inputs.begin(), inputs.end(), id) == inputs.end())
      inputs.push_back(id);
  }
  // An input that is one constant number becomes a step.
  const size_t steps = earlier.formulas.size() + reader.formulas.size() + inputs.size();
  if (inputs.size() > LUTRA_FUSED_MAX_INPUTS || steps > LUTRA_FUSED_MAX_STEPS) return false;
  reader.inputs = inputs;
  reader.formulas.insert(reader.formulas.begin(), earlier.formulas.begin(), earlier.formulas.end());
  return true;
}

// Offers each node the producers that only it reads, and drops those that it takes.
template <typename Absorb>
void merge(Graph& graph, Absorb absorb) {
  std::vector<Node>& nodes = graph.nodes;
  std::vector<Node*> producers(graph.values.size()), readers(graph.values.size());
  std::vector<bool> is_shared(graph.values.size());
  for (Node& node : nodes) {
    producers[node.output] = &node;
    for (const Id id : node.inputs) {
      if (id == no_value) continue;
      if (readers[id] != nullptr && readers[id] != &node) is_shared[id] = true;
      readers[id] = &node;
    }
  }
  for (Node& node : nodes) {
    for (const Id id : std::vector(node.inputs)) {
      if (id == no_value) continue;
      Node* const producer = producers[id];
      if (producer == nullptr || producer->type == nullptr) continue;
      if (!is_shared[id] && !graph.values[id].output && absorb(*producer, node))
        producer->type = nullptr;
    }
  }
  const auto is_dropped = [](const Node& node) { return node.type == nullptr; };
  nodes.erase(std::remove_if(nodes.begin(), nodes.end(), is_dropped), nodes.end());
}

}  // namespace

void fuse(Graph& graph) {
  merge(graph, [&](Node& producer, Node& reader) {
    return producer.type->handler == pad_node && reader.type->handler == convolution_node &&
           absorb_padding(graph, producer, reader);
  });
  merge(graph, [&](Node& producer, Node& reader) {
    return is_layer(producer) && is_elementwise(reader) &&
           absorb_into_layer(graph, producer, reader);
  });
  merge(graph, [&](Node& producer, Node& reader) {
    return is_elementwise(producer) && is_elementwise(reader) &&
           absorb_into_chain(graph, producer, reader);
  });
}

}  // namespace lutra_executorch::backend
