// The nodes that multiply matrices.
#include "nodes.h"

namespace lutra_executorch::backend {
namespace {

// A layer's weights and scales, as Lutra's packing takes them.
class Weights {
 public:
  // The output channels lie along the axis.
  bool load(Loader& loader, const Value& value, size_t axis) {
    const View& shape = value.example;
    const size_t width = shape.shape[shape.rank - 1];
    const bool has_nibbles = value.datatype == lutra_datatype_quint4;
    datatype = value.datatype;
    size = has_nibbles ? shape.count(0, shape.rank - 1) * ((width + 1) / 2)
                       : shape.count() * shape.element_size();
    data = loader.constants.borrow(*value.constant, size);
    return data != nullptr && load_scales(loader, value, axis) &&
           (!has_nibbles || make_signed(loader, shape.count(), width));
  }

  const lutra_weight_scales* scales() const { return scales_.count != 0 ? &scales_ : nullptr; }

  lutra_datatype datatype;
  SharedBytes data;
  size_t size;

 private:
  bool load_scales(Loader& loader, const Value& value, size_t axis) {
    if (!value.scales) {
      zero_point_ = static_cast<uint8_t>(value.quantization.zero_point);
      if (value.has_codes())
        scales_ = {lutra_datatype_fp32, 0, 1, &value.quantization.scale, &zero_point_};
      return true;
    }
    const Scales& scales = *value.scales;
    if (scales.axis != axis) return loader.fail("its scales are not for the output channels");
    const size_t element_size = lutra_datatype_size(scales.datatype);
    const size_t count = scales.block_size != 0 ? value.example.count() / scales.block_size
                                                : value.example.shape[axis];
    scale_data_ = loader.constants.borrow(scales.numbers, count * element_size);
    scales_ = {scales.datatype, scales.block_size, count, scale_data_.get(), nullptr};
    return scale_data_ != nullptr;
  }

  // XNNPACK adds 8 to each code, and pads a row to whole bytes.
  bool make_signed(Loader& loader, size_t count, size_t width) {
    const size_t signed_size = (count + 1) / 2;
    const std::shared_ptr<char> codes = loader.constants.allocate(signed_size);
    if (codes == nullptr) return false;
    const auto* const from = reinterpret_cast<const uint8_t*>(data.get());
    auto* const to = reinterpret_cast<uint8_t*>(codes.get());
    if (width % 2 == 0) {
      for (size_t i = 0; i < signed_size; i++) to[i] = from[i] ^ 0x88;
    } else {
      for (size_t i = 0; i < count; i++) {
        const size_t padded = i + i / width;
        to[i / 2] |= ((from[padded / 2] >> padded % 2 * 4 & 0xF) ^ 8) << i % 2 * 4;
      }
    }
    datatype = lutra_datatype_qint4;
    data = codes;
    size = signed_size;
    return true;
  }

  lutra_weight_scales scales_ = {};
  SharedBytes scale_data_;
  uint8_t zero_point_ = 0;
};

// A layer node's operator, with the ends that fusion gave it.
class Layer {
 public:
  // `create_layer` is Lutra's function for the kind of weights.
  template <typename Handle>
  bool load(Loader& loader, const Node& node, size_t channels, std::shared_ptr<void> packed,
            lutra_status create_layer(Handle, const lutra_layer*, uint32_t, lutra_operator_t*)) {
    const std::vector<Value>& values = loader.graph.values;
    const Value &input = values[node.inputs[0]], &product = values[node.product];
    lutra_layer layer = {};
    layer.input_datatype = input.datatype;
    layer.output_datatype = product.datatype;
    if (node.quantizes_input) layer.quantize_input = lutra_quantize_input_rows;
    const lutra_quantization_params* activated = &product.quantization;
    for (const Formula& formula : node.formulas) {
      if (formula.step.kind != lutra_step_kind_unary) continue;
      layer.activation = formula.step.unary;
      layer.activation_params = formula.step.params;
      activated = &formula.step.quantization;
    }
    if (node.inputs.size() > 3) residual_ = node.inputs[3];
    if (input.has_codes()) {
      layer.input_quantization = &input.quantization;
      layer.product_quantization = &product.quantization;
      layer.activation_quantization = activated;
      if (residual_ != no_value) layer.residual_quantization = &values[residual_].quantization;
      layer.output_quantization = &values[node.output].quantization;
    }
    SharedBytes bias;
    if (node.inputs[2] != no_value) {
      const Value& value = values[node.inputs[2]];
      bias = loader.constants.borrow(*value.constant, channels * value.example.element_size());
      if (bias == nullptr) return false;
      layer.bias = bias.get();
      layer.bias_datatype = value.example.datatype();
    }
    if (packed == nullptr) return false;
    op_ = create(loader, create_layer, static_cast<Handle>(packed.get()), &layer, 0);
    packed_ = std::move(packed);
    type_ = product.example.type;
    output_ = node.output;
    return op_ != nullptr;
  }

