// The graph that a fused function builds when it is called on expressions.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "call.h"
#include "steps.h"

namespace lutra {

struct Graph;

// The base of lutra.Expression.
struct Value {
  std::shared_ptr<Graph> graph;
  uint32_t number;
};

// Null if the object is no expression.
const Value* as_value(nb::handle object);

// A graph as the library sees it. It holds no Python object.
struct GraphDescription {
  bool operator==(const GraphDescription& other) const;
  Operator create() const;

  std::vector<lutra_fused_input> inputs;
  std::vector<lutra_fused_step> steps;
  // The element of each constant step, at that step's index.
  std::array<uint64_t, LUTRA_FUSED_MAX_STEPS> constants = {};
  std::vector<uint32_t> outputs;
};

// Values are numbered as in the library: first the inputs, and then each step's result.
struct Graph : std::enable_shared_from_this<Graph> {
  Graph();

  // These three return the number of the new value.
  uint32_t add_input(const Type& type);
  uint32_t append(Step step, uint32_t a = 0, uint32_t b = 0);
  uint32_t constant(const Number& number);

  // The lutra.Expression for a value, and the value of one.
  nb::object expression(uint32_t number);
  uint32_t operand(nb::handle object, const char* name) const;
  // Two expressions, either of which may be a number.
  std::pair<uint32_t, uint32_t> operands(nb::handle a, nb::handle b, NumberUse use);

  // Runs an operator that was created from this graph's description.
  void run(Call& call, Operator created, Tensor* inputs, Destination* destinations) const;

  GraphDescription description;
  // The type of each value.
  std::vector<Type> types;
  nb::handle expression_class;
  bool is_for_torch = false, is_finished = false;
  // Whether append has the library check each step at once, which is slow.
  bool checks_each_step = false;
};

// The graph of the first of the objects that is an expression, or null. It refuses an `out`.
Graph* graph_of(std::initializer_list<nb::handle> objects, nb::handle out);

}  // namespace lutra
