// Gather and scatter: their arguments, their calls, and what they should give.
#pragma once

#include <optional>

#include "test/support/int64_reference.h"

namespace lutra::test {

// A gather, unless it has a `scatter`. The addresses are those of the tensor that is read, the
// indices, and the tensor that is written.
struct Indexing {
  std::optional<lutra_scatter> scatter;
  lutra_datatype datatype, index_datatype;
  Shape shape = {}, indices_shape = {};
  int32_t axis = 0;
  // The data's. None mean dense.
  Shape strides = {};
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const {
    if (!scatter) return lutra_create_gather_nd(datatype, index_datatype, flags, op);
    return lutra_create_scatter_nd(*scatter, datatype, index_datatype, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
    const lutra_layout layout = Layout();
    return (scatter ? lutra_reshape_scatter_nd : lutra_reshape_gather_nd)(
        op, &layout, indices_shape.data(), axis, pool);
  }
  lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) const {
    return (scatter ? lutra_setup_scatter_nd : lutra_setup_gather_nd)(op, at[0], at[1], at[2]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    const lutra_layout layout = Layout();
    if (scatter) {
      return lutra_run_scatter_nd(*scatter, datatype, index_datatype, flags, &layout,
                                  indices_shape.data(), axis, at[0], at[1], at[2], pool);
    }
    return lutra_run_gather_nd(datatype, index_datatype, flags, &layout, indices_shape.data(), axis,
                               at[0], at[1], at[2], pool);
  }

  [[nodiscard]] lutra_layout Layout() const {
    return {shape.size(), shape.data(), DataOrNull(strides)};
  }
  [[nodiscard]] View DataView() const {
    return strides.empty() ? DenseView(shape) : View{shape, strides};
  }
  [[nodiscard]] size_t Length() const { return shape[AxisOf(shape, axis)]; }
  // Of gather's output, or of scatter's updates.
  [[nodiscard]] Shape DenseShape() const {
    Shape dense = shape;
    dense[AxisOf(shape, axis)] = indices_shape[AxisOf(shape, axis)];
    return dense;
  }
  // In elements, gaps included.
  [[nodiscard]] size_t ReadSpan() const {
    return scatter ? Count(DenseShape()) : DataView().Span();
  }
  [[nodiscard]] size_t WrittenSpan() const {
    return scatter ? DataView().Span() : Count(DenseShape());
  }
};

// What `written` becomes, or nothing if an index is out of range.
std::optional<Bytes> Expected(const Indexing& indexing, const Bytes& read, const Wides& indices,
                              Bytes written);

}  // namespace lutra::test
