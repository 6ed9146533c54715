#include "tensor.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace lutra {
namespace {

std::pair<uintptr_t, uintptr_t> span_of(const Tensor& tensor) {
  const auto size = static_cast<ptrdiff_t>(tensor.element_size());
  ptrdiff_t before = 0, after = size;
  for (size_t i = 0; i < tensor.shape.rank; i++) {
    const ptrdiff_t reach = static_cast<ptrdiff_t>(tensor.shape.extents[i] - 1) * tensor.strides[i];
    (reach < 0 ? before : after) += reach * size;
  }
  if (tensor.type.datatype->is_packed())
    after = static_cast<ptrdiff_t>(packed_size(tensor.shape.elements()));
  const auto address = reinterpret_cast<uintptr_t>(tensor.data);
  return {address + static_cast<uintptr_t>(before), address + static_cast<uintptr_t>(after)};
}

// Whether the first `rank` dimensions go through memory in order, `stride` elements at a step.
bool steps_evenly(const Tensor& tensor, size_t rank, size_t stride) {
  for (size_t i = rank; i-- > 0; stride *= tensor.shape.extents[i]) {
    if (tensor.shape.extents[i] != 1 && tensor.strides[i] != static_cast<ptrdiff_t>(stride))
      return false;
  }
  return true;
}

// An element that is repeated by a stride of 0 counts once.
size_t stored_elements(const Tensor& tensor) {
  size_t count = 1;
  for (size_t i = 0; i < tensor.shape.rank; i++)
    count *= tensor.strides[i] == 0 ? 1 : tensor.shape.extents[i];
  return count;
}

bool do_broadcast(const Shape& a, const Shape& b) {
  for (size_t i = 1; i <= std::min(a.rank, b.rank); i++) {
    const size_t first = a.extents[a.rank - i], second = b.extents[b.rank - i];
    if (first != second && first != 1 && second != 1) return false;
  }
  return true;
}

}  // namespace

size_t Shape::elements() const {
  size_t count = 1;
  for (size_t i = 0; i < rank; i++) count *= extents[i];
  return count;
}

bool Shape::operator==(const Shape& other) const {
  return std::equal(extents, extents + rank, other.extents, other.extents + other.rank);
}

nb::object Shape::to_tuple() const {
  nb::list list;
  for (size_t i = 0; i < rank; i++) list.append(extents[i]);
  return nb::tuple(list);
}

void Tensor::set_rank(const char* name, size_t rank) {
  if (rank > LUTRA_MAX_DIMS) {
    fail(PyExc_ValueError, "%s has %zu dimensions; it must have at most %d", name, rank,
         LUTRA_MAX_DIMS);
  }
  shape.rank = rank;
}

void Tensor::set_dense(const Shape& new_shape) {
  shape = new_shape;
  size_t stride = shape.elements() == 0 ? 0 : 1;
  for (size_t i = shape.rank; i-- > 0; stride *= shape.extents[i])
    strides[i] = shape.extents[i] == 1 ? 0 : static_cast<ptrdiff_t>(stride);
}

bool Tensor::has(Strides kind) const {
  if (kind == Strides::any || steps_evenly(*this, shape.rank, 1) || shape.elements() == 0)
    return true;
  if (kind == Strides::dense ||
      std::any_of(strides, strides + shape.rank, [](ptrdiff_t each) { return each < 0; }))
    return false;
  return kind == Strides::forward ||
         ((channels() == 1 || strides[shape.rank - 1] == 1) && row_stride() >= channels() &&
          steps_evenly(*this, shape.rank - 1, row_stride()));
}

size_t Tensor::rows() const {
  Shape outer = shape;
  outer.rank--;
  return outer.elements();
}

size_t Tensor::row_stride() const {
  for (size_t i = shape.rank - 1; shape.elements() != 0 && i-- > 0;) {
    if (shape.extents[i] != 1) return static_cast<size_t>(strides[i]);
  }
  return channels();
}

lutra_layout Tensor::layout() const {
  return {shape.rank, shape.extents,
          has(Strides::dense) ? nullptr : reinterpret_cast<const size_t*>(strides)};
}

