// The nodes that move elements and compute nothing.
#include "nodes.h"

namespace lutra_executorch::backend {
namespace {

// For a node whose output is a view of its input. `change` returns whether it fits the input.
template <typename Change>
Planner view_node(Loader& loader, const Node& node, Change change) {
  if (!keeps_its_datatype(loader, node)) return {};
  return [input = node.inputs[0], output = node.output, change](Plan& plan) {
    plan[output] = plan[input];
    return plan.require(change(plan, input, plan[output]), "it does not fit its input's shape");
  };
}

// Gives `to` the strides under which it is a view of `from`, which has as many elements and is not
// empty. There are none if it merges dimensions that are apart in memory.
bool find_strides(const View& from, View& to) {
  size_t next = from.rank, left = 1;
  ptrdiff_t stride = 1;
  for (size_t d = to.rank; d-- > 0;) {
    // `left` elements, a stride apart, have not yet been given to a dimension of `to`.
    while (left % to.shape[d] != 0) {
      if (from.shape[--next] == 1) continue;
      if (left == 1) stride = from.strides[next];
      if (from.strides[next] != stride * static_cast<ptrdiff_t>(left)) return false;
      left *= from.shape[next];
    }
    to.strides[d] = stride;
    stride *= static_cast<ptrdiff_t>(to.shape[d]);
    left /= to.shape[d];
  }
  return true;
}

}  // namespace

Planner copy_node(Loader& loader, const Node& node) {
  return view_node(loader, node, [](Plan&, Id, Placed&) { return true; });
}

// One extent may be 0, which stands for the rest.
Planner reshape_node(Loader& loader, const Node& node) {
  const std::vector<size_t> extents = node.fields.sizes(1);
  return view_node(loader, node, [extents](Plan& plan, Id input, Placed& tensor) {
    if (extents.size() > LUTRA_MAX_DIMS) return false;
    View shape(nullptr, tensor.type);
    for (const size_t extent : extents) shape.insert(shape.rank, std::max<size_t>(extent, 1));
    if (!fits_in_memory(shape)) return false;
    const size_t rest = std::find(extents.begin(), extents.end(), 0) - extents.begin();
    if (rest != shape.rank) shape.shape[rest] = tensor.count() / shape.count();
    if (shape.count() != tensor.count()) return false;
    if (tensor.is_dense() || !find_strides(tensor, shape)) {
      tensor = plan.dense(input);
      shape.make_dense();
    }
    static_cast<View&>(tensor) = shape;
    return true;
  });
}

Planner transpose_node(Loader& loader, const Node& node) {
  return view_node(loader, node, [order = node.fields.sizes(1)](Plan&, Id, Placed& tensor) {
    if (order.size() != tensor.rank) return false;
    for (size_t d = 0; d < tensor.rank; d++) {
      if (std::find(order.begin(), order.end(), d) == order.end()) return false;
    }
    static_cast<View&>(tensor) = tensor.permuted(order);
    return true;
  });
}

Planner slice_node(Loader& loader, const Node& node) {
  const std::vector<size_t> starts = node.fields.sizes(1), lengths = node.fields.sizes(2);
  return view_node(loader, node, [starts, lengths](Plan&, Id, Placed& tensor) {
    if (starts.size() != tensor.rank || lengths.size() != tensor.rank) return false;
    for (size_t d = 0; d < tensor.rank; d++) {
      if (starts[d] > tensor.shape[d] || lengths[d] > tensor.shape[d] - starts[d]) return false;
      tensor.offset += starts[d] * tensor.strides[d];
      tensor.shape[d] = lengths[d];
    }
    return true;
  });
}

Planner concatenate_node(Loader& loader, const Node& node) {
  const SharedOperator op =
      create(loader, lutra_create_concatenate_nd,
             loader.graph.values[node.output].example.element_size(), 0, node.inputs.size());
  if (op == nullptr || !keeps_its_datatype(loader, node)) return {};
  const auto axis = node.fields.number<int32_t>(0);
  return [op, axis, inputs = node.inputs, output = node.output](Plan& plan) {
    std::vector<Placed> tensors;
    std::vector<lutra_layout> layouts;
    for (const Id id : inputs) tensors.push_back(plan[id]);
    for (const Placed& tensor : tensors) layouts.push_back(tensor.layout());
    if (!plan.ran(lutra_reshape_concatenate_nd(op.get(), layouts.data(), axis, plan.pool())))
      return false;
    tensors.push_back(plan.make_output(output, op.get(), tensors[0].type));
    return plan.add(op, 0, tensors, [](lutra_operator_t op, void*, void* const* at, size_t count) {
      return lutra_setup_concatenate_nd(op, at, at[count - 1]);
    });
  };
}

Planner pad_node(Loader& loader, const Node& node) {
  const Value& value = loader.graph.values[node.output];
  const float real = node.fields.number<float>(2);
  float element;
  if (!keeps_its_datatype(loader, node) ||
      !loader.ran(lutra_run_unary_elementwise_nc(
          lutra_unary_convert, lutra_datatype_fp32, value.datatype, nullptr, nullptr,
          &value.quantization, 0, 1, 1, 1, 1, nullptr, &real, &element)))
    return {};
  const SharedOperator op =
      create(loader, lutra_create_constant_pad_nd, value.example.element_size(), &element, 0);
  if (op == nullptr) return {};
  return [op, before = node.fields.sizes(0), after = node.fields.sizes(1), input = node.inputs[0],
          output = node.output](Plan& plan) {
    const Placed x = plan.dense(input);
    return plan.require(before.size() == x.rank && after.size() == x.rank,
                        "it does not fit its input's shape") &&
           plan.ran(lutra_reshape_constant_pad_nd(op.get(), x.rank, x.shape, before.data(),
                                                  after.data(), plan.pool())) &&
           plan.add(op, 0, {x, plan.make_output(output, op.get(), x.type)},
                    [](lutra_operator_t op, void*, void* const* at, size_t) {
                      return lutra_setup_constant_pad_nd(op, at[0], at[1]);
                    });
  };
}

}  // namespace lutra_executorch::backend