  lutra_operator_t op() const { return op_.get(); }

  // The operator has been reshaped, and its result has that shape.
  template <lutra_status setup(lutra_operator_t, void*, const void*, const void*, void*)>
  bool add_to(Plan& plan, size_t workspace_size, const Placed& input, View shape) const {
    shape.type = type_;
    std::vector<Placed> tensors = {input};
    if (residual_ != no_value) {
      // The two had one shape in the example, but a dynamic extent may now be 1 in one of them.
      Placed residual = plan[residual_];
      if (!residual.broadcast_to(shape)) return plan.fail("its residual has another shape");
      tensors.push_back(residual.is_dense() ? residual : plan.copy(residual));
    }
    tensors.push_back(plan[output_] = plan.make(shape));
    return plan.add(op_, workspace_size, tensors,
                    [](lutra_operator_t op, void* workspace, void* const* at, size_t count) {
                      return setup(op, workspace, at[0], count == 3 ? at[1] : nullptr,
                                   at[count - 1]);
                    });
  }

 private:
  SharedOperator op_;
  // Other delegates find the weights for as long as this is held.
  std::shared_ptr<void> packed_;
  ScalarType type_ = ScalarType::Float;
  Id residual_ = no_value, output_ = no_value;
};

std::shared_ptr<void> pack_matrix(Loader& loader, const Value& value, size_t axis) {
  Weights weights;
  lutra_weights_t packed = nullptr;
  if (!weights.load(loader, value, axis) ||
      !loader.ran(lutra_pack_weights(
          weights.datatype, value.example.shape[axis], value.example.shape[1 - axis],
          weights.data.get(), weights.size, weights.scales(),
          axis == 1 ? LUTRA_FLAG_TRANSPOSE_WEIGHTS : 0, loader.pool, &packed)))
    return nullptr;
  return {packed, lutra_delete_weights};
}

std::shared_ptr<void> pack_filter(Loader& loader, const Value& value,
                                  const lutra_convolution& convolution, int kind) {
  Weights weights;
  if (!weights.load(loader, value, kind == depthwise_filter ? 3 : 0)) return nullptr;
  if (kind == depthwise_filter) {
    // XNNPACK has these as [1, height, width, output channels].
    const size_t shape[] = {value.example.count(0, 3), value.example.shape[3]}, order[] = {1, 0};
    const std::shared_ptr<char> by_channel = loader.constants.allocate(weights.size);
    if (by_channel == nullptr ||
        !loader.require(weights.datatype == value.datatype, "its weights have 4 bits") ||
        !loader.ran(lutra_run_transpose_nd(value.example.element_size(), 0, 2, shape, order,
                                           weights.data.get(), by_channel.get(), nullptr)))
      return nullptr;
    weights.data = by_channel;
  }
  lutra_filter_t packed = nullptr;
  if (!loader.ran(lutra_pack_filter(
          &convolution, weights.datatype, weights.data.get(), weights.size, weights.scales(),
          kind == transposed_filter ? LUTRA_FLAG_TRANSPOSED_CONVOLUTION : 0, loader.pool, &packed)))
    return nullptr;
  return {packed, lutra_delete_filter};
}

}  // namespace

Planner fully_connected_node(Loader& loader, const Node& node) {
  const Value& weights = loader.graph.values[node.inputs[1]];
  if (!loader.require(weights.example.rank == 2, "its weights are not a matrix")) return {};
  const size_t axis = node.flags == transposed_weights ? 1 : 0;
  const size_t columns = weights.example.shape[axis], depth = weights.example.shape[1 - axis];
  const auto pack = [&] { return pack_matrix(loader, weights, axis); };
  Layer layer;
  if (!layer.load(loader, node, columns, loader.constants.share(weights, {axis}, pack),
                  lutra_create_fully_connected_nc))
    return {};
  return [layer, columns, depth, input = node.inputs[0]](Plan& plan) {
    const Placed x = plan.dense(input);
    if (x.rank == 0 || x.shape[x.rank - 1] != depth)
      return plan.fail("its input's rows do not fit its weights");
    View shape = x;
    shape.shape[x.rank - 1] = columns;
    size_t size;
    return plan.ran(lutra_reshape_fully_connected_nc(layer.op(), x.count(0, x.rank - 1), depth,
                                                     columns, &size, plan.pool())) &&
           layer.add_to<lutra_setup_fully_connected_nc>(plan, size, x, shape);
  };
}

Planner convolution_node(Loader& loader, const Node& node) {
  const Value& weights = loader.graph.values[node.inputs[1]];
  const Table& fields = node.fields;
  const int kind = node.type->variant;
  if (!loader.require(weights.example.rank == 4, "its weights do not have 4 dimensions")) return {};
  const size_t groups = fields.number(12), depth = groups * fields.number(10),
               channels = weights.example.shape[kind == depthwise_filter ? 3 : 0];
  const lutra_window& window = node.window;
  const lutra_convolution convolution = {
      window, groups, depth, channels, {fields.number(13), fields.number(14)}};
  const std::shared_ptr<void> packed = loader.constants.share(
      weights,
      {static_cast<size_t>(kind), groups, depth, window.size[0], window.size[1], window.stride[0],
       window.stride[1], window.dilation[0], window.dilation[1], window.padding_before[0],
       window.padding_before[1], window.padding_after[0], window.padding_after[1],
       convolution.output_padding[0], convolution.output_padding[1]},
      [&] { return pack_filter(loader, weights, convolution, kind); });
  Layer layer;
  if (!layer.load(loader, node, channels, packed, lutra_create_convolution2d_nhwc)) return {};
  return [layer, depth, channels, input = node.inputs[0]](Plan& plan) {
    const Placed x = plan.dense(input);
    View shape;
    size_t size;
    return are_images(plan, x) &&
           plan.require(x.shape[3] == depth, "its input's channels do not fit its weights") &&
           plan.ran(lutra_reshape_convolution2d_nhwc(layer.op(), x.shape[0], x.shape[1], x.shape[2],
                                                     depth, channels, &size, plan.pool())) &&
           plan.ran(lutra_operator_output_shape(layer.op(), &shape.rank, shape.shape)) &&
           layer.add_to<lutra_setup_convolution2d_nhwc>(plan, size, x, shape);
  };
}

Planner matmul_node(Loader& loader, const Node& node) {
  const std::vector<Value>& values = loader.graph.values;
  const Id left = node.inputs[0], right = node.inputs[1], output = node.output;
  const SharedOperator op = create(loader, lutra_create_matmul_nd, values[left].datatype,
                                   values[right].datatype, values[output].datatype, 0);
  if (op == nullptr) return {};
  const bool transposes = node.flags == transposed_weights;
  return [op, left, right, output, transposes, type = values[output].example.type](Plan& plan) {
    Placed a = plan.in_runs(left), b = plan[right];
    if (transposes && b.rank >= 2) {
      std::swap(b.shape[b.rank - 2], b.shape[b.rank - 1]);
      std::swap(b.strides[b.rank - 2], b.strides[b.rank - 1]);
    }
    const lutra_signed_layout a_layout = a.signed_layout(), b_layout = b.signed_layout();
    size_t size;
    return plan.ran(lutra_reshape_matmul_nd(op.get(), &a_layout, &b_layout, &size, plan.pool())) &&
           plan.add(op, size, {a, b, plan.make_output(output, op.get(), type)},
                    [](lutra_operator_t op, void* workspace, void* const* at, size_t) {
                      return lutra_setup_matmul_nd(op, workspace, at[0], at[1], at[2]);
                    });
  };
}

}  // namespace lutra_executorch::backend
