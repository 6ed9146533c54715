#include "steps.h"

#include "python_side.h"

namespace lutra {
namespace {

Step step_giving(lutra_step_kind kind, const Type& result) {
  Step step = {{}, result};
  step.description.kind = kind;
  step.description.datatype = result.id();
  step.description.quantization = result.params;
  return step;
}

bool is_comparison(lutra_binary_operator op) {
  return is_among(op, {lutra_binary_equal, lutra_binary_not_equal, lutra_binary_less,
                       lutra_binary_less_equal, lutra_binary_greater, lutra_binary_greater_equal});
}

bool is_extreme(lutra_binary_operator op) {
  return is_among(op, {lutra_binary_maximum, lutra_binary_minimum});
}

// As in NumPy, the bit operators and the extremes of bools are the logical operators.
lutra_binary_operator for_bools(lutra_binary_operator op) {
  if (is_among(op, {lutra_binary_bitwise_and, lutra_binary_minimum}))
    return lutra_binary_logical_and;
  if (is_among(op, {lutra_binary_bitwise_or, lutra_binary_maximum})) return lutra_binary_logical_or;
  return op == lutra_binary_bitwise_xor ? lutra_binary_logical_xor : op;
}

}  // namespace

void require_result_quantization(const Type& result) {
  if (result.has_many_scales())
    fail(PyExc_TypeError, "only quantize takes a %s, and not when it is fused",
         type_name_of(result.quantization));
  if (result.is(Kind::code) && !result.is_quantized()) {
    fail(PyExc_TypeError,
         "the result is %s codes; give their `quantization`, or an `out` that is Quantized",
         result.datatype->name);
  }
}

NumberUse number_use(lutra_binary_operator op, bool is_b) {
  if (is_comparison(op)) return NumberUse::comparison;
  if (is_extreme(op)) return NumberUse::extreme;
  const bool is_factor = is_among(op, {lutra_binary_multiply, lutra_binary_divide}) ||
                         (op == lutra_binary_floor_divide && is_b);
  return is_factor ? NumberUse::factor : NumberUse::arithmetic;
}

Step unary_step(const UnaryOperation& operation, const Type& x) {
  const auto& [op, params, flags, wanted] = operation;
  const bool gives_bool = op == lutra_unary_is_nan || op == lutra_unary_is_finite;
  const Type y = result_type(gives_bool ? datatype_of(lutra_datatype_bool) : x.datatype, wanted);
  // Small integers are codes with a scale of 1, and a clamp of those cannot saturate.
  const bool takes_small_integers =
      op == lutra_unary_convert || (op == lutra_unary_clamp && x.is_small_integer() &&
                                    y.is_small_integer() && x.datatype == y.datatype);
  if (!takes_small_integers) require_quantization(x, "x");
  if (!takes_small_integers || y.is_quantized()) require_result_quantization(y);
  Step step = step_giving(lutra_step_kind_unary, y);
  step.description.unary =
      op == lutra_unary_bitwise_not && x.is(Kind::boolean) ? lutra_unary_logical_not : op;
  step.description.params = params;
  step.description.flags = flags;
  return step;
}

Step binary_step(const BinaryOperation& operation, const Type& a, const Type& b) {
  const auto& [op, flags, truncates, has_number, wanted] = operation;
  require_same_dtype(a, "a", b, "b");
  const bool compares = is_comparison(op);
  const bool picks_small_integer = is_extreme(op) && a.is_small_integer() && b.is_small_integer() &&
                                   wanted.quantization.is_none();
  if (!compares && !picks_small_integer) {
    require_quantization(a, "a");
    require_quantization(b, "b");
  }
  if (op == lutra_binary_divide && a.is(Kind::integer) != truncates) {
    fail(PyExc_TypeError,
         truncates ? "a is %s, and truncate is only for integers"
                   : "a is %s; convert it to divide exactly, or use floor_divide or truncate=True",
         a.datatype->name);
  }
  const Datatype* datatype = compares ? datatype_of(lutra_datatype_bool) : a.datatype;
  const bool does_out_fit = wanted.out != nullptr && wanted.out->datatype == datatype;
  const Type y =
      result_type(datatype, {nb::none(), wanted.quantization, does_out_fit ? wanted.out : nullptr});
  if (!picks_small_integer) require_result_quantization(y);
  Step step = step_giving(lutra_step_kind_binary, y);
  step.description.binary = a.is(Kind::boolean) ? for_bools(op) : op;
  step.description.flags = flags;
  return step;
}

Step constant_step(const Type& type) { return step_giving(lutra_step_kind_constant, type); }

Step select_step(const Type& condition, const Type& a, const Type& b) {
  if (!condition.is(Kind::boolean))
    fail(PyExc_TypeError, "condition is %s; it must be bool", condition.datatype->name);
  require_same_meaning(a, "a", b, "b");
  return step_giving(lutra_step_kind_select, a);
}

}  // namespace lutra
