#include "graph.h"

#include <cstddef>
#include <cstring>

#include "numpy_arrays.h"
#include "python_side.h"

namespace lutra {

const Value* as_value(nb::handle object) {
  static const nb::handle value_class = nb::type<Value>();
  if (numpy::is_array(object) || !is_instance(object, value_class)) return nullptr;
  return nb::cast<const Value*>(object);
}

bool GraphDescription::operator==(const GraphDescription& other) const {
  const auto is_same_input = [](const lutra_fused_input& a, const lutra_fused_input& b) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the scales must have the same bits.
    return std::memcmp(&a, &b, sizeof a) == 0;
  };
  const auto is_same_step = [](const lutra_fused_step& a, const lutra_fused_step& b) {
    // After the flags come only padding and the constant's address.
    return std::memcmp(&a, &b, offsetof(lutra_fused_step, flags) + sizeof a.flags) == 0;
  };
  return constants == other.constants && outputs == other.outputs &&
         std::equal(inputs.begin(), inputs.end(), other.inputs.begin(), other.inputs.end(),
                    is_same_input) &&
         std::equal(steps.begin(), steps.end(), other.steps.begin(), other.steps.end(),
                    is_same_step);
}

Operator GraphDescription::create() const {
  lutra_fused_step with_constants[LUTRA_FUSED_MAX_STEPS];
  for (size_t i = 0; i < steps.size(); i++) {
    with_constants[i] = steps[i];
    with_constants[i].constant = &constants[i];
  }
  return create_operator(lutra_create_fused_elementwise_nd, inputs.size(), inputs.data(),
                         steps.size(), with_constants, outputs.size(), outputs.data(), 0u);
}

Graph::Graph() {
  constexpr size_t usual_values = 8;
  description.inputs.reserve(usual_values);
  description.steps.reserve(usual_values);
  types.reserve(usual_values);
}

uint32_t Graph::add_input(const Type& type) {
  description.inputs.push_back({type.id(), type.params});
  types.push_back(type);
  return static_cast<uint32_t>(types.size() - 1);
}

uint32_t Graph::append(Step step, uint32_t a, uint32_t b) {
  if (description.steps.size() == LUTRA_FUSED_MAX_STEPS) {
    fail(PyExc_ValueError, "a fused function has at most %d steps, and each number is one",
         LUTRA_FUSED_MAX_STEPS);
  }
  const auto number = static_cast<uint32_t>(types.size());
  step.description.a = a;
  step.description.b = b;
  if (checks_each_step) {
    GraphDescription trial = description;
    trial.steps.push_back(step.description);
    trial.outputs = {number};
    trial.create();
  }
  description.steps.push_back(step.description);
  types.push_back(std::move(step.result));
  return number;
}

uint32_t Graph::constant(const Number& number) {
  const uint32_t value = append(constant_step(number.type));
  description.constants[description.steps.size() - 1] = number.storage;
  return value;
}

nb::object Graph::expression(uint32_t number) {
  // Calling the class would take several times as long.
  nb::object object = nb::inst_alloc(expression_class);
  new (nb::inst_ptr<Value>(object)) Value{shared_from_this(), number};
  nb::inst_mark_ready(object);
  return object;
}

uint32_t Graph::operand(nb::handle object, const char* name) const {
  const Value* value = as_value(object);
  if (value == nullptr) {
    fail(PyExc_TypeError, "%s is a %s; to use an array in a fused function, pass it as an argument",
         name, type_name_of(object));
  }
  if (value->graph.get() != this || is_finished)
    fail(PyExc_ValueError, "%s is an expression from another call of a fused function", name);
  return value->number;
}

std::pair<uint32_t, uint32_t> Graph::operands(nb::handle a, nb::handle b, NumberUse use) {
  const auto beside = [&](nb::handle number, const char* name, const Type& type) {
    return constant(to_operand(number, name, type, use, is_for_torch));
  };
  if (is_number(a) && is_number(b)) {
    Call call;
    const Type type = call.inputs(a, "a", b, "b", use).first.type;
    return {beside(a, "a", type), beside(b, "b", type)};
  }
  if (is_number(a)) {
    const uint32_t second = operand(b, "b");
    return {beside(a, "a", types[second]), second};
  }
  const uint32_t first = operand(a, "a");
  return {first, is_number(b) ? beside(b, "b", types[first]) : operand(b, "b")};
}

Graph* graph_of(std::initializer_list<nb::handle> objects, nb::handle out) {
  for (const nb::handle object : objects) {
    const Value* value = as_value(object);
    if (value == nullptr) continue;
    if (!out.is_none())
      fail(PyExc_TypeError, "a step of a fused function takes no out; give it to the function");
    return value->graph.get();
  }
  return nullptr;
}

void Graph::run(Call& call, Operator created, Tensor* inputs, Destination* destinations) const {
  lutra_operator_t op = call.use(std::move(created));
  lutra_layout layouts[LUTRA_FUSED_MAX_INPUTS];
  const void* input_data[LUTRA_FUSED_MAX_INPUTS];
  for (size_t i = 0; i < description.inputs.size(); i++) {
    call.arrange(inputs[i], Strides::forward);
    layouts[i] = inputs[i].layout();
    input_data[i] = inputs[i].data;
  }
  check(lutra_reshape_fused_elementwise_nd(op, layouts, nullptr, call.pool()));
  const Shape shape = call.output_shape();
  const size_t* strides[LUTRA_FUSED_MAX_OUTPUTS] = {};
  void* output_data[LUTRA_FUSED_MAX_OUTPUTS];
  bool are_dense = true;
  for (size_t i = 0; i < description.outputs.size(); i++) {
    const Tensor y =
        call.output(destinations[i], types[description.outputs[i]], shape, Strides::forward, ~0u);
    output_data[i] = y.data;
    if (y.has(Strides::dense)) continue;
    strides[i] = destinations[i].given->layout().strides;
    are_dense = false;
  }
  if (!are_dense) check(lutra_reshape_fused_elementwise_nd(op, layouts, strides, call.pool()));
  check(lutra_setup_fused_elementwise_nd(op, input_data, output_data));
  call.run();
}

}  // namespace lutra
