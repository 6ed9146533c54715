// sort, argsort, topk, searchsorted and take.
#include "arguments.h"
#include "call.h"
#include "families.h"

namespace lutra {
namespace {

lutra_order order_of(nb::handle descending) {
  return to_bool(descending) ? lutra_order_descending : lutra_order_ascending;
}

Type index_type(const Destination& destination, nb::handle dtype) {
  return result_type(datatype_of(lutra_datatype_int64), destination.wanted(dtype));
}

nb::object sort(nb::handle x_object, nb::handle axis_object, nb::handle descending,
                nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  const auto [x, axis] = call.input_along(x_object, axis_object);
  lutra_operator_t op = call.create(lutra_create_sort_nd, x.type.id(), order_of(descending), 0u);
  size_t size;
  check(lutra_reshape_sort_nd(op, x.shape.rank, x.shape.extents, axis, &size, call.pool()));
  const Tensor y = call.output(destination, x.type, x.shape, Strides::dense, x.input_bit);
  check(lutra_setup_sort_nd(op, call.workspace(size), x.data, y.data));
  return call.finish(destination);
}

nb::object argsort(nb::handle x_object, nb::handle axis_object, nb::handle descending,
                   nb::handle dtype, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  const auto [x, axis] = call.input_along(x_object, axis_object);
  const Type type = index_type(destination, dtype);
  lutra_operator_t op =
      call.create(lutra_create_argsort_nd, x.type.id(), type.id(), order_of(descending), 0u);
  size_t size;
  check(lutra_reshape_argsort_nd(op, x.shape.rank, x.shape.extents, axis, &size, call.pool()));
  const Tensor indices = call.output(destination, type, x.shape);
  check(lutra_setup_argsort_nd(op, call.workspace(size), x.data, indices.data));
  return call.finish(destination);
}

nb::object topk(nb::handle x_object, nb::handle k, nb::handle axis_object, nb::handle largest,
                nb::handle dtype, nb::handle out) {
  if (!out.is_none() && !is_sequence(out))
    fail(PyExc_TypeError, "out must be a pair, for the values and the indices");
  Call call;
  Destination values = call.destination(item_or_all(out, "out", 0, 2), "out[0]");
  Destination indices = call.destination(item_or_all(out, "out", 1, 2), "out[1]");
  const auto [x, axis] = call.input_along(x_object, axis_object);
  const Type type = index_type(indices, dtype);
  lutra_operator_t op = call.create(lutra_create_topk_nd, x.type.id(), type.id(), order_of(largest),
                                    uint32_t{LUTRA_FLAG_ZERO_K_IS_EMPTY});
  size_t size;
  check(lutra_reshape_topk_nd(op, x.shape.rank, x.shape.extents, axis, to_size(k, "k"), &size,
                              call.pool()));
  const Shape shape = call.output_shape();
  const Tensor y = call.output(values, x.type, shape), places = call.output(indices, type, shape);
  check(lutra_setup_topk_nd(op, call.workspace(size), x.data, y.data, places.data));
  call.run();
  return nb::make_tuple(call.result(values), call.result(indices));
}

nb::object searchsorted(nb::handle sequence_object, nb::handle values_object,
                        nb::handle side_object, nb::handle dtype, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  auto [sequence, values] =
      call.inputs(sequence_object, "sequence", values_object, "values", to_element);
  require_same_meaning(sequence.type, "sequence", values.type, "values");
  if (sequence.type.is_quantized() && is_number(values_object))
    fail(PyExc_TypeError, "values is a number, which may lie between two codes; quantize it first");
  call.arrange(sequence, Strides::dense);
  call.arrange(values, Strides::dense);
  const auto side = static_cast<lutra_side>(to_choice(side_object, "side", {"left", "right"}));
  const Type type = index_type(destination, dtype);
  lutra_operator_t op =
      call.create(lutra_create_searchsorted_nd, sequence.type.id(), type.id(), side, 0u);
  check(lutra_reshape_searchsorted_nd(op, sequence.shape.rank, sequence.shape.extents,
                                      values.shape.rank, values.shape.extents, call.pool()));
  const Tensor indices = call.output(destination, type, values.shape);
  check(lutra_setup_searchsorted_nd(op, sequence.data, values.data, indices.data));
  return call.finish(destination);
}

nb::object take(nb::handle x_object, nb::handle indices_object, nb::handle axis_object,
                nb::handle mode_object, nb::handle batch_dims, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  const auto [x, axis] = call.input_along(x_object, axis_object);
  const Tensor indices =
      is_number(indices_object)
          ? call.input(to_element(indices_object, "indices", {datatype_of(lutra_datatype_int64)}))
          : call.input(indices_object, "indices", Strides::dense);
  const auto mode =
      static_cast<lutra_take_mode>(to_choice(mode_object, "mode", {"raise", "clip", "wrap"}));
  lutra_operator_t op = call.create(lutra_create_take_nd, x.type.id(), indices.type.id(), mode, 0u);
  check(lutra_reshape_take_nd(op, x.shape.rank, x.shape.extents, indices.shape.rank,
                              indices.shape.extents, axis, to_size(batch_dims, "batch_dims"),
                              call.pool()));
  const Tensor y = call.output(destination, x.type, call.output_shape());
  check(lutra_setup_take_nd(op, x.data, indices.data, y.data));
  call.run(PyExc_IndexError);
  return call.result(destination);
}

}  // namespace

void define_ordering(nb::module_& module) {
  define(module, "sort", sort);
  define(module, "argsort", argsort);
  define(module, "topk", topk);
  define(module, "searchsorted", searchsorted);
  define(module, "take", take);
}

}  // namespace lutra
