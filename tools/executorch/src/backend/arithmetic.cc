// The nodes that compute without weights.
#include "nodes.h"

namespace lutra_executorch::backend {

Planner elementwise_node(Loader& loader, const Node& node) {
  const std::vector<Value>& values = loader.graph.values;
  // The operator numbers its values in this order: the tensors, the constants, the formulas.
  std::vector<Id> ids, numbers;
  for (const Id id : node.inputs) {
    const bool is_a_number = values[id].constant && values[id].example.count() == 1;
    std::vector<Id>& list = is_a_number ? numbers : ids;
    if (std::find(list.begin(), list.end(), id) == list.end()) list.push_back(id);
  }
  if (ids.empty()) ids.swap(numbers);
  const std::vector<Id> tensor_ids = ids;
  std::vector<lutra_fused_input> inputs;
  for (const Id id : ids) inputs.push_back({values[id].datatype, values[id].quantization});

  std::vector<lutra_fused_step> steps;
  std::vector<SharedBytes> elements;
  size_t least_rank = 0;
  for (const Id id : numbers) {
    const Value& value = values[id];
    elements.push_back(loader.constants.borrow(*value.constant, value.example.element_size()));
    if (elements.back() == nullptr) return {};
    lutra_fused_step& step = steps.emplace_back();
    step.kind = lutra_step_kind_constant;
    step.datatype = value.datatype;
    step.quantization = value.quantization;
    step.constant = elements.back().get();
    ids.push_back(id);
    least_rank = std::max(least_rank, value.example.rank);
  }
  const auto number_of = [&](Id id) {
    return static_cast<uint32_t>(std::find(ids.begin(), ids.end(), id) - ids.begin());
  };
  for (const Formula& formula : node.formulas) {
    lutra_fused_step& step = steps.emplace_back(formula.step);
    step.a = number_of(step.a);
    step.b = number_of(step.b);
    ids.push_back(formula.result);
  }
  const uint32_t result = number_of(node.output);
  const SharedOperator op = create(loader, lutra_create_fused_elementwise_nd, inputs.size(),
                                   inputs.data(), steps.size(), steps.data(), 1, &result, 0);
  if (op == nullptr) return {};

  const ScalarType type = values[node.output].example.type;
  return [op, tensor_ids, least_rank, type, output = node.output](Plan& plan) {
    std::vector<Placed> tensors;
    std::vector<lutra_layout> layouts;
    for (const Id id : tensor_ids) tensors.push_back(plan.in_runs(id));
    while (tensors[0].rank < least_rank) tensors[0].insert(0, 1);
    for (const Placed& tensor : tensors) layouts.push_back(tensor.layout());
    if (!plan.ran(
            lutra_reshape_fused_elementwise_nd(op.get(), layouts.data(), nullptr, plan.pool())))
      return false;
    tensors.push_back(plan.make_output(output, op.get(), type));
    return plan.add(op, 0, tensors, [](lutra_operator_t op, void*, void* const* at, size_t count) {
      return lutra_setup_fused_elementwise_nd(op, at, at + count - 1);
    });
  };
}

Planner softmax_node(Loader& loader, const Node& node) {
  const Value &from = loader.graph.values[node.inputs[0]], &to = loader.graph.values[node.output];
  const SharedOperator op =
      create(loader, lutra_create_softmax_nd, from.datatype, to.datatype, lutra_datatype_invalid,
             1.0f, &from.quantization, &to.quantization, 0);
  if (op == nullptr) return {};
  return [op, type = to.example.type, input = node.inputs[0], output = node.output](Plan& plan) {
    const Placed x = plan.dense(input);
    size_t size;
    return plan.ran(lutra_reshape_softmax_nd(op.get(), x.rank, x.shape, -1, nullptr, &size,
                                             plan.pool())) &&
           plan.add(op, size, {x, plan.make_output(output, op.get(), type)},
                    [](lutra_operator_t op, void* workspace, void* const* at, size_t) {
                      return lutra_setup_softmax_nd(op, workspace, at[0], nullptr, at[1]);
                    });
  };
}

Planner pooling_node(Loader& loader, const Node& node) {
  const Value& value = loader.graph.values[node.output];
  const SharedOperator op =
      create(loader, lutra_create_pooling2d_nhwc, static_cast<lutra_pooling>(node.type->variant),
             value.datatype, &value.quantization, &node.window, 0);
  if (op == nullptr || !keeps_its_datatype(loader, node)) return {};
  return [op, input = node.inputs[0], output = node.output](Plan& plan) {
    const Placed x = plan.dense(input);
    size_t size;
    return are_images(plan, x) &&
           plan.ran(lutra_reshape_pooling2d_nhwc(op.get(), x.shape[0], x.shape[1], x.shape[2],
                                                 x.shape[3], &size, plan.pool())) &&
           plan.add(op, size, {x, plan.make_output(output, op.get(), x.type)},
                    [](lutra_operator_t op, void* workspace, void* const* at, size_t) {
                      return lutra_setup_pooling2d_nhwc(op, workspace, at[0], at[1]);
                    });
  };
}

Planner global_average_node(Loader& loader, const Node& node) {
  const Value &from = loader.graph.values[node.inputs[0]], &to = loader.graph.values[node.output];
  const SharedOperator op = create(loader, lutra_create_reduce_nd, lutra_reduce_mean, from.datatype,
                                   to.datatype, &from.quantization, &to.quantization, 0);
  if (op == nullptr || !loader.require(node.flags == keeps_dims, "it drops the image's axes"))
    return {};
  return [op, type = to.example.type, input = node.inputs[0], output = node.output](Plan& plan) {
    const Placed x = plan.dense(input);
    const int32_t axes[] = {-3, -2};
    size_t size;
    return plan.ran(
               lutra_reshape_reduce_nd(op.get(), x.rank, x.shape, 2, axes, &size, plan.pool())) &&
           plan.add(op, size, {x, plan.make_output(output, op.get(), type)},
                    [](lutra_operator_t op, void* workspace, void* const* at, size_t) {
                      return lutra_setup_reduce_nd(op, workspace, at[0], at[1]);
                    });
  };
}

Planner resize_node(Loader& loader, const Node& node) {
  const lutra_alignment alignment = node.flags == aligns_corners  ? lutra_alignment_corners
                                    : node.flags == legacy_resize ? lutra_alignment_asymmetric
                                                                  : lutra_alignment_half_pixel;
  const SharedOperator op = create(loader, lutra_create_resize2d_nhwc, lutra_interpolation_bilinear,
                                   alignment, loader.graph.values[node.output].datatype, 0);
  if (op == nullptr || !keeps_its_datatype(loader, node)) return {};
  const size_t height = node.fields.number(0), width = node.fields.number(1);
  return [op, height, width, input = node.inputs[0], output = node.output](Plan& plan) {
    const Placed x = plan.dense(input);
    size_t size;
    return are_images(plan, x) &&
           plan.ran(lutra_reshape_resize2d_nhwc(op.get(), x.shape[0], x.shape[1], x.shape[2],
                                                x.shape[3], height, width, &size, plan.pool())) &&
           plan.add(op, size, {x, plan.make_output(output, op.get(), x.type)},
                    [](lutra_operator_t op, void* workspace, void* const* at, size_t) {
                      return lutra_setup_resize2d_nhwc(op, workspace, at[0], at[1]);
                    });
  };
}

}  // namespace lutra_executorch::backend
