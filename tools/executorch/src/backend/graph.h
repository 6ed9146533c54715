// The graph that ExecuTorch serializes for XNNPACK, in Lutra's terms. It points into the payload.
#pragma once

#include <cmath>
#include <optional>

#include "../view.h"
#include "failure.h"
#include "flatbuffer.h"

namespace lutra_executorch::backend {

// Either a name in the program's data store, or bytes of the payload.
struct Constant {
  std::string_view key, bytes;
  uint64_t size = 0;
};

// The scales of weights: one for each index along the axis, or one for each block of those rows.
struct Scales {
  Constant numbers;
  lutra_datatype datatype;
  size_t axis, block_size;
};

struct Value {
  // The shape of the export's example. Another input may give another.
  View example;
  // Invalid for codes whose scale is chosen as the graph runs. Those never reach memory here.
  lutra_datatype datatype = lutra_datatype_invalid;
  lutra_quantization_params quantization = {};
  std::optional<Scales> scales;
  std::optional<Constant> constant;
  // Its place among the delegate's arguments.
  std::optional<size_t> input, output;

  bool has_codes() const {
    return datatype == lutra_datatype_qint8 || datatype == lutra_datatype_quint8;
  }

  bool is_encoded_as(const Value& other) const {
    return datatype == other.datatype && quantization.scale == other.quantization.scale &&
           quantization.zero_point == other.quantization.zero_point;
  }
};

// The position of a value in the graph.
using Id = uint32_t;
inline constexpr Id no_value = UINT32_MAX;

// One elementwise operator. The step's operands are Ids.
struct Formula {
  lutra_fused_step step;
  Id result;
};

struct NodeType;

struct Node {
  const NodeType* type;
  Table fields;
  uint32_t flags = 0;
  // A layer's are the input, the weights and the bias or no_value, and then any residual.
  std::vector<Id> inputs;
  Id output;
  // All that an elementwise node computes, in order. For a layer, its activation and then the sum
  // with its residual, either of which it may lack.
  std::vector<Formula> formulas;
  // For a layer: its result before the formulas, and whether it quantizes a float input.
  Id product = no_value;
  bool quantizes_input = false;
  // For a convolution or a pooling.
  lutra_window window = {};
};

struct Graph {
  std::vector<Value> values;
  // Each reads only inputs, constants and the outputs of earlier ones.
  std::vector<Node> nodes;
};

// The payload's parts. A graph's tables read from it.
class Payload {
 public:
  explicit Payload(std::string_view bytes);
  Payload(const Payload&) = delete;
  Payload& operator=(const Payload&) = delete;

  bool read(Graph& graph, Failure& failure);
  bool is_damaged() const { return whole_.is_damaged() || tables_.is_damaged(); }

 private:
  Bytes whole_, tables_, constants_;
};

// Merges nodes wherever that changes no bit.
void fuse(Graph& graph);

}  // namespace lutra_executorch::backend
