// sort, argsort, topk and searchsorted.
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
  const auto [x, axis, shape] = call.input_along(x_object, axis_object);
  lutra_operator_t op = call.create(lutra_create_sort_nd, x.type.id(), order_of(descending), 0u);
  size_t size;
  check(lutra_reshape_sort_nd(op, x.shape.rank, x.shape.extents, axis, &size, call.pool()));
  const Tensor y = call.output(destination, x.type, shape, Strides::dense, x.input_bit);
  check(lutra_setup_sort_nd(op, call.workspace(size), x.data, y.data));
  return call.finish(destination);
}

nb::object argsort(nb::handle x_object, nb::handle axis_object, nb::handle descending,
                   nb::handle dtype, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  const auto [x, axis, shape] = call.input_along(x_object, axis_object);
  const Type type = index_type(destination, dtype);
  lutra_operator_t op =
      call.create(lutra_create_argsort_nd, x.type.id(), type.id(), order_of(descending), 0u);
  size_t size;
  check(lutra_reshape_argsort_nd(op, x.shape.rank, x.shape.extents, axis, &size, call.pool()));
  const Tensor indices = call.output(destination, type, shape);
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
  const auto [x, axis, shape] = call.input_along(x_object, axis_object);
  const Type type = index_type(indices, dtype);
  lutra_operator_t op = call.create(lutra_create_topk_nd, x.type.id(), type.id(), order_of(largest),
                                    uint32_t{LUTRA_FLAG_ZERO_K_IS_EMPTY});
  size_t size;
  check(lutra_reshape_topk_nd(op, x.shape.rank, x.shape.extents, axis, to_size(k, "k"), &size,
                              call.pool()));
  const Shape kept =
      shape.rank == 0 && call.output_shape().elements() == 1 ? shape : call.output_shape();
  const Tensor y = call.output(values, x.type, kept), places = call.output(indices, type, kept);
  check(lutra_setup_topk_nd(op, call.workspace(size), x.data, y.data, places.data));
  call.run();
  return nb::make_tuple(call.result(values), call.result(indices));
}

nb::object searchsorted(nb::handle sequence_object, nb::handle values_object,
                        nb::handle side_object, nb::handle dtype, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  const bool is_value_number = is_number(values_object);
  Tensor sequence = call.input(sequence_object, "sequence");
  const Number value =
      is_value_number ? to_element(values_object, "values", sequence.type) : Number();
  Tensor values = is_value_number ? call.input(value) : call.input(values_object, "values");
  require_same_meaning(sequence.type, "sequence", values.type, "values");
  if (sequence.type.is_quantized() && is_value_number)
    fail(PyExc_TypeError, "values is a number, which may lie between two codes; quantize it first");
  call.arrange(sequence, Strides::dense);
  call.arrange(values, Strides::dense);
  lutra_side side = to_enumerator(side_object, "side", lutra_side_name);
  // NumPy compares with the number itself, and not with the element that it is rounded to.
  if (is_value_number && !call.is_for_torch() && sequence.type.is(Kind::floating)) {
    const double exact = to_double(values_object, "values");
    if (value_of(value) < exact) side = lutra_side_right;
    if (value_of(value) > exact) side = lutra_side_left;
  }
  const Type type = index_type(destination, dtype);
  lutra_operator_t op =
      call.create(lutra_create_searchsorted_nd, sequence.type.id(), type.id(), side, 0u);
  check(lutra_reshape_searchsorted_nd(op, sequence.shape.rank, sequence.shape.extents,
                                      values.shape.rank, values.shape.extents, call.pool()));
  const Tensor indices = call.output(destination, type, values.shape);
  check(lutra_setup_searchsorted_nd(op, sequence.data, values.data, indices.data));
  return call.finish(destination);
}

}  // namespace

void define_ordering(nb::module_& module) {
  define(module, "sort", sort);
  define(module, "argsort", argsort);
  define(module, "topk", topk);
  define(module, "searchsorted", searchsorted);
}

}  // namespace lutra
