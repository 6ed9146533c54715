// An array of any framework, as the library sees it.
#pragma once

#include <optional>

#include "type.h"

namespace lutra {

// The bytes that hold so many elements of 4 bits.
inline size_t packed_size(size_t elements) { return elements / 2 + elements % 2; }

struct Shape {
  size_t rank = 0;
  size_t extents[LUTRA_MAX_DIMS] = {};

  size_t elements() const;
  bool operator==(const Shape& other) const;
  nb::object to_tuple() const;
};

// A permutation of a shape's axes, as they lie in memory: the outermost first.
struct AxisOrder {
  size_t rank = 0;
  size_t axes[LUTRA_MAX_DIMS] = {};
};

// The strides that an operator takes.
enum class Strides {
  dense,
  // Dense rows, each the same distance after the last.
  rows,
  // No stride is negative.
  forward,
  any,
};

struct Tensor {
  Type type;
  Shape shape;
  // In elements. They are 0 along an extent of 1, and in an empty tensor.
  ptrdiff_t strides[LUTRA_MAX_DIMS] = {};
  char* data = nullptr;
  // One bit, which tells an input from the call's others.
  uint32_t input_bit = 0;

  // `steps` are the strides, in elements times 2^shift. Refuses too many dimensions.
  template <typename Integer>
  void set_layout(const char* name, int rank, const Integer* extents, const Integer* steps,
                  int shift) {
    set_rank(name, static_cast<size_t>(rank));
    bool is_empty = false;
    for (int i = 0; i < rank; i++) is_empty |= extents[i] == 0;
    for (int i = 0; i < rank; i++) {
      shape.extents[i] = static_cast<size_t>(extents[i]);
      strides[i] = is_empty || extents[i] == 1 ? 0 : static_cast<ptrdiff_t>(steps[i] >> shift);
    }
  }
  void set_rank(const char* name, size_t rank);
  void set_dense(const Shape& new_shape);

  // Those of a new dense array whose axes lie in that order, or for null in C order. None is 0.
  template <typename Integer>
  void write_new_strides(const AxisOrder* order, Integer unit, Integer* steps) const {
    auto step = static_cast<size_t>(unit);
    for (size_t i = shape.rank; i-- > 0;) {
      const size_t axis = order == nullptr ? i : order->axes[i];
      steps[axis] = static_cast<Integer>(step);
      step *= shape.extents[axis] + (shape.extents[axis] == 0);
    }
  }

  size_t element_size() const { return type.datatype->size; }
  // Where that index along the axis starts.
  char* address(size_t axis, size_t index) const {
    return data + static_cast<ptrdiff_t>(index * element_size()) * strides[axis];
  }
  bool has(Strides kind) const;
  // As a matrix whose rows are along the last axis, of which there is at least one.
  size_t channels() const { return shape.extents[shape.rank - 1]; }
  size_t rows() const;
  // The tensor must have Strides::rows.
  size_t row_stride() const;
  // The result points into this tensor, which must have Strides::forward.
  lutra_layout layout() const;
};

// The order of the largest of an elementwise operator's inputs, or of the first among equals.
// Nothing if that is C order, or if they do not broadcast.
std::optional<AxisOrder> order_in_memory(Tensor* const* inputs, size_t count);
// Makes the tensor a view whose axes are in that order. Those that it lacks have an extent of 1.
void permute(Tensor& tensor, const AxisOrder& order);
// The way back.
AxisOrder inverse_of(const AxisOrder& order);

// Whether their ranges of addresses intersect.
bool may_overlap(const Tensor& a, const Tensor& b);
// Whether both are the same view of the same memory.
bool coincide(const Tensor& a, const Tensor& b);

// Makes the tensor a view with that shape, as NumPy broadcasts.
void broadcast_to(Tensor& tensor, const char* name, const Shape& shape);

void require_rank(const Tensor& tensor, const char* name, size_t least, size_t most);
void require_shape(const Tensor& tensor, const char* name, const Shape& shape);

}  // namespace lutra
