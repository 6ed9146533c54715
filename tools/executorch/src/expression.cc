#include "expression.h"

#include <c10/util/overflows.h>

#include <cstring>

namespace lutra_executorch {
namespace {

template <typename To, typename From>
bool write_element(From value, int64_t* element) {
  if (!std::is_same_v<To, bool> && c10::overflows<To>(value)) return false;
  const To converted = static_cast<To>(value);
  std::memcpy(element, &converted, sizeof converted);
  return true;
}

template <typename From>
bool write_element(From value, ScalarType type, int64_t* element) {
  switch (type) {
    case ScalarType::Float:
      return write_element<float>(value, element);
    case ScalarType::Half:
      return write_element<executorch::aten::Half>(value, element);
    case ScalarType::BFloat16:
      return write_element<executorch::aten::BFloat16>(value, element);
    case ScalarType::Int:
      return write_element<int32_t>(value, element);
    case ScalarType::Long:
      return write_element<int64_t>(value, element);
    case ScalarType::Char:
      return write_element<int8_t>(value, element);
    case ScalarType::Byte:
      return write_element<uint8_t>(value, element);
    case ScalarType::Bool:
      return write_element<bool>(value, element);
    default:
      return false;
  }
}

bool is_comparison(lutra_binary_operator type) {
  switch (type) {
    case lutra_binary_equal:
    case lutra_binary_not_equal:
    case lutra_binary_less:
    case lutra_binary_less_equal:
    case lutra_binary_greater:
    case lutra_binary_greater_equal:
      return true;
    default:
      return false;
  }
}

}  // namespace

bool encode(Call& call, const EValue& scalar, ScalarType type, int64_t* element) {
  const bool fits = scalar.isDouble()
                        ? write_element(scalar.toDouble(), type, element)
                        : write_element(scalar.isInt() ? scalar.toInt() : int64_t{scalar.toBool()},
                                        type, element);
  return fits || call.leave("a scalar does not fit the dtype");
}

Expression::Value Expression::fail(const char* reason) {
  if (!std::exchange(has_failed_, true)) call_.leave(reason);
  return {0, ScalarType::Float};
}

Expression::Value Expression::add(const lutra_fused_step& step, ScalarType type) {
  // Lutra would saturate where ExecuTorch wraps.
  if (is_8_bit(type)) return fail("the result is an 8-bit integer");
  if (datatype_of(type) == lutra_datatype_invalid)
    return fail("Lutra does not compute with the result's dtype");
  if (step_count_ == LUTRA_FUSED_MAX_STEPS) return fail("there are too many steps");
  steps_[step_count_] = step;
  steps_[step_count_].datatype = datatype_of(type);
  return {first_step + step_count_++, type};
}

Expression::Value Expression::input(const View& view) {
  if (input_count_ == LUTRA_FUSED_MAX_INPUTS) return fail("there are too many inputs");
  inputs_[input_count_] = view;
  return {input_count_++, view.type};
}

Expression::Value Expression::operand(const EValue& value, ScalarType type) {
  if (value.isTensor()) return convert(input(View(value.toTensor())), type);
  lutra_fused_step step = {};
  step.kind = lutra_step_kind_constant;
  const Value result = add(step, type);
  if (has_failed_) return result;
  int64_t* const element = &constants_[step_count_ - 1];
  steps_[step_count_ - 1].constant = element;
  has_failed_ = !encode(call_, value, type, element);
  return result;
}

Expression::Value Expression::convert(Value a, ScalarType type) {
  if (a.type == type) return a;
  // Lutra would saturate here too.
  if (a.type == ScalarType::Long && type == ScalarType::Int)
    return fail("int64 is narrowed to int32");
  if (is_8_bit(a.type) && type == ScalarType::Long) a = convert(a, ScalarType::Int);
  lutra_fused_step step = {};
  step.unary = lutra_unary_convert;
  step.a = a.number;
  step.flags = is_8_bit(a.type) ? 0 : LUTRA_FLAG_TRUNCATE;
  return add(step, type);
}

Expression::Value Expression::unary(lutra_unary_operator type, Value a, lutra_unary_params params) {
  lutra_fused_step step = {};
  step.unary = type;
  step.a = a.number;
  step.params = params;
  return add(step, type == lutra_unary_is_nan ? ScalarType::Bool : a.type);
}

Expression::Value Expression::binary(lutra_binary_operator type, Value a, Value b) {
  lutra_fused_step step = {};
  step.kind = lutra_step_kind_binary;
  step.binary = type;
  step.a = a.number;
  step.b = b.number;
  return add(step, is_comparison(type) ? ScalarType::Bool : a.type);
}

Expression::Value Expression::select(Value condition, Value a, Value b) {
  lutra_fused_step step = {};
  step.kind = lutra_step_kind_select;
  step.params.select.condition = condition.number;
  step.a = a.number;
  step.b = b.number;
  return add(step, a.type);
}

bool Expression::run(Value result) {
  if (has_failed_) return false;
  if (!executorch::runtime::canCast(result.type, call_.type(call_.last())))
    return call_.leave("the result cannot be cast to the output's dtype");
  View shape;
  for (uint32_t i = 0; i < input_count_; i++) {
    if (!shape.broadcast_with(*inputs_[i])) return call_.leave("the shapes do not broadcast");
  }
  const std::optional<View> output = call_.output(shape);
  return output && run(result, *output);
}

bool Expression::run(Value result, const View& output) {
  if (result.number < first_step && result.type == output.type && !has_failed_)
    return assign(call_, *inputs_[result.number], output);
  convert(result, output.type);
  if (has_failed_) return false;
  const std::optional<lutra_status> status = run_unfused(output);
  return call_.ran(status ? *status : run_fused(output));
}

// A single step on dense tensors uses Lutra's plain operator, which starts sooner than a fused one
// and needs no memory. Returns nothing for any other expression.
std::optional<lutra_status> Expression::run_unfused(const View& output) {
  const lutra_fused_step& step = steps_[step_count_ - 1];
  if (step.kind == lutra_step_kind_constant || !output.is_dense()) return std::nullopt;
  for (uint32_t i = 0; i + 1 < step_count_; i++) {
    if (steps_[i].kind != lutra_step_kind_constant) return std::nullopt;
  }
  for (uint32_t i = 0; i < input_count_; i++) {
    if (!inputs_[i]->is_dense()) return std::nullopt;
  }
  struct Operand {
    lutra_datatype datatype;
    lutra_layout layout;
    const void* data;
  };
  const auto operand = [&](uint32_t number) -> Operand {
    if (number < first_step)
      return {inputs_[number]->datatype(), inputs_[number]->layout(), inputs_[number]->data};
    return {steps_[number - first_step].datatype, {}, steps_[number - first_step].constant};
  };
  const Operand a = operand(step.a);
  if (step.kind == lutra_step_kind_unary) {
    const size_t count = output.count();
    if (step.a >= first_step || inputs_[step.a]->count() != count) return std::nullopt;
    return lutra_run_unary_elementwise_nc(step.unary, a.datatype, step.datatype, &step.params,
                                          &plain_integers, nullptr, step.flags, 1, count, count,
                                          count, call_.pool(), a.data, output.data);
  }
  const Operand b = operand(step.b);
  if (step.kind == lutra_step_kind_binary) {
    return lutra_run_binary_elementwise_nd(step.binary, a.datatype, &plain_integers,
                                           &plain_integers, nullptr, 0, a.layout.num_dims,
                                           a.layout.shape, b.layout.num_dims, b.layout.shape,
                                           a.data, b.data, output.data, call_.pool());
  }
  const Operand condition = operand(step.params.select.condition);
  const lutra_layout layouts[] = {condition.layout, a.layout, b.layout};
  return lutra_run_select_nd(a.datatype, 0, layouts, condition.data, a.data, b.data, output.data,
                             call_.pool());
}

lutra_status Expression::run_fused(const View& output) {
  lutra_fused_input inputs[LUTRA_FUSED_MAX_INPUTS];
  lutra_layout layouts[LUTRA_FUSED_MAX_INPUTS];
  const void* data[LUTRA_FUSED_MAX_INPUTS];
  for (uint32_t i = 0; i < input_count_; i++) {
    inputs[i] = {inputs_[i]->datatype(), plain_integers};
    layouts[i] = inputs_[i]->layout();
    data[i] = inputs_[i]->data;
  }
  const auto renumber = [&](uint32_t& number) {
    if (number >= first_step) number -= first_step - input_count_;
  };
  for (uint32_t i = 0; i < step_count_; i++) {
    renumber(steps_[i].a);
    renumber(steps_[i].b);
    if (steps_[i].kind == lutra_step_kind_select) renumber(steps_[i].params.select.condition);
  }
  const uint32_t result = input_count_ + step_count_ - 1;
  const size_t* const strides = output.layout().strides;
  void* const address = output.data;
  return lutra_run_fused_elementwise_nd(input_count_, inputs, step_count_, steps_, 1, &result, 0,
                                        layouts, &strides, data, &address, call_.pool());
}

bool assign(Call& call, View from, const View& to) {
  if (!from.broadcast_to(to)) return call.leave("a tensor does not broadcast to the output");
  if (from.type != to.type) {
    Expression expression(call);
    return expression.run(expression.input(from), to);
  }
  if (from.data == to.data && std::equal(from.strides, from.strides + from.rank, to.strides))
    return true;
  return call.ran(lutra_run_copy_nd(to.element_size(), 0, to.rank, to.shape, from.strides,
                                    to.strides, from.data, to.data, call.pool()));
}

std::optional<View> dense_as(Call& call, const View& view, ScalarType type) {
  if (view.type == type && view.is_dense()) return view;
  const std::optional<View> copy = call.temporary(view, type);
  return copy && assign(call, view, *copy) ? copy : std::nullopt;
}

}  // namespace lutra_executorch
