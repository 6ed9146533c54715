// take, take_along_axis and put_along_axis.
#include "arguments.h"
#include "call.h"
#include "families.h"

namespace lutra {
namespace {

Tensor input_indices(Call& call, nb::handle object) {
  if (!is_number(object)) return call.input(object, "indices", Strides::dense);
  return call.input(to_element(object, "indices", {datatype_of(lutra_datatype_int64)}));
}

lutra_operator_t reshape_gather(Call& call, const Tensor& x, const Tensor& indices,
                                const Shape& indices_shape, size_t axis) {
  lutra_operator_t op = call.create(lutra_create_gather_nd, x.type.id(), indices.type.id(), 0u);
  const lutra_layout layout = x.layout();
  check(lutra_reshape_gather_nd(op, &layout, indices_shape.extents, static_cast<int32_t>(axis),
                                call.pool()));
  return op;
}

nb::object finish_indexing(Call& call, Destination& destination) {
  call.run(PyExc_IndexError);
  return call.result(destination);
}

// A gather reads a view where it lies, while take would have to copy all of it.
nb::object take_from_view(Call& call, const Tensor& x, const Tensor& indices, size_t axis,
                          Destination& destination) {
  Shape picks = x.shape, shape;
  for (size_t d = 0; d < x.shape.rank; d++) {
    picks.extents[d] = d == axis ? indices.shape.elements() : 1;
    for (size_t i = 0; i < (d == axis ? indices.shape.rank : 1); i++)
      shape.extents[shape.rank++] = d == axis ? indices.shape.extents[i] : x.shape.extents[d];
  }
  lutra_operator_t op = reshape_gather(call, x, indices, picks, axis);
  check(lutra_setup_gather_nd(op, x.data, indices.data,
                              call.output(destination, x.type, shape).data));
  return finish_indexing(call, destination);
}

const char* numpy_take_mode_name(lutra_take_mode mode) {
  return mode == lutra_take_mode_checked ? "raise" : lutra_take_mode_name(mode);
}

nb::object take(nb::handle x_object, nb::handle indices_object, nb::handle axis_object,
                nb::handle mode_object, nb::handle batch_object, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  Tensor x = call.input(x_object, "x");
  if (axis_object.is_none() || x.shape.rank == 0) call.flatten(x);
  const int32_t axis = axis_object.is_none() ? 0 : to_int32(axis_object, "axis");
  const Tensor indices = input_indices(call, indices_object);
  const lutra_take_mode mode = to_enumerator(mode_object, "mode", numpy_take_mode_name);
  const size_t batch_dims = to_size(batch_object, "batch_dims");
  if (!x.has(Strides::dense) && x.has(Strides::forward) && mode == lutra_take_mode_checked &&
      batch_dims == 0 && indices.type.is(Kind::integer) &&
      x.shape.rank + indices.shape.rank <= LUTRA_MAX_DIMS)
    return take_from_view(call, x, indices, to_axis(axis_object, "axis", x.shape.rank),
                          destination);
  call.arrange(x, Strides::dense);
  lutra_operator_t op = call.create(lutra_create_take_nd, x.type.id(), indices.type.id(), mode, 0u);
  check(lutra_reshape_take_nd(op, x.shape.rank, x.shape.extents, indices.shape.rank,
                              indices.shape.extents, axis, batch_dims, call.pool()));
  const Tensor y = call.output(destination, x.type, call.output_shape());
  check(lutra_setup_take_nd(op, x.data, indices.data, y.data));
  return finish_indexing(call, destination);
}

nb::object take_along_axis(nb::handle x_object, nb::handle indices_object, nb::handle axis_object,
                           nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  Tensor x = call.input(x_object, "x", Strides::forward);
  if (axis_object.is_none()) call.flatten(x);
  const size_t axis = axis_object.is_none() ? 0 : to_axis(axis_object, "axis", x.shape.rank);
  const Tensor indices = input_indices(call, indices_object);
  require_rank(indices, "indices", x.shape.rank, x.shape.rank);
  Shape shape = x.shape;
  for (size_t d = 0; d < shape.rank; d++) {
    if (d != axis && shape.extents[d] == 1) shape.extents[d] = indices.shape.extents[d];
  }
  broadcast_to(x, "x", shape);
  lutra_operator_t op = reshape_gather(call, x, indices, indices.shape, axis);
  const Tensor y = call.output(destination, x.type, call.output_shape());
  check(lutra_setup_gather_nd(op, x.data, indices.data, y.data));
  return finish_indexing(call, destination);
}

void put_along_axis(nb::handle x_object, nb::handle indices_object, nb::handle values_object,
                    nb::handle axis_object, nb::handle add) {
  Call call;
  Destination destination = call.destination(x_object, "x");
  if (!destination.given) fail(PyExc_TypeError, "x is None; it must be an array");
  const Tensor& x = *destination.given;
  const size_t axis = to_axis(axis_object, "axis", x.shape.rank);
  const Tensor indices = call.input(indices_object, "indices", Strides::dense);
  require_rank(indices, "indices", x.shape.rank, x.shape.rank);
  Tensor values = is_number(values_object) ? call.input(to_element(values_object, "values", x.type))
                                           : call.input(values_object, "values");
  require_same_meaning(x.type, "x", values.type, "values");
  Shape shape = x.shape;
  shape.extents[axis] = indices.shape.extents[axis];
  broadcast_to(values, "values", shape);
  call.arrange(values, Strides::dense);
  lutra_operator_t op =
      call.create(lutra_create_scatter_nd, to_bool(add) ? lutra_scatter_add : lutra_scatter_replace,
                  x.type.id(), indices.type.id(), 0u);
  const Tensor data = call.output(destination, x.type, x.shape, Strides::forward);
  if (data.data != x.data) call.run_before(call.copier(x, data));
  const lutra_layout layout = data.layout();
  check(lutra_reshape_scatter_nd(op, &layout, indices.shape.extents, static_cast<int32_t>(axis),
                                 call.pool()));
  check(lutra_setup_scatter_nd(op, values.data, indices.data, data.data));
  call.run(PyExc_IndexError);
}

}  // namespace

void define_indexing(nb::module_& module) {
  define(module, "take", take);
  define(module, "take_along_axis", take_along_axis);
  define(module, "put_along_axis", put_along_axis);
}

}  // namespace lutra
