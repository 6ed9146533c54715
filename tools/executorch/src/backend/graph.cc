// Reads a payload. The numbers here are those of ExecuTorch's schema for XNNPACK.
#include "graph.h"

#include "nodes.h"

namespace lutra_executorch::backend {
namespace {

constexpr std::string_view is_damaged_text = "the payload is damaged";

enum class Granularity { none, channel, tensor, dynamic, block };

struct Format {
  lutra_datatype datatype;
  ScalarType type;
  Granularity granularity;
};

// By XNNPACK's datatype. 4-bit codes are stored with 8 added.
std::optional<Format> format_of(int number) {
  switch (number) {
    case 1:
      return {{lutra_datatype_fp32, ScalarType::Float, Granularity::none}};
    case 2:
      return {{lutra_datatype_fp16, ScalarType::Half, Granularity::none}};
    case 3:
      return {{lutra_datatype_qint8, ScalarType::Char, Granularity::tensor}};
    case 4:
      return {{lutra_datatype_quint8, ScalarType::Byte, Granularity::tensor}};
    case 5:
      return {{lutra_datatype_qint32, ScalarType::Int, Granularity::tensor}};
    case 6:
      return {{lutra_datatype_qint8, ScalarType::Char, Granularity::channel}};
    case 7:
      return {{lutra_datatype_qint32, ScalarType::Int, Granularity::channel}};
    case 8:
      return {{lutra_datatype_quint4, ScalarType::Byte, Granularity::channel}};
    case 9:
      return {{lutra_datatype_invalid, ScalarType::Char, Granularity::dynamic}};
    case 10:
      return {{lutra_datatype_quint4, ScalarType::Byte, Granularity::block}};
    case 14:
      return {{lutra_datatype_bf16, ScalarType::BFloat16, Granularity::none}};
    default:
      return std::nullopt;
  }
}

// The first ten fields of a convolution and of a pooling.
lutra_window window_of(const Table& fields) {
  const auto at = [&](size_t field) -> size_t { return fields.number(field); };
  // An average has a dilation of 0.
  return {{at(4), at(5)},
          {at(6), at(7)},
          {std::max<size_t>(at(8), 1), std::max<size_t>(at(9), 1)},
          {at(0), at(3)},
          {at(2), at(1)}};
}

const NodeType* type_named(std::string_view name) {
  return std::find_if(std::begin(node_types), std::end(node_types),
                      [&](const NodeType& type) { return type.name == name; });
}

class Reader {
 public:
  Reader(const Table& root, Bytes& constants, Graph& graph, Failure& failure)
      : root_(root),
        constant_tables_(root.tables(8)),
        constants_(constants),
        graph_(graph),
        failure_(failure) {}

  bool read() {
    for (const Table& value : root_.tables(2)) {
      if (!read_value(value)) return false;
    }
    for (const Table& node : root_.tables(1)) {
      if (!read_node(node)) return false;
    }
    failure_.set_subject(nullptr);
    for (Id id = 0; id < sources_.size(); id++) {
      if (graph_.values[id].output && !is_plain(id)) return false;
    }
    return true;
  }

 private:
  bool is_sound(bool condition) { return failure_.require(condition, is_damaged_text); }

  bool read_constant(size_t index, Constant& constant) {
    if (!is_sound(index < constant_tables_.size())) return false;
    const Table& table = constant_tables_[index];
    constant = {table.elements(2), {}, table.number<uint64_t>(1)};
    if (constant.key.empty())
      constant.bytes = constants_.slice(table.number<uint64_t>(0), constant.size);
    return is_sound(!constants_.is_damaged());
  }

  bool read_scales(const Table& table, bool has_blocks, Scales& scales) {
    const std::string_view floats = table.elements(0, sizeof(float));
    scales = {{{}, floats, floats.size()},
              lutra_datatype_fp32,
              table.number(1),
              has_blocks ? table.number(2) : 0};
    const size_t index = table.number(has_blocks ? 4 : 2);
    if (index == 0) return true;
    if (has_blocks) scales.datatype = lutra_datatype_bf16;
    return read_constant(index, scales.numbers);
  }

