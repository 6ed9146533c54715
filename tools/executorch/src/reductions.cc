// Reductions and cumsum.
#include "expression.h"
#include "handlers.h"

namespace lutra_executorch {
namespace {

struct Axes {
  size_t count = 0;
  int32_t list[LUTRA_MAX_DIMS] = {};
};

Axes every_axis(const View& input) {
  Axes axes;
  for (; axes.count < input.rank; axes.count++)
    axes.list[axes.count] = static_cast<int32_t>(axes.count);
  return axes;
}

// The axes in the second argument, sorted. None means all of them. So does an empty list, except
// in aten::any.
Axes named_axes(const Call& call) {
  Axes axes;
  if (call[1].isInt()) axes.list[axes.count++] = static_cast<int32_t>(call.axis(1));
  if (call[1].isIntList()) {
    for (const int64_t axis : call[1].toIntList())
      axes.list[axes.count++] = static_cast<int32_t>(call.normalized(axis));
    std::sort(axes.list, axes.list + std::min<size_t>(axes.count, LUTRA_MAX_DIMS));
    if (call.variant() == lutra_reduce_any) return axes;
  }
  return axes.count == 0 ? every_axis(call.view(0)) : axes;
}

// The dtype that Lutra is to read, to give an output of that dtype.
ScalarType read_type(lutra_reduce_operator type, ScalarType input, ScalarType output) {
  if (type == lutra_reduce_argmax || type == lutra_reduce_argmin) return input;
  if (type == lutra_reduce_any) return ScalarType::Bool;
  const bool counts = type == lutra_reduce_sum && input == ScalarType::Bool &&
                      !executorch::runtime::isFloatingType(output);
  return counts ? input : output;
}

bool run_reduction(Call& call, lutra_reduce_operator type, const Axes& axes, bool keeps_axes,
                   size_t position) {
  View shape = call.view(0);
  for (size_t i = axes.count; i-- > 0;) {
    shape.shape[axes.list[i]] = 1;
    if (!keeps_axes) shape.erase(axes.list[i]);
  }
  const std::optional<View> output = call.output(position, shape);
  if (!output) return false;
  if (is_8_bit(output->type) && type != lutra_reduce_max && type != lutra_reduce_min)
    return call.leave("the result is an 8-bit integer");
  const std::optional<View> input =
      dense_as(call, call.view(0), read_type(type, call.type(0), output->type));
  return input &&
         call.ran(lutra_run_reduce_nd(type, input->datatype(), output->datatype(), &plain_integers,
                                      &plain_integers, 0, input->rank, input->shape, axes.count,
                                      axes.list, input->data, output->data, call.pool()));
}

}  // namespace

bool reduce(Call& call) {
  return run_reduction(call, call.variant<lutra_reduce_operator>(), named_axes(call),
                       call[2].toBool(), call.last());
}

bool reduce_all(Call& call) {
  return run_reduction(call, call.variant<lutra_reduce_operator>(), every_axis(call.view(0)), false,
                       call.last());
}

bool reduce_with_indices(Call& call) {
  const auto type = call.variant<lutra_reduce_operator>();
  const Axes axes = named_axes(call);
  return run_reduction(call, type == lutra_reduce_max ? lutra_reduce_argmax : lutra_reduce_argmin,
                       axes, call[2].toBool(), 4) &&
         run_reduction(call, type, axes, call[2].toBool(), 3);
}

bool cumsum(Call& call) {
  const std::optional<View> output = call.output(call.view(0));
  if (!output) return false;
  const std::optional<View> input = dense_as(call, call.view(0), output->type);
  return input && call.ran(lutra_run_cumsum_nd(output->datatype(), 0, input->rank, input->shape,
                                               static_cast<int32_t>(call.axis(1)), input->data,
                                               output->data, call.pool()));
}

}  // namespace lutra_executorch
