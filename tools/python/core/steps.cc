#include "steps.h"

#include <cmath>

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

bool is_whole(float bound) { return std::isnan(bound) || std::floor(bound) == bound; }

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

Step unary_step(lutra_unary_operator op, const Type& x, const lutra_unary_params& params,
                uint32_t flags, const Wanted& wanted) {
  const bool gives_bool = op == lutra_unary_is_nan || op == lutra_unary_is_finite;
  const Type y = result_type(gives_bool ? datatype_of(lutra_datatype_bool) : x.datatype, wanted);
  if (op != lutra_unary_convert) require_quantization(x, "x");
  if (op != lutra_unary_convert || y.is_quantized()) require_result_quantization(y);
  if (op == lutra_unary_clamp && x.is(Kind::integer) &&
      !(is_whole(params.clamp.min) && is_whole(params.clamp.max)))
    fail(PyExc_TypeError, "x is %s, so min and max must be whole", x.datatype->name);
  Step step = step_giving(lutra_step_kind_unary, y);
  step.description.unary = op;
  step.description.params = params;
  step.description.flags = flags;
  return step;
}

Step binary_step(lutra_binary_operator op, const Type& a, const Type& b, uint32_t flags,
                 bool truncates, const Wanted& wanted) {
  require_same_dtype(a, "a", b, "b");
  const bool compares = op >= lutra_binary_equal && op <= lutra_binary_greater_equal;
  if (!compares) {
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
  require_result_quantization(y);
  Step step = step_giving(lutra_step_kind_binary, y);
  step.description.binary = op;
  step.description.flags = flags;
  return step;
}

Step select_step(const Type& condition, const Type& a, const Type& b) {
  if (!condition.is(Kind::boolean))
    fail(PyExc_TypeError, "condition is %s; it must be bool", condition.datatype->name);
  require_same_meaning(a, "a", b, "b");
  return step_giving(lutra_step_kind_select, a);
}

}  // namespace lutra