  bool read_value(const Table& table) {
    const bool is_quantized = table.number<uint8_t>(0) == 2;
    const Table quantized = is_quantized ? table.table(1) : Table(),
                tensor = is_quantized ? quantized.table(0) : table.table(1),
                parameters = quantized.table(2);
    const std::optional<Format> format = format_of(tensor.number<int16_t>(0));
    if (!format) return failure_.fail("a tensor has a datatype that Lutra lacks");
    const std::vector<size_t> shape = tensor.sizes(2);
    if (!is_sound(tensor.number(6) == graph_.values.size() && shape.size() <= LUTRA_MAX_DIMS &&
                  quantized.number<uint8_t>(1) == static_cast<int>(format->granularity)))
      return false;

    Value& value = graph_.values.emplace_back();
    value.datatype = format->datatype;
    value.example.type = format->type;
    for (const size_t extent : shape) value.example.insert(value.example.rank, extent);
    value.example.make_dense();
    if (!is_sound(fits_in_memory(value.example))) return false;
    if (format->granularity == Granularity::tensor)
      value.quantization = {parameters.number<int32_t>(1), parameters.number<float>(0), 0, 0};
    const bool has_blocks = format->granularity == Granularity::block;
    if ((has_blocks || format->granularity == Granularity::channel) &&
        !read_scales(parameters, has_blocks, value.scales.emplace()))
      return false;

    const uint32_t index = tensor.number(3), flags = tensor.number(5);
    if (index != 0 && !read_constant(index, value.constant.emplace())) return false;
    if (index == 0 && (flags & 1) != 0) value.input = tensor.number(4);
    if ((flags & 2) != 0) value.output = tensor.number(4);
    const Id id = static_cast<Id>(sources_.size());
    sources_.push_back(value.constant || value.input ? id : no_value);
    return !value.input || is_plain(id);
  }

  // Whether it exists by now, and is not a kind of tensor that only a layer takes.
  bool is_plain(Id id) {
    return is_sound(id < sources_.size() && sources_[id] != no_value) && has_plain_datatype(id);
  }

  bool has_plain_datatype(Id id) {
    const Value& value = graph_.values[id];
    return failure_.require(!value.scales && value.datatype == value.example.datatype(),
                            "a tensor is quantized in a way that only suits a layer's operand");
  }

  bool read_node(const Table& table) {
    const size_t number = table.number<uint8_t>(0);
    failure_.set_subject(nullptr);
    if (number == 0 || number > std::size(node_types))
      return failure_.fail("Lutra does not know the node of type " + std::to_string(number));
    const NodeType& type = node_types[number - 1];
    failure_.set_subject(type.name);
    if (type.handler == nullptr) return failure_.fail("Lutra lacks this node");

    const Table fields = table.table(1);
    const size_t end = size_t{type.first_input} + type.input_count;
    Node node = {&type, fields, fields.number(end + 1), {}, fields.number(end), {}};
    for (size_t i = type.first_input; i < end; i++) node.inputs.push_back(fields.number(i));
    if (type.handler == concatenate_node) {
      node.inputs.push_back(fields.number(end + 2));
      node.inputs.resize(type.variant);
    }
    if (type.handler == convolution_node || type.handler == pooling_node)
      node.window = window_of(fields);
    if ((node.flags & ~type.known_flags) != 0) return failure_.fail("Lutra lacks one of its flags");
    if (!is_sound(node.output < sources_.size() && sources_[node.output] == no_value)) return false;

    const Id output = node.output;
    if (is_elementwise(node) && node.inputs.size() == 1 && type.variant == lutra_unary_convert &&
        graph_.values[output].datatype == lutra_datatype_invalid) {
      // Lutra's layers quantize their own inputs.
      sources_[output] = node.inputs[0];
      return is_plain(node.inputs[0]);
    }
    if (!has_plain_datatype(output) || !(is_layer(node) ? add_layer(node) : add(node)))
      return false;
    sources_[output] = output;
    return clamp(table.table(3));
  }

  bool add(Node node) {
    for (const Id id : node.inputs) {
      if (!is_plain(id)) return false;
    }
    if (is_elementwise(node)) {
      lutra_fused_step& step = add_formula(node, node.inputs[0]);
      step.b = node.inputs.back();
      if (node.inputs.size() == 2) {
        step.kind = lutra_step_kind_binary;
        step.binary = static_cast<lutra_binary_operator>(node.type->variant);
      } else {
        step.unary = static_cast<lutra_unary_operator>(node.type->variant);
        step.params.clamp = {-INFINITY, INFINITY};
        // An ELU's alpha has the place of a leaky ReLU's slope.
        if (node.type->first_input == 1) step.params.elu = {node.fields.number<float>(0)};
      }
    }
    graph_.nodes.push_back(std::move(node));
    return true;
  }

