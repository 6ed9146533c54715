// Elementwise operators, with ExecuTorch's type promotion.
#include <cmath>
#include <initializer_list>

#include "expression.h"
#include "handlers.h"

namespace lutra_executorch {
namespace {

using executorch::runtime::isFloatingType;
using Value = Expression::Value;

double real_of(const EValue& scalar) {
  if (scalar.isDouble()) return scalar.toDouble();
  return scalar.isInt() ? static_cast<double>(scalar.toInt()) : scalar.toBool();
}

// A scalar only counts if it is of a higher kind than the tensors: bool, integer or float.
ScalarType promoted(const Call& call, std::initializer_list<size_t> operands) {
  ScalarType type = ScalarType::Bool;
  for (const size_t i : operands) {
    if (call[i].isTensor()) type = executorch::runtime::promoteTypes(type, call.type(i));
  }
  for (const size_t i : operands) {
    if (call[i].isInt() && type == ScalarType::Bool) type = ScalarType::Long;
    if (call[i].isDouble() && !isFloatingType(type)) type = ScalarType::Float;
  }
  return type;
}

ScalarType as_float(ScalarType type) { return isFloatingType(type) ? type : ScalarType::Float; }

// A 16-bit operator that has several steps, or a scalar, is computed in fp32 and rounded once.
ScalarType widened(ScalarType type) { return isFloatingType(type) ? ScalarType::Float : type; }

bool run_unary(Call& call, lutra_unary_operator type, ScalarType operand_type,
               lutra_unary_params params = {}) {
  Expression e(call);
  return e.run(e.unary(type, e.operand(call[0], operand_type), params));
}

lutra_binary_operator for_bools(lutra_binary_operator type) {
  switch (type) {
    case lutra_binary_add:
    case lutra_binary_maximum:
    case lutra_binary_bitwise_or:
      return lutra_binary_logical_or;
    case lutra_binary_multiply:
    case lutra_binary_minimum:
    case lutra_binary_bitwise_and:
      return lutra_binary_logical_and;
    case lutra_binary_bitwise_xor:
      return lutra_binary_logical_xor;
    default:
      return type;
  }
}

// a `type` alpha * b. Alpha is the third argument, if that is a scalar.
bool run_binary(Call& call, lutra_binary_operator type, ScalarType common, size_t a = 0,
                size_t b = 1) {
  const bool has_alpha = call[2].isScalar() && real_of(call[2]) != 1;
  if (has_alpha && call[2].isDouble() && !isFloatingType(common))
    return call.leave("alpha is a float, and the operands are not");
  const auto is_common = [&](size_t i) { return call[i].isTensor() && call.type(i) == common; };
  if (has_alpha || !is_common(a) || !is_common(b)) common = widened(common);
  Expression e(call);
  const Value x = e.operand(call[a], common);
  Value y = e.operand(call[b], common);
  if (has_alpha) y = e.binary(lutra_binary_multiply, y, e.operand(call[2], common));
  return e.run(e.binary(common == ScalarType::Bool ? for_bools(type) : type, x, y));
}

template <typename Element, typename Test>
bool all_are(const View& view, Test test) {
  return std::all_of(view.as<Element>(), view.as<Element>() + view.count(), test);
}

// For a scalar or a tensor of integers.
template <typename Test>
bool all_are(const EValue& value, Test test) {
  if (value.isScalar()) return test(value.isInt() ? value.toInt() : value.toBool());
  const View view(value.toTensor());
  if (view.type == ScalarType::Char) return all_are<int8_t>(view, test);
  if (view.element_size() == 1) return all_are<uint8_t>(view, test);
  return view.type == ScalarType::Int ? all_are<int32_t>(view, test) : all_are<int64_t>(view, test);
}

constexpr auto is_zero = [](int64_t x) { return x == 0; };
constexpr auto is_not_zero = [](int64_t x) { return x != 0; };
constexpr auto is_not_negative = [](int64_t x) { return x >= 0; };

bool run_division(Call& call, lutra_binary_operator type) {
  const ScalarType common = promoted(call, {0, 1});
  if (isFloatingType(common)) return run_binary(call, type, common);
  // Lutra gives 0 where the stock kernel reports an error.
  if (!all_are(call[1], is_not_zero)) return call.leave("an integer is divided by zero");
  // The stock kernel gives C's remainder, and Lutra gives PyTorch's.
  if (type == lutra_binary_remainder &&
      !(all_are(call[0], is_not_negative) && all_are(call[1], is_not_negative)))
    return call.leave("an integer is negative");
  return run_binary(call, type, common);
}

// For where: the position of the operand that a small condition picks everywhere, if it does. That
// is usual for attention's mask of hidden rows, and then the other operand need not be read.
std::optional<size_t> find_uniform_choice(const Call& call) {
  enum { min_broadcast_factor = 32 };
  const View condition = call.view(0);
  if (condition.count() * min_broadcast_factor >
      std::max(call.view(1).count(), call.view(2).count()))
    return std::nullopt;
  if (all_are(call[0], is_zero)) return 2;
  return all_are(call[0], is_not_zero) ? std::optional<size_t>(1) : std::nullopt;
}

}  // namespace

bool unary(Call& call) {
  return run_unary(call, call.variant<lutra_unary_operator>(), call.type(0));
}

bool float_unary(Call& call) {
  const bool keeps_type = call.type(0) == call.type(1) || call.type(1) == ScalarType::Bool;
  return run_unary(call, call.variant<lutra_unary_operator>(),
                   keeps_type ? as_float(call.type(0)) : ScalarType::Float);
}

bool logical_not(Call& call) { return run_unary(call, lutra_unary_logical_not, ScalarType::Bool); }

bool bitwise_not(Call& call) {
  if (call.type(0) == ScalarType::Bool) return logical_not(call);
  return run_unary(call, lutra_unary_bitwise_not, call.type(0));
}

bool is_infinite(Call& call) {
  Expression e(call);
  const Value size = e.unary(lutra_unary_abs, e.operand(call[0], as_float(call.type(0))));
  return e.run(e.binary(lutra_binary_equal, size, e.operand(HUGE_VAL, size.type)));
}

bool gelu(Call& call) {
  const std::string_view form = call[1].toString();
  if (form != "none" && form != "tanh") return call.leave("there is no such approximation");
  return run_unary(call, form == "tanh" ? lutra_unary_approxgelu : lutra_unary_gelu, call.type(0));
}

bool elu(Call& call) {
  if (real_of(call[2]) != 1 || real_of(call[3]) != 1) return call.leave("elu has a scale");
  lutra_unary_params params = {};
  params.elu.alpha = static_cast<float>(real_of(call[1]));
  return run_unary(call, lutra_unary_elu, call.type(0), params);
}

bool leaky_relu(Call& call) {
  lutra_unary_params params = {};
  params.leaky_relu.negative_slope = static_cast<float>(real_of(call[1]));
  return run_unary(call, lutra_unary_leaky_relu, call.type(0), params);
}

bool glu(Call& call) {
  View values = call.view(0), gates = values;
  const size_t axis = call.axis(1), half = values.shape[axis] / 2;
  if (values.shape[axis] % 2 != 0) return call.leave("the axis has an odd length");
  values.narrow(axis, 0, half);
  gates.narrow(axis, half, half);
  const ScalarType type = widened(values.type);
  Expression e(call);
  const Value gate = e.unary(lutra_unary_sigmoid, e.convert(e.input(gates), type));
  return e.run(e.binary(lutra_binary_multiply, e.convert(e.input(values), type), gate));
}

bool relu(Call& call) {
  Expression e(call);
  const Value x = e.operand(call[0], call.type(0));
  return e.run(e.binary(lutra_binary_maximum, x, e.operand(int64_t{0}, x.type)));
}

bool clamp(Call& call) {
  if (!call.has(1) && !call.has(2)) return call.leave("clamp has no bound");
  const ScalarType common = promoted(call, {0, 1, 2});
  if (isFloatingType(common) && call[1].isScalar() && call[2].isScalar() &&
      real_of(call[1]) <= real_of(call[2])) {
    lutra_unary_params params = {};
    params.clamp = {static_cast<float>(real_of(call[1])), static_cast<float>(real_of(call[2]))};
    return run_unary(call, lutra_unary_clamp, common, params);
  }
  // In this order, a lower bound that is above the upper one gives the upper.
  Expression e(call);
  Value x = e.operand(call[0], widened(common));
  if (call.has(1)) x = e.binary(lutra_binary_maximum, x, e.operand(call[1], x.type));
  if (call.has(2)) x = e.binary(lutra_binary_minimum, x, e.operand(call[2], x.type));
  return e.run(x);
}

bool binary(Call& call) {
  return run_binary(call, call.variant<lutra_binary_operator>(), promoted(call, {0, 1}));
}

bool float_binary(Call& call) {
  return run_binary(call, call.variant<lutra_binary_operator>(), as_float(promoted(call, {0, 1})));
}

bool power(Call& call) {
  // The stock kernel goes through double, and so does not wrap.
  if (!isFloatingType(promoted(call, {0, 1}))) return call.leave("the power is of integers");
  return run_binary(call, lutra_binary_pow, promoted(call, {0, 1}));
}

bool reversed_subtract(Call& call) {
  return run_binary(call, lutra_binary_subtract, promoted(call, {0, 1}), 1, 0);
}

bool divide(Call& call) { return run_division(call, call.variant<lutra_binary_operator>()); }

bool divide_with_mode(Call& call) {
  const ScalarType common = promoted(call, {0, 1});
  if (!call.has(2)) return run_binary(call, lutra_binary_divide, as_float(common));
  if (call[2].toString() == "floor") return run_division(call, lutra_binary_floor_divide);
  if (call[2].toString() != "trunc") return call.leave("there is no such rounding mode");
  if (!isFloatingType(common)) return run_division(call, lutra_binary_divide);
  Expression e(call);
  const Value a = e.operand(call[0], ScalarType::Float), b = e.operand(call[1], ScalarType::Float);
  return e.run(e.unary(lutra_unary_truncate, e.binary(lutra_binary_divide, a, b)));
}

bool logical(Call& call) {
  return run_binary(call, call.variant<lutra_binary_operator>(), ScalarType::Bool);
}

bool where(Call& call) {
  const ScalarType common = promoted(call, {1, 2});
  if (common != call.type(3)) return call.leave("the output's dtype is not the operands'");
  if (call.view(0).element_size() != 1) return call.leave("the condition is not bool");
  if (const std::optional<size_t> choice = find_uniform_choice(call)) {
    View shape = call.view(0);
    if (!shape.broadcast_with(call.view(1)) || !shape.broadcast_with(call.view(2)))
      return call.leave("the shapes do not broadcast");
    const std::optional<View> output = call.output(shape);
    return output && assign(call, call.view(*choice), *output);
  }
  Expression e(call);
  const Value condition = e.operand(call[0], ScalarType::Bool);
  const Value a = e.operand(call[1], common), b = e.operand(call[2], common);
  return e.run(e.select(condition, a, b));
}

bool masked_fill(Call& call) {
  if (call.type(1) != ScalarType::Bool) return call.leave("the mask is not bool");
  Expression e(call);
  const Value x = e.operand(call[0], call.type(0)), mask = e.operand(call[1], ScalarType::Bool);
  return e.run(e.select(mask, e.operand(call[2], x.type), x));
}

// The inputs are numbered from 0, and the steps' results follow. A step is four integers: a
// lutra_step_kind, a lutra_unary_operator or lutra_binary_operator, and its operands' numbers.
// A constant step has an index into the list of floats as its first operand.
bool fused_elementwise(Call& call) {
  const ArrayRef<Tensor> inputs = call[0].toTensorList();
  const ArrayRef<int64_t> steps = call[1].toIntList();
  const ArrayRef<double> constants = call[2].toDoubleList();
  Value values[LUTRA_FUSED_MAX_INPUTS + LUTRA_FUSED_MAX_STEPS];
  if (steps.empty() || steps.size() % 4 != 0 ||
      inputs.size() + steps.size() / 4 > std::size(values))
    return call.leave("the steps are too few, or too many");
  Expression e(call);
  size_t count = 0;
  for (const Tensor& input : inputs) values[count++] = e.operand(input, ScalarType::Float);
  for (size_t i = 0; i < steps.size(); i += 4, count++) {
    const uint64_t kind = steps[i], type = steps[i + 1], a = steps[i + 2], b = steps[i + 3];
    if (kind == lutra_step_kind_constant && a < constants.size()) {
      values[count] = e.operand(constants[a], ScalarType::Float);
    } else if (kind == lutra_step_kind_unary && type <= INT32_MAX && a < count) {
      values[count] = e.unary(static_cast<lutra_unary_operator>(type), values[a]);
    } else if (kind == lutra_step_kind_binary && type <= INT32_MAX && std::max(a, b) < count) {
      values[count] = e.binary(static_cast<lutra_binary_operator>(type), values[a], values[b]);
    } else {
      return call.leave("a step has no such kind, operator or operand");
    }
    if (values[count].type != ScalarType::Float) return call.leave("a step does not give fp32");
  }
  return e.run(values[count - 1]);
}

}  // namespace lutra_executorch
