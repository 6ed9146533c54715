// Copy, transpose, constant pad and concatenate: their arguments, their calls, and what they are to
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

#define LUTRA_MOVEMENT_JOB_OVERRIDES                                                     \
  lutra_status Create(lutra_operator_t* op) const override;                              \
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override; \
  lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) const override;    \
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool) const override;       \
  [[nodiscard]] std::vector<Layout> Inputs() const override;                             \
  [[nodiscard]] Layout Output() const override;                                          \
  void Apply(const std::vector<Bytes>& inputs, Bytes& output) const override

struct Copy : Job {
  explicit Copy(size_t size = 1, Shape extents = {}, Strides from = {}, Strides to = {})
      : Job(size),
        shape(std::move(extents)),
        input_strides(std::move(from)),
        output_strides(std::move(to)) {}
  LUTRA_MOVEMENT_JOB_OVERRIDES;

  Shape shape;
  Strides input_strides, output_strides;
};

struct Transpose : Job {
  explicit Transpose(size_t size = 1, Shape extents = {}, Shape order = {})
      : Job(size), shape(std::move(extents)), permutation(std::move(order)) {}
  LUTRA_MOVEMENT_JOB_OVERRIDES;

  Shape shape, permutation;
};

struct Pad : Job {
  explicit Pad(size_t size = 1, Shape extents = {}, Shape leading = {}, Shape trailing = {})
      : Job(size),
        shape(std::move(extents)),
        before(std::move(leading)),
        after(std::move(trailing)) {}
  LUTRA_MOVEMENT_JOB_OVERRIDES;

  Shape shape, before, after;
  // Its first bytes are the element.
  uint8_t value[8] = {0xF1, 0xE2, 0xD3, 0xC4, 0xB5, 0xA6, 0x97, 0x88};
};

struct Concatenate : Job {
  explicit Concatenate(size_t size = 1, std::vector<Layout> tensors = {}, int32_t along = 0)
      : Job(size), layouts(std::move(tensors)), axis(along) {}
  LUTRA_MOVEMENT_JOB_OVERRIDES;

  std::vector<Layout> layouts;
  int32_t axis;
};

#undef LUTRA_MOVEMENT_JOB_OVERRIDES

}  // namespace lutra::test::movement