  bool add_layer(Node node) {
    const Id input = node.inputs[0], weights = node.inputs[1], bias = node.inputs[2];
    const size_t count = sources_.size();
    if (!is_sound(input < count && weights < count && (bias < count || bias == no_value)))
      return false;
    node.product = node.output;
    node.inputs[0] = sources_[input];
    node.quantizes_input = sources_[input] != input;
    if (!is_plain(node.inputs[0])) return false;
    if (graph_.values[weights].constant && (bias == no_value || graph_.values[bias].constant)) {
      graph_.nodes.push_back(std::move(node));
      return true;
    }
    if (node.type->handler != fully_connected_node || node.quantizes_input)
      return failure_.fail("its weights are not constant");
    const Id product = bias == no_value ? node.output : new_value_like(node.output);
    const uint32_t flags = node.flags ^ transposed_weights;
    return add({type_named("BatchMatrixMultiply"), {}, flags, {input, weights}, product, {}}) &&
           (bias == no_value || add({type_named("Add"), {}, 0, {product, bias}, node.output, {}}));
  }

  Id new_value_like(Id id) {
    Value value = graph_.values[id];
    value.output.reset();
    graph_.values.push_back(value);
    sources_.push_back(static_cast<Id>(sources_.size()));
    return sources_.back();
  }

  lutra_fused_step& add_formula(Node& node, Id operand) {
    lutra_fused_step step = {};
    step.a = step.b = operand;
    step.datatype = graph_.values[node.output].datatype;
    step.quantization = graph_.values[node.output].quantization;
    return node.formulas.emplace_back(Formula{step, node.output}).step;
  }

  // Applies the bounds that any node may have to the last one's output.
  bool clamp(const Table& bounds) {
    if (!bounds.is_present()) return true;
    const float least = bounds.number<float>(0), greatest = bounds.number<float>(1);
    if (least == -INFINITY && greatest == INFINITY) return true;
    Node& last = graph_.nodes.back();
    const Id output = last.output;
    if (last.type != type_named("Clamp")) {
      Value& value = graph_.values[output];
      if ((is_layer(last) || is_elementwise(last)) && limit_codes(value, least, greatest)) {
        if (is_elementwise(last)) last.formulas.back().step.quantization = value.quantization;
        return true;
      }
      // The fusion merges the two nodes again where it can.
      last.output = last.product = new_value_like(output);
      if (is_elementwise(last)) last.formulas.back().result = last.output;
      if (!add({type_named("Clamp"), {}, 0, {last.output}, output, {}})) return false;
    }
    graph_.nodes.back().formulas.back().step.params.clamp = {least, greatest};
    return true;
  }

  // Narrows the range of the codes, which costs nothing.
  static bool limit_codes(Value& value, float least, float greatest) {
    if (!value.has_codes()) return false;
    const float bounds[] = {least, greatest};
    int8_t codes[2];
    if (lutra_run_unary_elementwise_nc(lutra_unary_convert, lutra_datatype_fp32, value.datatype,
                                       nullptr, nullptr, &value.quantization, 0, 1, 2, 2, 2,
                                       nullptr, bounds, codes) != lutra_status_success ||
        codes[0] == codes[1])
      return false;
    const int mask = value.datatype == lutra_datatype_quint8 ? 0xFF : -1;
    value.quantization.quant_min = codes[0] & mask;
    value.quantization.quant_max = codes[1] & mask;
    return true;
  }

  Table root_;
  std::vector<Table> constant_tables_;
  Bytes& constants_;
  Graph& graph_;
  Failure& failure_;
  // For each value: no_value until it exists, and then itself, or the floats that it quantizes.
  std::vector<Id> sources_;
};

}  // namespace

// A header gives the places of the flatbuffer and of the constants that follow it.
Payload::Payload(std::string_view bytes)
    : whole_(bytes),
      tables_(whole_.slice(whole_.read<uint32_t>(10), whole_.read<uint32_t>(14))),
      constants_(whole_.slice(whole_.read<uint32_t>(18), whole_.read<uint64_t>(22))) {}

bool Payload::read(Graph& graph, Failure& failure) {
  if (whole_.slice(4, 4) != "XH00" || (!is_damaged() && tables_.slice(4, 4) != "XN01"))
    return failure.fail("the payload is not in a version of XNNPACK's format that Lutra reads");
  Failure cause;
  Reader(Table::root(tables_), constants_, graph, cause).read();
  return failure.require(!is_damaged(), is_damaged_text) &&
         failure.require(!cause.has_happened(), cause.reason());
}

}  // namespace lutra_executorch::backend
