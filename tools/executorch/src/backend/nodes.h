// Every node of XNNPACK's graphs, and what runs it.
#pragma once

#include <functional>

#include "constants.h"
#include "plan.h"

namespace lutra_executorch::backend {

// What a node has when its delegate is loaded.
struct Loader : Failure {
  Graph graph;
  Constants constants;
  pthreadpool_t pool;

  Loader(DataStore store, pthreadpool_t pool) : constants(std::move(store), *this), pool(pool) {}
};

// Adds a node's steps to the plan for some shapes of the inputs, and places its output.
using Planner = std::function<bool(Plan&)>;

// Creates a node's operator. The planner keeps nothing of the graph, and is empty on a failure.
using NodeHandler = Planner(Loader&, const Node&);

// layers.cc
NodeHandler fully_connected_node, convolution_node, matmul_node;
// movement.cc
NodeHandler copy_node, reshape_node, transpose_node, slice_node, concatenate_node, pad_node;
// arithmetic.cc
NodeHandler elementwise_node, softmax_node, pooling_node, global_average_node, resize_node;

enum { plain_filter, depthwise_filter, transposed_filter };

// XNNPACK's flags.
enum : uint32_t { transposed_weights = 1, legacy_resize = 4, aligns_corners = 8, keeps_dims = 64 };

struct NodeType {
  const char* name;
  // NULL if Lutra lacks it.
  NodeHandler* handler;
  // The inputs are adjacent fields of the node's table. The output and the flags follow them.
  uint8_t first_input, input_count;
  // Most often one of Lutra's enumerators.
  int variant = 0;
  uint32_t known_flags = 0;
};

// In the order of the schema's union, which counts from 1.
inline constexpr NodeType node_types[] = {
    {"Add", elementwise_node, 0, 2, lutra_binary_add},
    {"FullyConnected", fully_connected_node, 0, 3, 0, transposed_weights},
    {"Softmax", softmax_node, 0, 1},
    {"Sigmoid", elementwise_node, 0, 1, lutra_unary_sigmoid},
    {"StaticTranspose", transpose_node, 2, 1},
    {"Clamp", elementwise_node, 0, 1, lutra_unary_clamp},
    {"Conv2d", convolution_node, 15, 3, plain_filter},
    {"Div", elementwise_node, 0, 2, lutra_binary_divide},
    {"StaticResizeBilinear2D", resize_node, 2, 1, 0, legacy_resize | aligns_corners},
    {"StaticConstantPad", pad_node, 3, 1},
    {"AvgPooling2d", pooling_node, 10, 1, lutra_pooling_average, keeps_dims},
    {"Minimum", elementwise_node, 0, 2, lutra_binary_minimum},
    {"DepthwiseConv2d", convolution_node, 15, 3, depthwise_filter},
    {"MaxPooling2d", pooling_node, 10, 1, lutra_pooling_max, keeps_dims},
    {"Multiply", elementwise_node, 0, 2, lutra_binary_multiply},
    {"Subtract", elementwise_node, 0, 2, lutra_binary_subtract},
    {"Floor", elementwise_node, 0, 1, lutra_unary_floor},
    {"Convert", elementwise_node, 0, 1, lutra_unary_convert},
    {"GlobalAvgPooling2d", global_average_node, 0, 1, 0, keeps_dims},
    {"StaticReshape", reshape_node, 2, 1},
    {"ArgMaxPooling2d", nullptr, 0, 0},
    {"SquareRoot", elementwise_node, 0, 1, lutra_unary_square_root},
    {"Ceiling", elementwise_node, 0, 1, lutra_unary_ceiling},
    {"Hardswish", elementwise_node, 0, 1, lutra_unary_hardswish},
    {"LeakyReLU", elementwise_node, 1, 1, lutra_unary_leaky_relu},
    {"Maximum", elementwise_node, 0, 2, lutra_binary_maximum},
    {"Negate", elementwise_node, 0, 1, lutra_unary_negate},
    {"Square", elementwise_node, 0, 1, lutra_unary_square},
    {"ELU", elementwise_node, 1, 1, lutra_unary_elu},
    {"Abs", elementwise_node, 0, 1, lutra_unary_abs},
    {"PReLU", elementwise_node, 0, 2, lutra_binary_prelu},
    {"Concatenate2", concatenate_node, 1, 4, 2},
    {"Concatenate3", concatenate_node, 1, 4, 3},
    {"Concatenate4", concatenate_node, 1, 4, 4},
    {"StaticSlice", slice_node, 3, 1},
    {"ScaledDotProductAttention", nullptr, 0, 0},
    {"BatchMatrixMultiply", matmul_node, 0, 2, 0, transposed_weights},
    {"Concatenate5", concatenate_node, 1, 4, 5},
    {"ConvTranspose2d", convolution_node, 15, 3, transposed_filter},
    {"ReciprocalSquareRoot", elementwise_node, 0, 1, lutra_unary_reciprocal_square_root},
    {"Log", elementwise_node, 0, 1, lutra_unary_log},
    {"Gelu", elementwise_node, 0, 1, lutra_unary_gelu},
    {"Tanh", elementwise_node, 0, 1, lutra_unary_tanh},
    {"Exp", elementwise_node, 0, 1, lutra_unary_exp},
    {"Sin", elementwise_node, 0, 1, lutra_unary_sine},
    {"Copy", copy_node, 0, 1},
    {"Cos", elementwise_node, 0, 1, lutra_unary_cosine},
    {"ApproxGelu", elementwise_node, 0, 1, lutra_unary_approxgelu},
};

inline bool is_elementwise(const Node& node) { return node.type->handler == elementwise_node; }

inline bool is_layer(const Node& node) {
  return node.type->handler == fully_connected_node || node.type->handler == convolution_node;
}

inline bool are_images(Plan& plan, const View& view) {
  return plan.require(view.rank == 4, "its input does not have 4 dimensions");
}

// For a node that does not requantize.
inline bool keeps_its_datatype(Loader& loader, const Node& node) {
  const Value& output = loader.graph.values[node.output];
  const auto is_alike = [&](Id id) { return loader.graph.values[id].is_encoded_as(output); };
  return loader.require(std::all_of(node.inputs.begin(), node.inputs.end(), is_alike),
                        "the output differs from an input in datatype or quantization");
}

// Calls one of Lutra's create functions, without its last argument. NULL on a failure.
template <typename Create, typename... Arguments>
SharedOperator create(Failure& failure, Create function, Arguments... arguments) {
  lutra_operator_t op = nullptr;
  if (!failure.ran(function(arguments..., &op))) return nullptr;
  return {op, lutra_delete_operator};
}

}  // namespace lutra_executorch::backend
