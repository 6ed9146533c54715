// Fused graphs, random ones among them, and what they give as separate operators.
#pragma once

#include <memory>

#include "test/support/binary_reference.h"
#include "test/support/inputs.h"

namespace lutra::test {

// Each call that adds a value returns its number. All the inputs come first.
class Graph {
 public:
  uint32_t Input(lutra_datatype type, lutra_quantization_params quantization = {});
  uint32_t Apply(lutra_unary_operator type, uint32_t a,
                 lutra_quantization_params quantization = {});
  uint32_t Apply(lutra_binary_operator type, uint32_t a, uint32_t b,
                 lutra_quantization_params quantization = {});
  uint32_t Convert(uint32_t a, lutra_datatype type, lutra_quantization_params quantization = {});
  uint32_t Select(uint32_t condition, uint32_t a, uint32_t b);
  uint32_t Constant(lutra_datatype type, Bits bits, lutra_quantization_params quantization = {});
  uint32_t Add(const lutra_fused_step& step);

  [[nodiscard]] lutra_fused_input ValueAt(uint32_t value) const;
  // The separate operator for a step of that kind.
  [[nodiscard]] Unary UnaryAt(size_t step) const;
  [[nodiscard]] Binary BinaryAt(size_t step) const;

  lutra_status Create(lutra_operator_t* op) const;

  std::vector<lutra_fused_input> inputs;
  std::vector<lutra_fused_step> steps;
  std::vector<uint32_t> outputs;

 private:
  // Wide enough for any datatype. The steps point to them, in every copy of the graph.
  std::vector<std::shared_ptr<uint64_t>> constants_;
};

// What a random graph is drawn from. Any change to a list changes the graph that a seed gives.
struct Vocabulary {
  std::vector<lutra_datatype> types = {std::begin(kElementwiseTypes), std::end(kElementwiseTypes)};
  std::vector<Unary> unaries = SupportedUnaries();
  std::vector<Binary> binaries = SupportedBinaries();
};

// Valid, of any size up to the limits.
Graph RandomGraph(Random& random, const Vocabulary& vocabulary);
Graph RandomGraph(Random& random);

// By output. Each input has an element for each element of the outputs.
std::vector<std::vector<Bits>> RunSeparately(const Graph& graph,
                                             std::vector<std::vector<Bits>> inputs);

// The same on `count` packed elements of any datatype, int64 included. It gives every value.
std::vector<Bytes> ComputeEachValue(const Graph& graph, size_t count, std::vector<Bytes> inputs);

// Dense, padded, stepped or with its dimensions in another order.
View RandomView(Random& random, const Shape& shape);

}  // namespace lutra::test
