// Reductions, cumsum and pooling.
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

// A list has a number for the height and one for the width, or one for both.
bool read_pair(Call& call, const EValue& value, size_t pair[2]) {
  const ArrayRef<int64_t> list = value.toIntList();
  if (list.empty() || list.size() > 2 || std::min(list.front(), list.back()) < 0 ||
      std::max(list.front(), list.back()) > INT32_MAX)
    return call.leave("a list does not have one or two valid sizes");
  pair[0] = list.front();
  pair[1] = list.back();
  return true;
}

View channels_last(View images) {
  if (images.rank == 3) images.insert(0, 1);
  const size_t order[View::max_dims] = {0, 2, 3, 1};
  return images.permuted(order);
}

bool run_average(Call& call, const lutra_window& window, uint32_t flags, const size_t sizes[2]) {
  View shape = call.view(0);
  if (shape.type != call.type(call.last())) return call.leave("the output has another dtype");
  std::copy_n(sizes, 2, shape.shape + shape.rank - 2);
  const std::optional<View> output = call.output(shape);
  if (!output) return false;
  const View pixels = channels_last(*output);
  const std::optional<View> from = dense_as(call, channels_last(call.view(0)), shape.type),
                            to = pixels.is_dense() ? pixels : call.temporary(pixels, shape.type);
  return from && to &&
         call.ran(lutra_run_pooling2d_nhwc(
             lutra_pooling_average, from->datatype(), nullptr, &window, flags, from->shape[0],
             from->shape[1], from->shape[2], from->shape[3], from->data, to->data, call.pool())) &&
         assign(call, *to, pixels);
}

bool is_image(Call& call, const View& view) {
  return view.rank == 3 || view.rank == 4 ||
         call.leave("the tensor has neither 3 nor 4 dimensions");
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

bool average_pool(Call& call) {
  const View input = call.view(0);
  if (call.has(6)) return call.leave("divisor_override is set");
  lutra_window window = {{}, {}, {1, 1}, {}, {}};
  if (!is_image(call, input) || !read_pair(call, call[1], window.size) ||
      !read_pair(call, call[call[2].toIntList().empty() ? 1 : 2], window.stride) ||
      !read_pair(call, call[3], window.padding_before))
    return false;
  const bool rounds_up = call[4].toBool();
  size_t sizes[2];
  for (size_t d = 0; d < 2; d++) {
    const size_t padding = window.padding_after[d] = window.padding_before[d];
    const size_t extent = input.shape[input.rank - 2 + d], stride = window.stride[d];
    if (stride == 0 || 2 * padding > window.size[d] || window.size[d] > extent + 2 * padding)
      return call.leave("the window does not fit");
    sizes[d] = (extent + 2 * padding - window.size[d] + (rounds_up ? stride - 1 : 0)) / stride + 1;
    // No window starts after the image.
    if ((sizes[d] - 1) * stride >= extent + padding) sizes[d]--;
  }
  const uint32_t flags =
      (rounds_up ? LUTRA_FLAG_CEIL_MODE : 0) | (call[5].toBool() ? LUTRA_FLAG_COUNT_PADDING : 0);
  return run_average(call, window, flags, sizes);
}

bool adaptive_average_pool(Call& call) {
  const View input = call.view(0);
  lutra_window window = {{}, {}, {1, 1}, {}, {}};
  size_t sizes[2];
  if (!is_image(call, input) || !read_pair(call, call[1], sizes)) return false;
  for (size_t d = 0; d < 2; d++) {
    const size_t extent = input.shape[input.rank - 2 + d];
    if (sizes[d] == 0 || extent % sizes[d] != 0) return call.leave("the windows differ in size");
    window.size[d] = window.stride[d] = extent / sizes[d];
  }
  return run_average(call, window, 0, sizes);
}

}  // namespace lutra_executorch
