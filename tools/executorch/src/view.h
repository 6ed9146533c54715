// A tensor as Lutra takes it: an address, a shape and strides.
#pragma once

#include <executorch/runtime/core/exec_aten/exec_aten.h>
#include <executorch/runtime/core/exec_aten/util/scalar_type_util.h>
#include <executorch/runtime/core/exec_aten/util/tensor_util.h>
#include <lutra.h>

#include <algorithm>
#include <cstddef>
#include <limits>

namespace lutra_executorch {

using executorch::aten::ScalarType;
using executorch::aten::Tensor;

// Lutra's 8-bit datatypes are quantized. With this quantization they stand for plain integers.
inline constexpr lutra_quantization_params plain_integers = {0, 1, 0, 0};

inline bool is_8_bit(ScalarType type) {
  return type == ScalarType::Char || type == ScalarType::Byte;
}

// lutra_datatype_invalid if Lutra does not compute with it.
inline lutra_datatype datatype_of(ScalarType type) {
  switch (type) {
    case ScalarType::Float:
      return lutra_datatype_fp32;
    case ScalarType::Half:
      return lutra_datatype_fp16;
    case ScalarType::BFloat16:
      return lutra_datatype_bf16;
    case ScalarType::Int:
      return lutra_datatype_int32;
    case ScalarType::Long:
      return lutra_datatype_int64;
    case ScalarType::Char:
      return lutra_datatype_qint8;
    case ScalarType::Byte:
      return lutra_datatype_quint8;
    case ScalarType::Bool:
      return lutra_datatype_bool;
    default:
      return lutra_datatype_invalid;
  }
}

struct View {
  // An operator may split each dimension in two. Lutra then refuses what is too many for it.
  static constexpr size_t max_dims = size_t{2} * LUTRA_MAX_DIMS;

  char* data = nullptr;
  ScalarType type = ScalarType::Float;
  size_t rank = 0;
  size_t shape[max_dims] = {};
  // In elements.
  ptrdiff_t strides[max_dims] = {};

  View() = default;

  // A single element, with rank 0.
  View(void* element, ScalarType type) : data(static_cast<char*>(element)), type(type) {}

  explicit View(const Tensor& tensor) : View(tensor.mutable_data_ptr(), tensor.scalar_type()) {
    rank = tensor.dim();
    std::copy_n(tensor.sizes().data(), rank, shape);
    std::copy_n(tensor.strides().data(), rank, strides);
  }

  template <typename Element>
  Element* as() const {
    return reinterpret_cast<Element*>(data);
  }

  lutra_datatype datatype() const { return datatype_of(type); }
  size_t element_size() const { return executorch::runtime::elementSize(type); }

  // The product of the extents from `first` up to `last`.
  size_t count(size_t first = 0, size_t last = max_dims) const {
    size_t product = 1;
    for (size_t d = first; d < std::min(last, rank); d++) product *= shape[d];
    return product;
  }

  bool has_shape_of(const View& other) const {
    return std::equal(shape, shape + rank, other.shape, other.shape + other.rank);
  }

  // Whether the elements are adjacent, in row-major order.
  bool is_dense() const {
    size_t stride = 1;
    for (size_t d = rank; d-- > 0; stride *= shape[d]) {
      if (shape[d] != 1 && strides[d] != static_cast<ptrdiff_t>(stride)) return count() == 0;
    }
    return true;
  }

  // The strides must not be negative. The layout points into this view.
  lutra_layout layout() const { return {rank, shape, reinterpret_cast<const size_t*>(strides)}; }
  lutra_signed_layout signed_layout() const { return {rank, shape, strides}; }

  void make_dense() {
    for (size_t d = 0; d < rank; d++) strides[d] = static_cast<ptrdiff_t>(count(d + 1));
  }

  // A dense view as a matrix, each of whose rows is the dimensions from `axis` on.
  View as_rows(size_t axis) const {
    View rows(data, type);
    rows.insert(0, count(axis));
    rows.insert(0, count(0, axis));
    rows.make_dense();
    return rows;
  }

  void advance(ptrdiff_t elements) {
    if (data != nullptr) data += elements * static_cast<ptrdiff_t>(element_size());
  }

  void narrow(size_t axis, size_t start, size_t length, ptrdiff_t step = 1) {
    advance(static_cast<ptrdiff_t>(start) * strides[axis]);
    shape[axis] = length;
    if (length > 1) strides[axis] *= step;
  }

  void insert(size_t axis, size_t extent, ptrdiff_t stride = 0) {
    std::copy_backward(shape + axis, shape + rank, shape + rank + 1);
    std::copy_backward(strides + axis, strides + rank, strides + rank + 1);
    shape[axis] = extent;
    strides[axis] = stride;
    rank++;
  }

  void erase(size_t axis) {
    std::copy(shape + axis + 1, shape + rank, shape + axis);
    std::copy(strides + axis + 1, strides + rank, strides + axis);
    rank--;
  }

  // Splits one dimension into [outer, inner].
  void split(size_t axis, size_t outer, size_t inner) {
    shape[axis] = inner;
    insert(axis, outer, strides[axis] * static_cast<ptrdiff_t>(inner));
  }

  // Dimension d of the result is this one's order[d].
  template <typename Order>
  View permuted(const Order& order) const {
    View result = *this;
    for (size_t d = 0; d < rank; d++) {
      result.shape[d] = shape[order[d]];
      result.strides[d] = strides[order[d]];
    }
    return result;
  }

  // Grows to the broadcast shape of the two views. Returns false if they do not broadcast.
  bool broadcast_with(const View& other) {
    while (rank < other.rank) insert(0, 1);
    for (size_t d = rank - other.rank, i = 0; d < rank; d++, i++) {
      if (other.shape[i] == shape[d] || other.shape[i] == 1) continue;
      if (shape[d] != 1) return false;
      shape[d] = other.shape[i];
      strides[d] = 0;
    }
    return true;
  }

  bool broadcast_to(const View& other) { return broadcast_with(other) && has_shape_of(other); }
};

// Gives the tensor the shape of `like`, if it can take that.
inline bool resize(Tensor tensor, const View& like) {
  using executorch::aten::SizesType;
  if (View(tensor).has_shape_of(like)) return true;
  SizesType sizes[View::max_dims];
  std::copy_n(like.shape, like.rank, sizes);
  const auto is_a_size = [](size_t extent) {
    return extent <= std::numeric_limits<SizesType>::max();
  };
  return std::all_of(like.shape, like.shape + like.rank, is_a_size) &&
         executorch::runtime::resize_tensor(tensor, {sizes, like.rank}) ==
             executorch::runtime::Error::Ok;
}

}  // namespace lutra_executorch
