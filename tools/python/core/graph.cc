#include "graph.h"

#include "numpy_arrays.h"
#include "python_side.h"

namespace lutra {

const Value* as_value(nb::handle object) {
  static const nb::handle value_class = nb::type<Value>();
  if (numpy::is_array(object) || !is_instance(object, value_class)) return nullptr;
  return nb::cast<const Value*>(object);
}

nb::object Graph::expression(uint32_t number) {
  return expression_class(Value{shared_from_this(), number});
}

nb::object Graph::add_input(const Type& type) {
  inputs.push_back(fused_input(type));
  types.push_back(type);
  return expression(static_cast<uint32_t>(types.size() - 1));
}

uint32_t Graph::append(const Step& step) {
  if (steps.size() == LUTRA_FUSED_MAX_STEPS) {
    fail(PyExc_ValueError, "a fused function has at most %d steps, and each number is one",
         LUTRA_FUSED_MAX_STEPS);
  }
  steps.push_back(step.description);
  types.push_back(step.result);
  return static_cast<uint32_t>(types.size() - 1);
}

nb::object Graph::add(const Step& step, uint32_t a, uint32_t b) {
  const uint32_t number = append(step);
  steps.back().a = a;
  steps.back().b = b;
  try {
    // So that a refusal is raised from the line that has the step.
    create(&number, 1);
  } catch (const nb::python_error&) {
    steps.pop_back();
    types.pop_back();
    throw;
  }
  return expression(number);
}

uint32_t Graph::constant(const Number& number) {
  Step step = {{}, number.type};
  step.description.kind = lutra_step_kind_constant;
  step.description.datatype = number.type.id();
  step.description.quantization = number.type.params;
  const uint32_t value = append(step);
  steps.back().constant = &(constants[steps.size() - 1] = number.storage);
  return value;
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

std::pair<uint32_t, uint32_t> Graph::operands(nb::handle a, nb::handle b, Call::NumberRule rule) {
  if (is_number(a) && is_number(b)) {
    Call call;
    const Type type = call.inputs(a, "a", b, "b", rule).first.type;
    return {constant(rule(a, "a", type)), constant(rule(b, "b", type))};
  }
  if (is_number(a)) {
    const uint32_t second = operand(b, "b");
    return {constant(rule(a, "a", types[second])), second};
  }
  const uint32_t first = operand(a, "a");
  return {first, is_number(b) ? constant(rule(b, "b", types[first])) : operand(b, "b")};
}

Operator Graph::create(const uint32_t* outputs, size_t count) const {
  return create_operator(lutra_create_fused_elementwise_nd, inputs.size(), inputs.data(),
                         steps.size(), steps.data(), count, outputs, 0u);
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

void set_up_fused(Call& call, lutra_operator_t op, Tensor* inputs, size_t input_count,
                  Destination* destinations, const Type* types, size_t output_count) {
  lutra_layout layouts[LUTRA_FUSED_MAX_INPUTS];
  const void* input_data[LUTRA_FUSED_MAX_INPUTS];
  for (size_t i = 0; i < input_count; i++) {
    call.arrange(inputs[i], Strides::forward);
    layouts[i] = inputs[i].layout();
    input_data[i] = inputs[i].data;
  }
  check(lutra_reshape_fused_elementwise_nd(op, layouts, nullptr, call.pool()));
  const Shape shape = call.output_shape();
  const size_t* strides[LUTRA_FUSED_MAX_OUTPUTS] = {};
  void* output_data[LUTRA_FUSED_MAX_OUTPUTS];
  bool are_dense = true;
  for (size_t i = 0; i < output_count; i++) {
    const Tensor y = call.output(destinations[i], types[i], shape, Strides::forward, ~0u);
    output_data[i] = y.data;
    if (y.has(Strides::dense)) continue;
    strides[i] = destinations[i].given->layout().strides;
    are_dense = false;
  }
  if (!are_dense) check(lutra_reshape_fused_elementwise_nd(op, layouts, strides, call.pool()));
  check(lutra_setup_fused_elementwise_nd(op, input_data, output_data));
}

}  // namespace lutra
