// reduce, cumsum and pooling.
#include <algorithm>

#include "arguments.h"
#include "call.h"
#include "families.h"
#include "steps.h"

namespace lutra {
namespace {

struct Axes {
  size_t count = 0;
  int32_t values[LUTRA_MAX_DIMS] = {};
};

Axes to_axes(nb::handle axis, size_t rank) {
  Axes axes;
  if (axis.is_none()) {
    for (; axes.count < rank; axes.count++)
      axes.values[axes.count] = static_cast<int32_t>(axes.count);
  } else if (is_sequence(axis)) {
    const nb::tuple items = to_tuple(axis, "axis");
    if (items.size() > rank)
      fail(PyExc_ValueError, "axis is %R, but x has %zu dimensions", axis.ptr(), rank);
    for (const nb::handle each : items) axes.values[axes.count++] = to_int32(each, "an axis");
  } else {
    axes.values[axes.count++] = to_int32(axis, "axis");
  }
  return axes;
}

// For axes that the library has checked.
bool is_among(size_t axis, const Axes& axes, size_t rank) {
  return std::any_of(axes.values, axes.values + axes.count, [&](int32_t each) {
    return static_cast<size_t>(each < 0 ? each + static_cast<int32_t>(rank) : each) == axis;
  });
}

Shape without_axes(const Shape& shape, const Axes& axes) {
  Shape rest;
  for (size_t i = 0; i < shape.rank; i++) {
    if (!is_among(i, axes, shape.rank)) rest.extents[rest.rank++] = shape.extents[i];
  }
  return rest;
}

// A transposed view, such as channels last seen as planes, is a dense tensor with other axes. It
// gives the same result as long as the reduced axes stay in their order, and the others in theirs.
// Merges the two lists by their strides, and changes nothing unless that makes the view dense.
bool try_untransposing(Tensor& x, Axes& axes) {
  const size_t rank = x.shape.rank;
  Tensor dense = x;
  dense.shape.rank = 0;
  Axes moved;
  size_t kept = 0, reduced = 0;
  const auto advance = [&](size_t& axis, bool is_reduced) {
    while (axis < rank && (is_among(axis, axes, rank) != is_reduced || x.shape.extents[axis] == 1))
      axis++;
    return axis < rank;
  };
  for (;;) {
    const bool has_kept = advance(kept, false), has_reduced = advance(reduced, true);
    if (!has_kept && !has_reduced) break;
    const bool takes_reduced = !has_kept || (has_reduced && x.strides[reduced] > x.strides[kept]);
    const size_t from = takes_reduced ? reduced++ : kept++, to = dense.shape.rank++;
    dense.shape.extents[to] = x.shape.extents[from];
    dense.strides[to] = x.strides[from];
    if (takes_reduced) moved.values[moved.count++] = static_cast<int32_t>(to);
  }
  if (!dense.has(Strides::dense)) return false;
  x = dense;
  axes = moved;
  return true;
}

// As in NumPy and PyTorch, integers and bools add up as int64.
const Datatype* usual_sum(const Type& x) {
  return x.is(Kind::integer) || x.is(Kind::boolean) ? datatype_of(lutra_datatype_int64)
                                                    : x.datatype;
}

Type reduced_type(lutra_reduce_operator type, const Type& x, const Wanted& wanted) {
  if (type == lutra_reduce_argmax || type == lutra_reduce_argmin)
    return result_type(datatype_of(lutra_datatype_int64), wanted);
  if (type == lutra_reduce_any || type == lutra_reduce_all)
    return result_type(datatype_of(lutra_datatype_bool), wanted);
  const bool is_extreme = type == lutra_reduce_max || type == lutra_reduce_min;
  Type y = result_type(is_extreme ? x.datatype : usual_sum(x), wanted);
  if (is_extreme && y.datatype == x.datatype && !y.is_quantized()) return x;
  require_quantization(x, "x");
  require_result_quantization(y);
  return y;
}

nb::object reduce(int number, nb::handle x_object, nb::handle axis, nb::handle keepdims,
                  nb::handle dtype, nb::handle quantization, nb::handle out) {
  const auto type = static_cast<lutra_reduce_operator>(number);
  Call call;
  Destination destination = call.destination(out);
  Tensor x = call.input(x_object, "x");
  Axes axes = to_axes(axis, x.shape.rank);
  const Type result = reduced_type(type, x.type, destination.wanted(dtype, quantization));
  if ((type == lutra_reduce_sum || type == lutra_reduce_sum_squared) && x.type.is(Kind::integer) &&
      result.id() == lutra_datatype_int64)
    call.convert(x, result.datatype);
  lutra_operator_t op = call.create(lutra_create_reduce_nd, type, x.type.id(), result.id(),
                                    &x.type.params, &result.params, 0u);
  size_t size;
  const auto reshape = [&] {
    check(lutra_reshape_reduce_nd(op, x.shape.rank, x.shape.extents, axes.count, axes.values, &size,
                                  call.pool()));
  };
  reshape();
  const Shape shape = to_bool(keepdims) ? call.output_shape() : without_axes(x.shape, axes);
  if (!x.has(Strides::dense) && try_untransposing(x, axes)) reshape();
  call.arrange(x, Strides::dense);
  const Tensor y = call.output(destination, result, shape);
  check(lutra_setup_reduce_nd(op, call.workspace(size), x.data, y.data));
  return call.finish(destination);
}

nb::object cumsum(nb::handle x_object, nb::handle axis_object, nb::handle dtype, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  auto [x, axis] = call.input_along(x_object, axis_object);
  require_quantization(x.type, "x");
  const Type type = result_type(usual_sum(x.type), destination.wanted(dtype));
  lutra_operator_t op = call.create(lutra_create_cumsum_nd, type.id(), 0u);
  if (type.datatype != x.type.datatype && type.is(Kind::integer) &&
      !(x.type.is(Kind::boolean) || x.type.id() == lutra_datatype_int32)) {
    fail(PyExc_TypeError, "x is %s and the result %s; convert x first, to say how it is rounded",
         x.type.datatype->name, type.datatype->name);
  }
  call.convert(x, type.datatype);
  check(lutra_reshape_cumsum_nd(op, x.shape.rank, x.shape.extents, axis, call.pool()));
  const Tensor y = call.output(destination, type, x.shape, Strides::dense, x.input_bit);
  check(lutra_setup_cumsum_nd(op, x.data, y.data));
  return call.finish(destination);
}

lutra_window to_window(nb::handle size, nb::handle stride, nb::handle padding,
                       nb::handle dilation) {
  const auto number = [](nb::handle pair, const char* name, size_t index) {
    return to_size(item_or_all(pair, name, index, 2), name);
  };
  lutra_window window;
  for (size_t i = 0; i < 2; i++) {
    window.size[i] = number(size, "size", i);
    window.stride[i] = stride.is_none() ? window.size[i] : number(stride, "stride", i);
    window.dilation[i] = number(dilation, "dilation", i);
    const nb::object sides = item_or_all(padding, "padding", i, 2);
    window.padding_before[i] = number(sides, "padding", 0);
    window.padding_after[i] = number(sides, "padding", 1);
  }
  return window;
}

nb::object pool2d(int number, nb::handle x_object, nb::handle size, nb::handle stride,
                  nb::handle padding, nb::handle dilation, nb::handle ceil_mode,
                  nb::handle count_padding, nb::handle out) {
  const auto type = static_cast<lutra_pooling>(number);
  Call call;
  Destination destination = call.destination(out);
  const Tensor x = call.input(x_object, "x", Strides::dense);
  require_rank(x, "x", 4, 4);
  if (type == lutra_pooling_average) require_quantization(x.type, "x");
  const lutra_window window = to_window(size, stride, padding, dilation);
  const uint32_t flags =
      flag_if(ceil_mode, LUTRA_FLAG_CEIL_MODE) | flag_if(count_padding, LUTRA_FLAG_COUNT_PADDING);
  lutra_operator_t op =
      call.create(lutra_create_pooling2d_nhwc, type, x.type.id(), &x.type.params, &window, flags);
  const size_t* extents = x.shape.extents;
  size_t bytes;
  check(lutra_reshape_pooling2d_nhwc(op, extents[0], extents[1], extents[2], extents[3], &bytes,
                                     call.pool()));
  const Tensor y = call.output(destination, x.type, call.output_shape());
  check(lutra_setup_pooling2d_nhwc(op, call.workspace(bytes), x.data, y.data));
  return call.finish(destination);
}

}  // namespace

void define_reductions(nb::module_& module) {
  module.attr("REDUCTIONS") = enumerators(lutra_reduce_operator_name);
  module.attr("POOLINGS") = enumerators(lutra_pooling_name);
  define(module, "reduce", reduce);
  define(module, "cumsum", cumsum);
  define(module, "pool2d", pool2d);
}

}  // namespace lutra
