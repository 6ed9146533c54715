// Copy, transpose, pad and concatenate: their arguments, their calls, and what they are to
// give, worked out one element at a time.
#pragma once

#include <cstddef>
#include <vector>

#include "test/support/calls.h"

namespace lutra::test::movement {

using Strides = std::vector<ptrdiff_t>;

// No strides mean dense. Offsets count elements from the lowest.
struct Layout {
  Shape shape;
  Strides strides = {};

  [[nodiscard]] size_t Span() const;
  // Of the element whose indices are all 0.
  [[nodiscard]] size_t Origin() const;
  [[nodiscard]] void* OriginIn(char* lowest, size_t element_size) const {
    return lowest == nullptr ? nullptr : lowest + Origin() * element_size;
  }
  // Of every element, in row-major order.
  [[nodiscard]] std::vector<size_t> Offsets() const;
};

Strides DenseStrides(const Shape& shape);

// The addresses are the inputs' and then the output's. Each is that of the tensor's lowest element.
class Job {
 public:
  explicit Job(size_t size) : element_size(size) {}
  virtual ~Job() = default;

  virtual lutra_status Create(lutra_operator_t* op) const = 0;
  virtual lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const = 0;
  virtual lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) const = 0;
  virtual lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool) const = 0;

  // These are for valid arguments.
  [[nodiscard]] virtual std::vector<Layout> Inputs() const = 0;
  [[nodiscard]] virtual Layout Output() const = 0;
  // Changes only the output's elements.
  virtual void Apply(const std::vector<Bytes>& inputs, Bytes& output) const = 0;

  size_t element_size;
  uint32_t flags = 0;
};

struct Copy : Job {
  explicit Copy(size_t size = 1, Shape extents = {}, Strides from = {}, Strides to = {})
      : Job(size),
        shape(std::move(extents)),
        input_strides(std::move(from)),
        output_strides(std::move(to)) {}

  lutra_status Create(lutra_operator_t* op) const override {
    return lutra_create_copy_nd(element_size, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    return lutra_reshape_copy_nd(op, shape.size(), shape.data(), DataOrNull(input_strides),
                                 DataOrNull(output_strides), pool);
  }
  lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) const override {
    return lutra_setup_copy_nd(op, Inputs()[0].OriginIn(at[0], element_size),
                               Output().OriginIn(at[1], element_size));
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool) const override {
    return lutra_run_copy_nd(element_size, flags, shape.size(), shape.data(),
                             DataOrNull(input_strides), DataOrNull(output_strides),
                             Inputs()[0].OriginIn(at[0], element_size),
                             Output().OriginIn(at[1], element_size), pool);
  }
  [[nodiscard]] std::vector<Layout> Inputs() const override { return {{shape, input_strides}}; }
  [[nodiscard]] Layout Output() const override { return {shape, output_strides}; }
  void Apply(const std::vector<Bytes>& inputs, Bytes& output) const override;

  Shape shape;
  Strides input_strides, output_strides;
};

struct Transpose : Job {
  explicit Transpose(size_t size = 1, Shape extents = {}, Shape order = {})
      : Job(size), shape(std::move(extents)), permutation(std::move(order)) {}

  lutra_status Create(lutra_operator_t* op) const override {
    return lutra_create_transpose_nd(element_size, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    return lutra_reshape_transpose_nd(op, shape.size(), shape.data(), DataOrNull(permutation),
                                      pool);
  }
  lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) const override {
    return lutra_setup_transpose_nd(op, at[0], at[1]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool) const override {
    return lutra_run_transpose_nd(element_size, flags, shape.size(), shape.data(),
                                  DataOrNull(permutation), at[0], at[1], pool);
  }
  [[nodiscard]] std::vector<Layout> Inputs() const override { return {{shape}}; }
  [[nodiscard]] Layout Output() const override {
    Shape permuted;
    for (const size_t d : permutation) permuted.push_back(shape[d]);
    return {permuted};
  }
  void Apply(const std::vector<Bytes>& inputs, Bytes& output) const override;

  Shape shape, permutation;
};

struct Pad : Job {
  explicit Pad(size_t size = 1, Shape extents = {}, Shape leading = {}, Shape trailing = {})
      : Job(size),
        shape(std::move(extents)),
        before(std::move(leading)),
        after(std::move(trailing)) {}

