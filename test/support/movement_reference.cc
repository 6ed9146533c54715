#include "test/support/movement_reference.h"

#include <algorithm>
#include <cstring>

namespace lutra::test::movement {
namespace {

// The elements of one layout go to those of the other, which starts `start` elements in.
void Move(size_t size, const Bytes& input, const Layout& from, Bytes& output, const Layout& to,
          size_t start = 0) {
  const std::vector<size_t> sources = from.Offsets(), destinations = to.Offsets();
  for (size_t i = 0; i < sources.size(); i++)
    std::memcpy(&output.at((start + destinations[i]) * size), &input.at(sources[i] * size), size);
}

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

void Copy::Apply(const std::vector<Bytes>& inputs, Bytes& output) const {
  Move(element_size, inputs[0], Inputs()[0], output, Output());
}

// Goes through the input in order, where the library goes through the output.
void Transpose::Apply(const std::vector<Bytes>& inputs, Bytes& output) const {
  const Strides dense = DenseStrides(Output().shape);
  Strides strides(shape.size());
  for (size_t d = 0; d < shape.size(); d++) strides[permutation[d]] = dense[d];
  Move(element_size, inputs[0], {shape}, output, {shape, strides});
}

void Pad::Apply(const std::vector<Bytes>& inputs, Bytes& output) const {
  for (size_t i = 0; i < output.size(); i++) output[i] = value[i % element_size];
  const Strides strides = DenseStrides(Output().shape);
  size_t start = 0;
  for (size_t d = 0; d < shape.size(); d++) start += before[d] * static_cast<size_t>(strides[d]);
  Move(element_size, inputs[0], {shape}, output, {shape, strides}, start);
}

void ModePad::Apply(const std::vector<Bytes>& inputs, Bytes& output) const {
  const Shape padded = Output().shape;
  for (size_t i = 0; i < output.size() / element_size; i++) {
    size_t rest = i, offset = 0, stride = element_size;
    bool is_inside = true;
    for (size_t d = shape.size(); d-- != 0; rest /= padded[d], stride *= shape[d]) {
      const auto last = static_cast<ptrdiff_t>(shape[d]) - 1;
      const ptrdiff_t low = std::max<ptrdiff_t>(-before[d], 0),
                      high = last + std::min<ptrdiff_t>(after[d], 0);
      ptrdiff_t place = static_cast<ptrdiff_t>(rest % padded[d]) - before[d];
      if (pad_mode == lutra_pad_mode_wrap) {
        while (place < low || place > high) place += (place < low ? 1 : -1) * (high + 1 - low);
      } else if (pad_mode == lutra_pad_mode_reflect && last != 0) {
        while (place < 0 || place > last) place = place < 0 ? -place : 2 * last - place;
      } else if (pad_mode != lutra_pad_mode_constant) {
        place = std::clamp<ptrdiff_t>(place, 0, last);
      }
      is_inside &= place >= 0 && place <= last;
      offset += static_cast<size_t>(place) * stride;
    }
    std::copy_n(is_inside ? &inputs[0][offset] : value, element_size, &output[i * element_size]);
  }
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
