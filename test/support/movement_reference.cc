#include "test/support/movement_reference.h"

#include <cstring>

namespace lutra::test::movement {
namespace {

void* OriginOf(void* lowest, const Layout& layout, size_t element_size) {
  return lowest == nullptr ? nullptr : static_cast<char*>(lowest) + layout.Origin() * element_size;
}

// The elements of one layout go to those of the other, which starts `start` elements in.
void Move(size_t size, const Bytes& input, const Layout& from, Bytes& output, const Layout& to,
          size_t start = 0) {
  const std::vector<size_t> sources = from.Offsets(), destinations = to.Offsets();
  for (size_t i = 0; i < sources.size(); i++)
    std::memcpy(&output.at((start + destinations[i]) * size), &input.at(sources[i] * size), size);
}

// The library's view of the layouts, and the strides that it points to.
struct CLayouts {
  explicit CLayouts(const std::vector<Layout>& given) {
    strides.reserve(given.size());
    for (const Layout& layout : given) {
      strides.emplace_back(layout.strides.begin(), layout.strides.end());
      layouts.push_back({layout.shape.size(), layout.shape.data(), DataOrNull(strides.back())});
    }
  }

  std::vector<Shape> strides;
  std::vector<lutra_layout> layouts;
};

std::vector<void*> InputsIn(const Addresses& at) { return {at.begin(), at.end() - 1}; }

}  // namespace

Strides DenseStrides(const Shape& shape) {
  Strides strides(shape.size());
  size_t stride = 1;
  for (size_t d = shape.size(); d-- != 0; stride *= shape[d])
    strides[d] = static_cast<ptrdiff_t>(stride);
  return strides;
}

size_t Layout::Origin() const {
  size_t origin = 0;
  for (size_t d = 0; d < strides.size() && Count(shape) != 0; d++) {
    if (strides[d] < 0) origin -= (shape[d] - 1) * static_cast<size_t>(strides[d]);
  }
  return origin;
}

size_t Layout::Span() const {
  if (strides.empty() || Count(shape) == 0) return Count(shape);
  size_t span = Origin() + 1;
  for (size_t d = 0; d < shape.size(); d++) {
    if (strides[d] > 0) span += (shape[d] - 1) * static_cast<size_t>(strides[d]);
  }
  return span;
}

std::vector<size_t> Layout::Offsets() const {
  if (Count(shape) == 0) return {};
  const Strides steps = strides.empty() ? DenseStrides(shape) : strides;
  std::vector<size_t> offsets = {Origin()};
  for (size_t d = 0; d < shape.size(); d++) {
    std::vector<size_t> finer;
    finer.reserve(offsets.size() * shape[d]);
    for (const size_t offset : offsets) {
      for (size_t i = 0; i < shape[d]; i++)
        finer.push_back(offset + i * static_cast<size_t>(steps[d]));
    }
    offsets = std::move(finer);
  }
  return offsets;
}

lutra_status Copy::Create(lutra_operator_t* op) const {
  return lutra_create_copy_nd(element_size, flags, op);
}

lutra_status Copy::Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
  return lutra_reshape_copy_nd(op, shape.size(), shape.data(), DataOrNull(input_strides),
                               DataOrNull(output_strides), pool);
}

lutra_status Copy::Setup(lutra_operator_t op, void*, const Addresses& at) const {
  return lutra_setup_copy_nd(op, OriginOf(at[0], Inputs()[0], element_size),
                             OriginOf(at[1], Output(), element_size));
}

lutra_status Copy::RunEagerly(const Addresses& at, pthreadpool_t pool) const {
  return lutra_run_copy_nd(element_size, flags, shape.size(), shape.data(),
                           DataOrNull(input_strides), DataOrNull(output_strides),
                           OriginOf(at[0], Inputs()[0], element_size),
                           OriginOf(at[1], Output(), element_size), pool);
}

std::vector<Layout> Copy::Inputs() const { return {{shape, input_strides}}; }
Layout Copy::Output() const { return {shape, output_strides}; }

void Copy::Apply(const std::vector<Bytes>& inputs, Bytes& output) const {
  Move(element_size, inputs[0], Inputs()[0], output, Output());
}

lutra_status Transpose::Create(lutra_operator_t* op) const {
  return lutra_create_transpose_nd(element_size, flags, op);
}