std::optional<AxisOrder> order_in_memory(Tensor* const* inputs, size_t count) {
  const Tensor* largest = inputs[0];
  AxisOrder order;
  for (size_t i = 0; i < count; i++) {
    if (inputs[i]->shape.elements() == 0) return std::nullopt;
    for (size_t j = 0; j < i; j++) {
      if (!do_broadcast(inputs[i]->shape, inputs[j]->shape)) return std::nullopt;
    }
    if (stored_elements(*inputs[i]) > stored_elements(*largest)) largest = inputs[i];
    order.rank = std::max(order.rank, inputs[i]->shape.rank);
  }
  std::iota(order.axes, order.axes + order.rank, 0);
  const size_t added = order.rank - largest->shape.rank;
  const auto step = [&](size_t place) {
    return std::abs(largest->strides[order.axes[place] - added]);
  };
  bool is_c_order = true;
  // An axis along which it repeats says nothing of the order, and keeps its place.
  for (size_t outer = added; outer < order.rank; outer++) {
    for (size_t inner = outer + 1; step(outer) != 0 && inner < order.rank; inner++) {
      if (step(inner) <= step(outer)) continue;
      std::swap(order.axes[outer], order.axes[inner]);
      is_c_order = false;
    }
  }
  return is_c_order ? std::nullopt : std::optional(order);
}

void permute(Tensor& tensor, const AxisOrder& order) {
  const Tensor given = tensor;
  const size_t added = order.rank - given.shape.rank;
  tensor.shape.rank = order.rank;
  for (size_t i = 0; i < order.rank; i++) {
    const size_t axis = order.axes[i];
    tensor.shape.extents[i] = axis < added ? 1 : given.shape.extents[axis - added];
    tensor.strides[i] = axis < added ? 0 : given.strides[axis - added];
  }
}

AxisOrder inverse_of(const AxisOrder& order) {
  AxisOrder inverse = {order.rank};
  for (size_t i = 0; i < order.rank; i++) inverse.axes[order.axes[i]] = i;
  return inverse;
}

bool may_overlap(const Tensor& a, const Tensor& b) {
  const auto [a_begin, a_end] = span_of(a);
  const auto [b_begin, b_end] = span_of(b);
  return a_begin < b_end && b_begin < a_end && a.shape.elements() != 0 && b.shape.elements() != 0;
}

bool coincide(const Tensor& a, const Tensor& b) {
  return a.data == b.data && lutra_datatype_bits(a.type.id()) == lutra_datatype_bits(b.type.id()) &&
         a.shape == b.shape && std::equal(a.strides, a.strides + a.shape.rank, b.strides);
}

void broadcast_to(Tensor& tensor, const char* name, const Shape& shape) {
  const Tensor given = tensor;
  bool fits = given.shape.rank <= shape.rank;
  const size_t added = shape.rank - given.shape.rank;
  for (size_t i = 0; fits && i < shape.rank; i++) {
    const size_t extent = i < added ? 1 : given.shape.extents[i - added];
    fits = extent == 1 || extent == shape.extents[i];
    tensor.strides[i] = extent == 1 ? 0 : given.strides[i - added];
  }
  if (!fits) {
    fail(PyExc_ValueError, "%s has shape %S, which does not broadcast to %S", name,
         given.shape.to_tuple().ptr(), shape.to_tuple().ptr());
  }
  tensor.shape = shape;
}

void require_rank(const Tensor& tensor, const char* name, size_t least, size_t most) {
  if (tensor.shape.rank < least || tensor.shape.rank > most) {
    fail(PyExc_ValueError, "%s has shape %S; it must have %s%zu dimension%s", name,
         tensor.shape.to_tuple().ptr(), least == most ? "" : "at least ", least,
         least == 1 ? "" : "s");
  }
}

void require_shape(const Tensor& tensor, const char* name, const Shape& shape) {
  if (!(tensor.shape == shape)) {
    fail(PyExc_ValueError, "%s has shape %S; it must have shape %S", name,
         tensor.shape.to_tuple().ptr(), shape.to_tuple().ptr());
  }
}

}  // namespace lutra