  lutra_status Create(lutra_operator_t* op) const override {
    return lutra_create_constant_pad_nd(element_size, value, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    return lutra_reshape_constant_pad_nd(op, shape.size(), shape.data(), DataOrNull(before),
                                         DataOrNull(after), pool);
  }
  lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) const override {
    return lutra_setup_constant_pad_nd(op, at[0], at[1]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool) const override {
    return lutra_run_constant_pad_nd(element_size, value, flags, shape.size(), shape.data(),
                                     DataOrNull(before), DataOrNull(after), at[0], at[1], pool);
  }
  [[nodiscard]] std::vector<Layout> Inputs() const override { return {{shape}}; }
  [[nodiscard]] Layout Output() const override {
    Shape padded = shape;
    for (size_t d = 0; d < shape.size(); d++) padded[d] += before[d] + after[d];
    return {padded};
  }
  void Apply(const std::vector<Bytes>& inputs, Bytes& output) const override;

  Shape shape, before, after;
  // Its first bytes are the element.
  uint8_t value[8] = {0xF1, 0xE2, 0xD3, 0xC4, 0xB5, 0xA6, 0x97, 0x88};
};

struct ModePad : Job {
  explicit ModePad(lutra_pad_mode mode = lutra_pad_mode_constant, size_t size = 1,
                   Shape extents = {}, Strides leading = {}, Strides trailing = {})
      : Job(size),
        pad_mode(mode),
        shape(std::move(extents)),
        before(std::move(leading)),
        after(std::move(trailing)) {}

  lutra_status Create(lutra_operator_t* op) const override {
    return lutra_create_pad_nd(pad_mode, element_size, value, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    return lutra_reshape_pad_nd(op, shape.size(), shape.data(), DataOrNull(before),
                                DataOrNull(after), pool);
  }
  lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) const override {
    return lutra_setup_pad_nd(op, at[0], at[1]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool) const override {
    return lutra_run_pad_nd(pad_mode, element_size, value, flags, shape.size(), shape.data(),
                            DataOrNull(before), DataOrNull(after), at[0], at[1], pool);
  }
  [[nodiscard]] std::vector<Layout> Inputs() const override { return {{shape}}; }
  [[nodiscard]] Layout Output() const override {
    Shape padded = shape;
    for (size_t d = 0; d < shape.size(); d++)
      padded[d] += static_cast<size_t>(before[d]) + static_cast<size_t>(after[d]);
    return {padded};
  }
  void Apply(const std::vector<Bytes>& inputs, Bytes& output) const override;

  lutra_pad_mode pad_mode;
  Shape shape;
  Strides before, after;
  // Its first bytes are the element.
  uint8_t value[8] = {0xF1, 0xE2, 0xD3, 0xC4, 0xB5, 0xA6, 0x97, 0x88};
};

struct Concatenate : Job {
  explicit Concatenate(size_t size = 1, std::vector<Layout> tensors = {}, int32_t along = 0)
      : Job(size), layouts(std::move(tensors)), axis(along) {}

  lutra_status Create(lutra_operator_t* op) const override {
    return lutra_create_concatenate_nd(element_size, flags, layouts.size(), op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    return lutra_reshape_concatenate_nd(op, CLayouts().data(), axis, pool);
  }
  lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) const override {
    return lutra_setup_concatenate_nd(op, DataOrNull(InputsIn(at)), at.back());
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool) const override {
    return lutra_run_concatenate_nd(element_size, flags, layouts.size(), CLayouts().data(), axis,
                                    DataOrNull(InputsIn(at)), at.back(), pool);
  }
  [[nodiscard]] std::vector<Layout> Inputs() const override { return layouts; }
  [[nodiscard]] Layout Output() const override {
    Shape shape = layouts[0].shape;
    const size_t d = AxisOf(shape, axis);
    for (size_t i = 1; i < layouts.size(); i++) shape[d] += layouts[i].shape[d];
    return {shape};
  }
  void Apply(const std::vector<Bytes>& inputs, Bytes& output) const override;

  // A negative stride reads as a huge one.
  [[nodiscard]] std::vector<lutra_layout> CLayouts() const {
    std::vector<lutra_layout> all;
    for (const auto& [shape, strides] : layouts)
      all.push_back(
          {shape.size(), shape.data(), reinterpret_cast<const size_t*>(DataOrNull(strides))});
    return all;
  }
  static std::vector<void*> InputsIn(const Addresses& at) { return {at.begin(), at.end() - 1}; }

  std::vector<Layout> layouts;
  int32_t axis;
};

}  // namespace lutra::test::movement
