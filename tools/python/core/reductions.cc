// reduce, cumsum and pooling.
#include <algorithm>
#include <numeric>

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
    axes.values[0] = to_int32(axis, "axis");
    // NumPy and PyTorch let a scalar be reduced along axis 0 or -1.
    axes.count = rank == 0 && is_among(axes.values[0], {0, -1}) ? 0 : 1;
  }
  return axes;
}

// The axes must already have passed the library's checks.
bool is_reduced_axis(size_t axis, const Axes& axes, size_t rank) {
  return std::any_of(axes.values, axes.values + axes.count, [&](int32_t each) {
    return static_cast<size_t>(each < 0 ? each + static_cast<int32_t>(rank) : each) == axis;
  });
}

Shape without_axes(const Shape& shape, const Axes& axes) {
  Shape rest;
  for (size_t i = 0; i < shape.rank; i++) {
    if (!is_reduced_axis(i, axes, shape.rank)) rest.extents[rest.rank++] = shape.extents[i];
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
    while (axis < rank &&
           (is_reduced_axis(axis, axes, rank) != is_reduced || x.shape.extents[axis] == 1))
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

// Whether the result is the same in whatever order the elements come.
bool is_orderless(lutra_reduce_operator type, const Type& x) {
  return is_among(type, {lutra_reduce_max, lutra_reduce_min, lutra_reduce_any, lutra_reduce_all}) ||
         (type == lutra_reduce_sum && (x.is(Kind::integer) || x.is(Kind::boolean)));
}

// The axes that are reduced, or else those that are kept, change places among themselves until they
// are in the order of their strides.
AxisOrder sorted_axes(const Tensor& x, const Axes& axes, bool are_reduced) {
  AxisOrder order = {x.shape.rank};
  std::iota(order.axes, order.axes + order.rank, 0);
  const auto moves = [&](size_t axis) {
    return is_reduced_axis(axis, axes, order.rank) == are_reduced && x.shape.extents[axis] != 1;
  };
  for (size_t outer = 0; outer < order.rank; outer++) {
    for (size_t inner = outer + 1; inner < order.rank && moves(outer); inner++) {
      if (moves(inner) && x.strides[order.axes[inner]] > x.strides[order.axes[outer]])
        std::swap(order.axes[outer], order.axes[inner]);
    }
  }
  return order;
}

// The same as try_untransposing where the axes that are kept are out of order too. `y` then becomes
// a temporary in their order, which is copied to the result.
bool try_reordering_result(Call& call, Tensor& x, Axes& axes, Tensor& y) {
  const AxisOrder order = sorted_axes(x, axes, false);
  Shape kept = x.shape;
  for (size_t i = 0; i < kept.rank; i++) {
    if (is_reduced_axis(i, axes, kept.rank)) kept.extents[i] = 1;
  }
  Tensor reordered = x, result = y;
  permute(reordered, order);
  if (!try_untransposing(reordered, axes)) return false;
  x = reordered;
  result.set_dense(kept);
  permute(result, order);
  y = call.temporary(y.type, result.shape);
  call.run_next(call.copier(y, result));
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

// An operator, already set up, that adds one dense tensor to another.
Operator accumulator(const Call& call, const Tensor& addend, const Tensor& total) {
  Operator op = create_operator(lutra_create_binary_elementwise_nd, lutra_binary_add,
                                total.type.id(), nullptr, nullptr, nullptr, 0u);
  const size_t count = total.shape.elements();
  check(lutra_reshape_binary_elementwise_nd(op.get(), 1, &count, 1, &count, call.pool()));
  check(lutra_setup_binary_elementwise_nd(op.get(), total.data, addend.data, total.data));
  return op;
}

// The library sums int32 only as int32, so the input is converted to int64 first. Converting a
// slice at a time keeps the temporary memory to a fraction of the input's.
void sum_int32_in_slices(Call& call, lutra_reduce_operator type, const Tensor& x, const Axes& axes,
                         const Tensor& y) {
  constexpr size_t most_slices = 16;
  const size_t rank = x.shape.rank;
  const auto axis = static_cast<size_t>(std::max_element(x.shape.extents, x.shape.extents + rank) -
                                        x.shape.extents);
  const size_t extent = x.shape.extents[axis], step = (extent + most_slices - 1) / most_slices;
  const bool are_sums_partial = is_reduced_axis(axis, axes, rank);
  Tensor slice = x;
  slice.shape.extents[axis] = step;
  Tensor narrow = call.temporary(x.type, slice.shape);
  const Tensor wide = call.temporary(y.type, slice.shape);
  Shape kept = slice.shape;
  for (size_t i = 0; i < rank; i++) {
    if (is_reduced_axis(i, axes, rank)) kept.extents[i] = 1;
  }
  Tensor sums = call.temporary(y.type, kept), total = y;
  if (!are_sums_partial) kept.extents[axis] = extent;
  total.set_dense(kept);
  // The operators run in turn, so they share one workspace.
  std::vector<lutra_operator_t> reductions;
  size_t workspace_size = 0;
  for (size_t start = 0; start < extent; start += step) {
    slice.shape.extents[axis] = std::min(step, extent - start);
    slice.data = x.address(axis, start);
    narrow.set_dense(slice.shape);
    if (!slice.has(Strides::dense)) call.run_before(call.copier(slice, narrow));
    call.run_before(call.converter(slice.has(Strides::dense) ? slice : narrow, wide));
    Operator reduction = create_operator(lutra_create_reduce_nd, type, y.type.id(), y.type.id(),
                                         nullptr, nullptr, 0u);
    size_t size;
    check(lutra_reshape_reduce_nd(reduction.get(), rank, slice.shape.extents, axes.count,
                                  axes.values, &size, call.pool()));
    workspace_size = std::max(workspace_size, size);
    reductions.push_back(reduction.get());
    call.run_before(std::move(reduction));
    Tensor place = total;
    if (!are_sums_partial) {
      place.shape.extents[axis] = slice.shape.extents[axis];
      place.data = total.address(axis, start);
      sums.set_dense(place.shape);
    }
    call.run_before(are_sums_partial && start != 0 ? accumulator(call, sums, total)
                                                   : call.copier(sums, place));
  }
  void* workspace = call.workspace(workspace_size);
  for (lutra_operator_t op : reductions)
    check(lutra_setup_reduce_nd(op, workspace, wide.data, sums.data));
}

nb::object reduce(int number, nb::handle x_object, nb::handle axis, nb::handle keepdims,
                  nb::handle dtype, nb::handle quantization, nb::handle out) {
  const auto type = static_cast<lutra_reduce_operator>(number);
  Call call;
  Destination destination = call.destination(out);
  Tensor x = call.input(x_object, "x");
  Axes axes = to_axes(axis, x.shape.rank);
  const Type result = reduced_type(type, x.type, destination.wanted(dtype, quantization));
  const bool widens = is_among(type, {lutra_reduce_sum, lutra_reduce_sum_squared}) &&
                      x.type.id() == lutra_datatype_int32 && result.id() == lutra_datatype_int64;
  constexpr size_t most_elements_widened_whole = 1 << 16;
  const bool is_sliced = widens && x.shape.elements() > most_elements_widened_whole;
  if (widens && !is_sliced) call.convert(x, result.datatype);
  lutra_operator_t op = call.create(lutra_create_reduce_nd, type, (widens ? result : x.type).id(),
                                    result.id(), &x.type.params, &result.params, 0u);
  size_t size;
  const auto reshape = [&] {
    check(lutra_reshape_reduce_nd(op, x.shape.rank, x.shape.extents, axes.count, axes.values, &size,
                                  call.pool()));
  };
  reshape();
  // The library ignores an axis that is given twice, where NumPy and PyTorch refuse it.
  const Shape rest = without_axes(x.shape, axes);
  if (rest.rank + axes.count != x.shape.rank)
    fail(PyExc_ValueError, "axis is %R; the axes must be distinct", axis.ptr());
  const Shape shape = to_bool(keepdims) ? call.output_shape() : rest;
  if (!x.has(Strides::dense) && is_orderless(type, x.type)) {
    permute(x, sorted_axes(x, axes, true));
    reshape();
  }
  if (is_sliced) {
    // That operator has checked the axes, and does not run.
    call.use(nullptr);
    sum_int32_in_slices(call, type, x, axes, call.output(destination, result, shape));
    return call.finish(destination);
  }
  Tensor y = call.output(destination, result, shape);
  if (!x.has(Strides::dense) &&
      (try_untransposing(x, axes) || try_reordering_result(call, x, axes, y)))
    reshape();
  call.arrange(x, Strides::dense);
  check(lutra_setup_reduce_nd(op, call.workspace(size), x.data, y.data));
  return call.finish(destination);
}

nb::object cumsum(nb::handle x_object, nb::handle axis_object, nb::handle dtype, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  auto [x, axis, shape] = call.input_along(x_object, axis_object);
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
  const Tensor y = call.output(destination, type, shape, Strides::dense, x.input_bit);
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
                  nb::handle count_padding, nb::handle arithmetic, nb::handle out) {
  const auto type = static_cast<lutra_pooling>(number);
  Call call;
  Destination destination = call.destination(out);
  const Tensor x = call.input(x_object, "x", Strides::dense);
  require_rank(x, "x", 4, 4);
  if (type == lutra_pooling_average) require_quantization(x.type, "x");
  const lutra_window window = to_window(size, stride, padding, dilation);
  const uint32_t flags = flag_if(ceil_mode, LUTRA_FLAG_CEIL_MODE) |
                         flag_if(count_padding, LUTRA_FLAG_COUNT_PADDING) |
                         to_arithmetic_flag(arithmetic);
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

nb::object max_pool_with_indices(nb::handle x_object, nb::handle size, nb::handle stride,
                                 nb::handle padding, nb::handle dilation, nb::handle ceil_mode,
                                 nb::handle dtype, nb::handle out) {
  if (!out.is_none() && !is_sequence(out))
    fail(PyExc_TypeError, "out must be a pair, for the values and the indices");
  Call call;
  Destination values = call.destination(item_or_all(out, "out", 0, 2), "out[0]");
  Destination indices = call.destination(item_or_all(out, "out", 1, 2), "out[1]");
  const Tensor x = call.input(x_object, "x", Strides::dense);
  require_rank(x, "x", 4, 4);
  const Type type = result_type(datatype_of(lutra_datatype_int64), indices.wanted(dtype));
  const lutra_window window = to_window(size, stride, padding, dilation);
  lutra_operator_t op = call.create(lutra_create_argmax_pooling2d_nhwc, x.type.id(), type.id(),
                                    &window, flag_if(ceil_mode, LUTRA_FLAG_CEIL_MODE));
  const size_t* extents = x.shape.extents;
  check(lutra_reshape_argmax_pooling2d_nhwc(op, extents[0], extents[1], extents[2], extents[3],
                                            call.pool()));
  const Shape shape = call.output_shape();
  const Tensor y = call.output(values, x.type, shape), places = call.output(indices, type, shape);
  check(lutra_setup_argmax_pooling2d_nhwc(op, x.data, y.data, places.data));
  call.run();
  return nb::make_tuple(call.result(values), call.result(indices));
}

}  // namespace

void define_reductions(nb::module_& module) {
  module.attr("REDUCTIONS") = enumerators(lutra_reduce_operator_name);
  module.attr("POOLINGS") = enumerators(lutra_pooling_name);
  define(module, "reduce", reduce);
  define(module, "cumsum", cumsum);
  define(module, "pool2d", pool2d);
  define(module, "max_pool_with_indices", max_pool_with_indices);
}

}  // namespace lutra