lutra_status Transpose::Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
  return lutra_reshape_transpose_nd(op, shape.size(), shape.data(), DataOrNull(permutation), pool);
}

lutra_status Transpose::Setup(lutra_operator_t op, void*, const Addresses& at) const {
  return lutra_setup_transpose_nd(op, at[0], at[1]);
}

lutra_status Transpose::RunEagerly(const Addresses& at, pthreadpool_t pool) const {
  return lutra_run_transpose_nd(element_size, flags, shape.size(), shape.data(),
                                DataOrNull(permutation), at[0], at[1], pool);
}

std::vector<Layout> Transpose::Inputs() const { return {{shape}}; }

Layout Transpose::Output() const {
  Shape permuted;
  for (const size_t d : permutation) permuted.push_back(shape[d]);
  return {permuted};
}

// Goes through the input in order, where the library goes through the output.
void Transpose::Apply(const std::vector<Bytes>& inputs, Bytes& output) const {
  const Strides dense = DenseStrides(Output().shape);
  Strides strides(shape.size());
  for (size_t d = 0; d < shape.size(); d++) strides[permutation[d]] = dense[d];
  Move(element_size, inputs[0], {shape}, output, {shape, strides});
}

lutra_status Pad::Create(lutra_operator_t* op) const {
  return lutra_create_constant_pad_nd(element_size, value, flags, op);
}

lutra_status Pad::Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
  return lutra_reshape_constant_pad_nd(op, shape.size(), shape.data(), DataOrNull(before),
                                       DataOrNull(after), pool);
}

lutra_status Pad::Setup(lutra_operator_t op, void*, const Addresses& at) const {
  return lutra_setup_constant_pad_nd(op, at[0], at[1]);
}

lutra_status Pad::RunEagerly(const Addresses& at, pthreadpool_t pool) const {
  return lutra_run_constant_pad_nd(element_size, value, flags, shape.size(), shape.data(),
                                   DataOrNull(before), DataOrNull(after), at[0], at[1], pool);
}

std::vector<Layout> Pad::Inputs() const { return {{shape}}; }

Layout Pad::Output() const {
  Shape padded = shape;
  for (size_t d = 0; d < shape.size(); d++) padded[d] += before[d] + after[d];
  return {padded};
}

void Pad::Apply(const std::vector<Bytes>& inputs, Bytes& output) const {
  for (size_t i = 0; i < output.size(); i++) output[i] = value[i % element_size];
  const Strides strides = DenseStrides(Output().shape);
  size_t start = 0;
  for (size_t d = 0; d < shape.size(); d++) start += before[d] * static_cast<size_t>(strides[d]);
  Move(element_size, inputs[0], {shape}, output, {shape, strides}, start);
}

lutra_status Concatenate::Create(lutra_operator_t* op) const {
  return lutra_create_concatenate_nd(element_size, flags, layouts.size(), op);
}

lutra_status Concatenate::Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
  return lutra_reshape_concatenate_nd(op, CLayouts(layouts).layouts.data(), axis, pool);
}

lutra_status Concatenate::Setup(lutra_operator_t op, void*, const Addresses& at) const {
  return lutra_setup_concatenate_nd(op, DataOrNull(InputsIn(at)), at.back());
}

lutra_status Concatenate::RunEagerly(const Addresses& at, pthreadpool_t pool) const {
  return lutra_run_concatenate_nd(element_size, flags, layouts.size(),
                                  CLayouts(layouts).layouts.data(), axis, DataOrNull(InputsIn(at)),
                                  at.back(), pool);
}

std::vector<Layout> Concatenate::Inputs() const { return layouts; }

Layout Concatenate::Output() const {
  Shape shape = layouts[0].shape;
  const size_t d = AxisOf(shape, axis);
  for (size_t i = 1; i < layouts.size(); i++) shape[d] += layouts[i].shape[d];
  return {shape};
}

void Concatenate::Apply(const std::vector<Bytes>& inputs, Bytes& output) const {
  const Strides strides = DenseStrides(Output().shape);
  const size_t d = AxisOf(layouts[0].shape, axis);
  size_t start = 0;
  for (size_t i = 0; i < layouts.size(); i++) {
    Move(element_size, inputs[i], layouts[i], output, {layouts[i].shape, strides}, start);
    start += layouts[i].shape[d] * static_cast<size_t>(strides[d]);
  }
}

}  // namespace lutra::test::movement
