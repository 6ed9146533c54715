// Operators that convert, fill, pad, join, split or rearrange whole tensors.
#include <memory>

#include "expression.h"
#include "handlers.h"

namespace lutra_executorch {
namespace {

// A negative size becomes a huge one, which no output can take.
std::optional<View> shape_from(Call& call, const EValue& list) {
  const ArrayRef<int64_t> sizes = list.toIntList();
  if (sizes.size() > LUTRA_MAX_DIMS) {
    call.leave("there are more than 8 sizes");
    return std::nullopt;
  }
  View shape;
  for (const int64_t size : sizes) shape.insert(shape.rank, size);
  return shape;
}

bool fill_output(Call& call, const View& shape, const EValue& scalar) {
  int64_t element;
  const std::optional<View> output = call.output(shape);
  return output && encode(call, scalar, output->type, &element) &&
         assign(call, View(&element, output->type), *output);
}

// Copies the first argument's elements, in order, to an output of that shape.
bool copy_flat(Call& call, const View& shape) {
  View input = call.view(0);
  const std::optional<View> output = call.output(shape);
  if (!output) return false;
  if (output->count() != input.count()) return call.leave("the shape has another size");
  View reshaped = *output;
  reshaped.data = input.data;
  reshaped.type = input.type;
  return assign(call, reshaped, *output);
}

bool copy_part(Call& call, const View& part, const Tensor& tensor) {
  const std::optional<View> output = call.resized(tensor, part);
  return output && assign(call, part, *output);
}

}  // namespace

bool convert(Call& call) {
  const std::optional<View> output = call.output(call.view(0));
  return output && assign(call, call.view(0), *output);
}

bool clone(Call& call) {
  return call.type(0) == call.type(call.last()) ? convert(call)
                                                : call.leave("the output has another dtype");
}

bool copy_source(Call& call) {
  const std::optional<View> output =
      call[call.last()].isTensor() ? call.output(call.view(0)) : call.view(0);
  return output && assign(call, call.view(1), *output);
}

// full and scalar_tensor have the value as an argument. zeros and ones have it as their variant.
bool fill(Call& call) {
  const std::optional<View> shape = call[0].isIntList() ? shape_from(call, call[0]) : View();
  const EValue& value = call[call.last() - 1];
  return shape && fill_output(call, *shape, value.isScalar() ? value : call.variant<int64_t>());
}

bool fill_like(Call& call) { return fill_output(call, call.view(0), call[1]); }

bool fill_with_tensor(Call& call) {
  return call.view(1).rank == 0 ? copy_source(call) : call.leave("the value is not a scalar");
}

bool constant_pad(Call& call) {
  const View input = call.view(0);
  const ArrayRef<int64_t> pads = call[1].toIntList();
  if (pads.size() % 2 != 0 || pads.size() > 2 * input.rank || input.type != call.type(3))
    return call.leave("the padding or the output does not suit the tensor");
  if (std::any_of(pads.begin(), pads.end(), [](int64_t pad) { return pad < 0 || pad > INT32_MAX; }))
    return call.leave("a padding is negative or huge");
  size_t before[LUTRA_MAX_DIMS] = {}, after[LUTRA_MAX_DIMS] = {};
  View shape = input;
  for (size_t i = 0, d = input.rank - 1; i < pads.size(); i += 2, d--) {
    before[d] = pads[i];
    after[d] = pads[i + 1];
    shape.shape[d] += before[d] + after[d];
  }
  int64_t element;
  const std::optional<View> output = call.output(shape);
  return output && encode(call, call[2], input.type, &element) &&
         call.ran(lutra_run_constant_pad_nd(input.element_size(), &element, 0, input.rank,
                                            input.shape, before, after, input.data, output->data,
                                            call.pool()));
}

bool reshape(Call& call) {
  std::optional<View> shape = shape_from(call, call[1]);
  if (!shape) return false;
  size_t* const unknown = std::find(shape->shape, shape->shape + shape->rank, SIZE_MAX);
  if (unknown != shape->shape + shape->rank) {
    *unknown = 1;
    if (shape->count() == 0) return call.leave("the size -1 could be anything");
    *unknown = call.view(0).count() / shape->count();
  }
  return copy_flat(call, *shape);
}

bool squeeze(Call& call) {
  View shape = call.view(0);
  const auto is_named = [&](size_t d) {
    if (call[1].isInt()) return call.axis(1) == d;
    const ArrayRef<int64_t> axes = call[1].toIntList();
    return std::any_of(axes.begin(), axes.end(),
                       [&](int64_t a) { return call.normalized(a) == d; });
  };
  for (size_t d = shape.rank; d-- > 0;) {
    if (shape.shape[d] == 1 && is_named(d)) shape.erase(d);
  }
  return copy_flat(call, shape);
}

bool unsqueeze(Call& call) {
  View shape = call.view(0);
  const size_t axis = call[1].toInt() + (call[1].toInt() < 0 ? shape.rank + 1 : 0);
  if (axis > shape.rank) return call.leave("the output has no such axis");
  shape.insert(axis, 1);
  return copy_flat(call, shape);
}

bool concatenate(Call& call) {
  const ArrayRef<Tensor> tensors = call[0].toTensorList();
  const bool stacks = call.variant() == joins_on_a_new_axis;
  const View old_output = call.view(2);
  const size_t axis = call[1].toInt() + (call[1].toInt() < 0 ? old_output.rank : 0);
  if (axis >= old_output.rank) return call.leave("the output has no such axis");
  const size_t capacity = tensors.size();
  auto* const views = static_cast<View*>(
      call.allocate(capacity * (sizeof(View) + sizeof(lutra_layout) + sizeof(void*))));
  if (views == nullptr) return false;
  auto* const layouts = reinterpret_cast<lutra_layout*>(views + capacity);
  auto* const data = reinterpret_cast<const void**>(layouts + capacity);
  View shape;
  size_t count = 0, length = 0;
  for (const Tensor& tensor : tensors) {
    std::optional<View> view(tensor);
    // PyTorch lets a tensor of shape [0] join any other.
    if (!stacks && view->rank == 1 && view->count() == 0 && old_output.rank != 1) continue;
    if (view->rank + stacks != old_output.rank) return call.leave("the ranks differ");
    if (!executorch::runtime::canCast(view->type, old_output.type))
      return call.leave("a tensor cannot be cast to the output's dtype");
    if (view->type != old_output.type) view = dense_as(call, *view, old_output.type);
    if (!view) return false;
    if (stacks) view->insert(axis, 1);
    shape = *view;
    length += view->shape[axis];
    layouts[count] = (new (&views[count]) View(*view))->layout();
    data[count++] = view->data;
  }
  if (count == 0) return call.leave("there is no tensor to join");
  shape.shape[axis] = length;
  const std::optional<View> output = call.output(shape);
  return output && call.ran(lutra_run_concatenate_nd(output->element_size(), 0, count, layouts,
                                                     static_cast<int32_t>(axis), data, output->data,
                                                     call.pool()));
}

bool split(Call& call) {
  const View input = call.view(0);
  const size_t axis = call.axis(2), length = input.shape[axis];
  const ArrayRef<Tensor> outputs = call[3].toTensorList();
  if (call[1].isIntList() && call[1].toIntList().size() != outputs.size())
    return call.leave("the sizes and the outputs differ in number");
  size_t start = 0;
  for (size_t i = 0; i < outputs.size(); i++) {
    const size_t size = call[1].isInt() ? std::min<uint64_t>(call[1].toInt(), length - start)
                                        : call[1].toIntList()[i];
    if (size > length - start) return call.leave("the sizes add up to more than the axis");
    View part = input;
    part.narrow(axis, start, size);
    if (!copy_part(call, part, outputs[i])) return false;
    start += size;
  }
  return start == length || call.leave("the sizes add up to less than the axis");
}

bool unbind(Call& call) {
  const View input = call.view(0);
  const size_t axis = call.axis(1);
  const ArrayRef<Tensor> outputs = call[2].toTensorList();
  if (outputs.size() != input.shape[axis])
    return call.leave("the outputs are not one for each index");
  for (size_t i = 0; i < outputs.size(); i++) {
    View part = input;
    part.narrow(axis, i, 1);
    part.erase(axis);
    if (!copy_part(call, part, outputs[i])) return false;
  }
  return true;
}

bool repeat(Call& call) {
  View input = call.view(0);
  const std::optional<View> repeats = shape_from(call, call[1]);
  if (!repeats) return false;
  if (repeats->rank < input.rank) return call.leave("there are too few repeats");
  while (input.rank < repeats->rank) input.insert(0, 1);
  View shape = input;
  for (size_t d = 0; d < input.rank; d++) {
    if (repeats->shape[d] > INT32_MAX) return call.leave("a repeat is negative or huge");
    shape.shape[d] *= repeats->shape[d];
  }
  std::optional<View> output = call.output(shape);
  if (!output) return false;
  for (size_t d = input.rank; d-- > 0;) {
    if (repeats->shape[d] == 1 || input.shape[d] == 1) continue;
    output->split(d, repeats->shape[d], input.shape[d]);
    input.insert(d, 1);
  }
  return assign(call, input, *output);
}

bool pixel_shuffle(Call& call) {
  const View input = call.view(0);
  const size_t factor = call[1].toInt();
  if (input.rank < 3 || factor == 0 || factor > INT16_MAX)
    return call.leave("the tensor has fewer than 3 dimensions, or the factor is out of range");
  const bool is_unshuffle = call.variant() == unshuffles;
  const size_t c = input.rank - 3;
  const size_t channels = input.shape[c] / (is_unshuffle ? 1 : factor * factor);
  const size_t height = input.shape[c + 1] / (is_unshuffle ? factor : 1);
  const size_t width = input.shape[c + 2] / (is_unshuffle ? factor : 1);
  View shape = input;
  shape.shape[c] = channels * (is_unshuffle ? factor * factor : 1);
  shape.shape[c + 1] = height * (is_unshuffle ? 1 : factor);
  shape.shape[c + 2] = width * (is_unshuffle ? 1 : factor);
  if (shape.count() != input.count()) return call.leave("the factor does not divide the shape");
  const std::optional<View> output = call.output(shape);
  if (!output) return false;
  // `stacked` has the blocks in its channels, and `spread` in its height and width. Both become
  // [channels, height, factor, width, factor].
  View stacked = is_unshuffle ? *output : input, spread = is_unshuffle ? input : *output;
  spread.split(c + 2, width, factor);
  spread.split(c + 1, height, factor);
  const ptrdiff_t plane = stacked.strides[c], side = static_cast<ptrdiff_t>(factor);
  stacked.insert(c + 3, factor, plane);
  stacked.insert(c + 2, factor, plane * side);
  stacked.narrow(c, 0, channels, side * side);
  return is_unshuffle ? assign(call, spread, stacked) : assign(call, stacked, spread);
}

}  // namespace lutra_executorch
