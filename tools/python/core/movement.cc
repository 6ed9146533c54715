// copy, transpose, pad and concatenate.
#include "arguments.h"
#include "call.h"
#include "families.h"

namespace lutra {
namespace {

nb::object run_copy(Call& call, const Tensor& x, Destination& destination) {
  const Tensor y = call.output(destination, x.type, x.shape, Strides::any);
  call.use(call.copier(x, y));
  return call.finish(destination);
}

nb::object copy(nb::handle x_object, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  if (!destination.given) return run_copy(call, call.input(x_object, "x"), destination);
  Tensor x = is_number(x_object) ? call.input(to_element(x_object, "x", destination.given->type))
                                 : call.input(x_object, "x");
  broadcast_to(x, "x", destination.given->shape);
  return run_copy(call, x, destination);
}

nb::object transpose(nb::handle x_object, nb::handle axes, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  const Tensor x = call.input(x_object, "x");
  const size_t rank = x.shape.rank;
  const nb::tuple order = axes.is_none() ? nb::tuple() : to_tuple(axes, "axes");
  Tensor view = x;
  uint32_t seen = 0;
  for (size_t i = 0; i < rank && (axes.is_none() || order.size() == rank); i++) {
    const size_t axis = axes.is_none() ? rank - 1 - i : to_axis(order[i], "an axis", rank);
    view.shape.extents[i] = x.shape.extents[axis];
    view.strides[i] = x.strides[axis];
    seen |= 1u << axis;
  }
  if (seen + 1 != 1u << rank || order.size() > rank)
    fail(PyExc_ValueError, "axes is %R; it must have each of the %zu axes once", axes.ptr(), rank);
  return run_copy(call, view, destination);
}

// As NumPy reads pad_width: one number, one pair, or a pair for each axis.
nb::object margins_of(nb::handle pad_width, size_t axis, size_t rank) {
  if (!is_sequence(pad_width)) return nb::borrow(pad_width);
  nb::tuple items = to_tuple(pad_width, "pad_width");
  if (items.size() == 1) return items[0];
  if (items.size() != 0 && !is_sequence(items[0])) return items;
  return item_or_all(items, "pad_width", axis, rank);
}

nb::object pad(nb::handle x_object, nb::handle pad_width, nb::handle value, nb::handle mode_object,
               nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  const Tensor x = call.input(x_object, "x", Strides::dense);
  ptrdiff_t margins[2][LUTRA_MAX_DIMS];
  for (size_t i = 0; i < x.shape.rank; i++) {
    const nb::object pair = margins_of(pad_width, i, x.shape.rank);
    for (size_t side = 0; side < 2; side++)
      margins[side][i] = static_cast<ptrdiff_t>(to_integer(
          item_or_all(pair, "pad_width", side, 2), "a pad_width", PTRDIFF_MIN, PTRDIFF_MAX));
  }
  const lutra_pad_mode mode = to_enumerator(mode_object, "mode", lutra_pad_mode_name);
  const Number element =
      mode == lutra_pad_mode_constant ? to_element(value, "value", x.type) : Number();
  lutra_operator_t op =
      call.create(lutra_create_pad_nd, mode, x.element_size(), &element.storage, 0u);
  check(
      lutra_reshape_pad_nd(op, x.shape.rank, x.shape.extents, margins[0], margins[1], call.pool()));
  const Tensor y = call.output(destination, x.type, call.output_shape());
  check(lutra_setup_pad_nd(op, x.data, y.data));
  return call.finish(destination);
}

nb::object concatenate(nb::handle arrays, nb::handle axis, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  const nb::tuple objects = to_tuple(arrays, "arrays");
  std::vector<Tensor> inputs;
  std::vector<lutra_layout> layouts;
  std::vector<const void*> addresses;
  // The layouts point into the inputs.
  inputs.reserve(objects.size());
  layouts.reserve(objects.size());
  addresses.reserve(objects.size());
  for (const nb::handle object : objects) {
    Tensor& x = inputs.emplace_back(call.input(object, "an array", Strides::forward));
    if (axis.is_none()) call.flatten(x);
    require_same_meaning(inputs[0].type, "the first array", x.type, "another");
    layouts.push_back(x.layout());
    addresses.push_back(x.data);
  }
  if (inputs.empty()) fail(PyExc_ValueError, "arrays is empty; it must have at least one");
  lutra_operator_t op =
      call.create(lutra_create_concatenate_nd, inputs[0].element_size(), 0u, inputs.size());
  check(lutra_reshape_concatenate_nd(op, layouts.data(),
                                     axis.is_none() ? 0 : to_int32(axis, "axis"), call.pool()));
  const Tensor y = call.output(destination, inputs[0].type, call.output_shape());
  check(lutra_setup_concatenate_nd(op, addresses.data(), y.data));
  return call.finish(destination);
}

}  // namespace

void define_movement(nb::module_& module) {
  define(module, "copy", copy);
  define(module, "transpose", transpose);
  define(module, "pad", pad);
  define(module, "concatenate", concatenate);
}

}  // namespace lutra
