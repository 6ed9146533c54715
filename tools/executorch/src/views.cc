// Operators that copy from, or into, a strided view of their first argument.
#include "expression.h"
#include "handlers.h"

namespace lutra_executorch {
namespace {

bool copy_out(Call& call, const View& view) {
  const std::optional<View> output = call.output(view);
  return output && assign(call, view, *output);
}

// Clamps as Python does.
size_t slice_bound(const EValue& bound, size_t fallback, size_t length) {
  if (bound.isNone()) return fallback;
  const int64_t index = bound.toInt(), end = static_cast<int64_t>(length);
  return std::clamp<int64_t>(index < 0 ? index + end : index, 0, end);
}

// The arguments from `first` on are the axis, the start, the end and the step.
bool take_slice(Call& call, size_t first, View& view) {
  const size_t axis = call.axis(first), length = view.shape[axis];
  const size_t start = slice_bound(call[first + 1], 0, length);
  const size_t end = slice_bound(call[first + 2], length, length);
  const int64_t step = call[first + 3].toInt();
  if (step <= 0) return call.leave("the step is not positive");
  view.narrow(axis, start, end > start ? (end - start - 1) / step + 1 : 0, step);
  return true;
}

// The arguments from `first` on are the axis and the index.
bool take_index(Call& call, size_t first, View& view) {
  const size_t axis = call.axis(first);
  const int64_t index = call[first + 1].toInt(), length = static_cast<int64_t>(view.shape[axis]);
  if (index < -length || index >= length) return call.leave("the index is out of range");
  view.narrow(axis, index < 0 ? index + length : index, 1);
  view.erase(axis);
  return true;
}

// The output is the first argument, with the second in place of a part.
bool scatter(Call& call, bool (*take_part)(Call&, size_t, View&)) {
  const std::optional<View> output = call.output(call.view(0));
  if (!output) return false;
  View part = *output;
  if (!take_part(call, 2, part)) return false;
  if (!part.has_shape_of(call.view(1))) return call.leave("the source has another shape");
  return assign(call, call.view(0), *output) && assign(call, call.view(1), part);
}

}  // namespace

bool slice(Call& call) {
  View view = call.view(0);
  return take_slice(call, 1, view) && copy_out(call, view);
}

bool select(Call& call) {
  View view = call.view(0);
  return take_index(call, 1, view) && copy_out(call, view);
}

bool slice_scatter(Call& call) { return scatter(call, take_slice); }

bool select_scatter(Call& call) { return scatter(call, take_index); }

bool narrow(Call& call) {
  View view = call.view(0);
  const size_t axis = call.axis(1);
  const int64_t extent = static_cast<int64_t>(view.shape[axis]), length = call[3].toInt();
  const int64_t start = call[2].toInt() + (call[2].toInt() < 0 ? extent : 0);
  if (start < 0 || length < 0 || length > extent - start)
    return call.leave("the part is out of range");
  view.narrow(axis, start, length);
  return copy_out(call, view);
}

bool expand(Call& call) {
  View view = call.view(0);
  const ArrayRef<int64_t> sizes = call[1].toIntList();
  if (sizes.size() < view.rank || sizes.size() > LUTRA_MAX_DIMS)
    return call.leave("there are too few sizes, or too many");
  const size_t added = sizes.size() - view.rank;
  while (view.rank < sizes.size()) view.insert(0, 1);
  View shape = view;
  for (size_t d = 0; d < view.rank; d++) {
    if (sizes[d] != -1 || d < added) shape.shape[d] = sizes[d];
  }
  const std::optional<View> output = call.output(shape);
  return output && assign(call, view, *output);
}

bool permute(Call& call) {
  const View view = call.view(0);
  const ArrayRef<int64_t> axes = call[1].toIntList();
  if (axes.size() != view.rank) return call.leave("the permutation leaves out an axis");
  size_t order[LUTRA_MAX_DIMS];
  for (size_t d = 0; d < view.rank; d++) order[d] = call.normalized(axes[d]);
  return copy_out(call, view.permuted(order));
}

bool transpose(Call& call) {
  View view = call.view(0);
  const bool has_axes = call[1].isInt();
  if (!has_axes && view.rank > 2) return call.leave("the tensor is not a matrix");
  const size_t a = has_axes ? call.axis(1) : 0, b = has_axes ? call.axis(2) : view.rank / 2;
  std::swap(view.shape[a], view.shape[b]);
  std::swap(view.strides[a], view.strides[b]);
  return copy_out(call, view);
}

bool flip(Call& call) {
  View view = call.view(0);
  if (view.type != call.type(2)) return call.leave("the output has another dtype");
  for (const int64_t given : call[1].toIntList()) {
    const size_t axis = call.normalized(given), length = view.shape[axis];
    if (length > 1) view.narrow(axis, length - 1, length, -1);
  }
  return copy_out(call, view);
}

bool diagonal(Call& call) {
  View view = call.view(0);
  const size_t rows = call.axis(2), columns = call.axis(3);
  if (rows == columns) return call.leave("an axis is named twice");
  const int64_t offset = call[1].toInt();
  const size_t moved = offset < 0 ? rows : columns;
  const size_t start =
      std::min<uint64_t>(offset < 0 ? -uint64_t(offset) : offset, view.shape[moved]);
  view.narrow(moved, start, view.shape[moved] - start);
  view.insert(view.rank, std::min(view.shape[rows], view.shape[columns]),
              view.strides[rows] + view.strides[columns]);
  view.erase(std::max(rows, columns));
  view.erase(std::min(rows, columns));
  return copy_out(call, view);
}

bool unfold(Call& call) {
  View view = call.view(0);
  const size_t axis = call.axis(1), size = call[2].toInt();
  const int64_t step = call[3].toInt();
  if (size > view.shape[axis] || step <= 0) return call.leave("the window does not fit");
  view.insert(view.rank, size, view.strides[axis]);
  view.narrow(axis, 0, (view.shape[axis] - size) / step + 1, step);
  return copy_out(call, view);
}

bool as_strided(Call& call) {
  const View input = call.view(0);
  const ArrayRef<int64_t> sizes = call[1].toIntList(), strides = call[2].toIntList();
  if (sizes.size() != strides.size() || sizes.size() > LUTRA_MAX_DIMS)
    return call.leave("there are too few strides, or too many");
  // A negative number becomes a huge one.
  const uint64_t offset = call.has(3) ? call[3].toInt() : 0;
  if (offset >= input.count()) return call.leave("the view reaches past the tensor");
  uint64_t room = input.count() - 1 - offset;
  View view(input.data, input.type);
  for (size_t d = 0; d < sizes.size(); d++) {
    const uint64_t steps = sizes[d] == 0 ? 0 : static_cast<uint64_t>(sizes[d]) - 1;
    if (strides[d] < 0 || (strides[d] != 0 && steps > room / strides[d]))
      return call.leave("the view reaches past the tensor");
    room -= steps * strides[d];
    view.insert(d, sizes[d], steps == 0 ? 0 : strides[d]);
  }
  view.advance(static_cast<ptrdiff_t>(offset));
  return copy_out(call, view);
}

}  // namespace lutra_executorch
