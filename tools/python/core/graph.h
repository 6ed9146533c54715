// The graph that a fused function builds when it is called on expressions.
#pragma once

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

struct Graph : std::enable_shared_from_this<Graph> {
  nb::object add_input(const Type& type);
  // Returns the step's expression, once the library has accepted it.
  nb::object add(const Step& step, uint32_t a, uint32_t b = 0);
  nb::object expression(uint32_t number);

  // The number of an expression of this graph's.
  uint32_t operand(nb::handle object, const char* name) const;
  // Either may be a number, which takes the other's type by that rule.
  std::pair<uint32_t, uint32_t> operands(nb::handle a, nb::handle b, Call::NumberRule rule);
  uint32_t constant(const Number& number);

  Operator create(const uint32_t* outputs, size_t count) const;

  nb::handle expression_class;
  bool is_for_torch = false, is_finished = false;
  // Of each value.
  std::vector<Type> types;
  std::vector<lutra_fused_input> inputs;
  std::vector<lutra_fused_step> steps;
  uint64_t constants[LUTRA_FUSED_MAX_STEPS] = {};

 private:
  uint32_t append(const Step& step);
};

// The graph of the first of the objects that is an expression, or null. It refuses an `out`.
Graph* graph_of(std::initializer_list<nb::handle> objects, nb::handle out);

// Reshapes and sets up the call's fused operator. `types` are those of its outputs.
void set_up_fused(Call& call, lutra_operator_t op, Tensor* inputs, size_t input_count,
                  Destination* destinations, const Type* types, size_t output_count);

}  // namespace lutra
