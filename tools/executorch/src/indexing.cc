// Operators that read indices or find them.
#include "expression.h"
#include "handlers.h"

namespace lutra_executorch {
namespace {

bool is_index_type(ScalarType type) { return type == ScalarType::Int || type == ScalarType::Long; }

template <typename Index>
bool has_negative(const View& indices) {
  const Index* const first = indices.as<Index>();
  return std::any_of(first, first + indices.count(), [](Index index) { return index < 0; });
}

// Lutra counts a negative index from the end, where most stock kernels report an error.
bool are_plain_indices(Call& call, const View& indices) {
  if (!is_index_type(indices.type)) return call.leave("the indices are not int32 or int64");
  const bool is_long = indices.type == ScalarType::Long;
  return !(is_long ? has_negative<int64_t>(indices) : has_negative<int32_t>(indices)) ||
         call.leave("an index is negative");
}

// Take only moves the elements, so any datatype of their size will do.
lutra_datatype datatype_of_size(size_t size) {
  for (const lutra_datatype datatype :
       {lutra_datatype_quint8, lutra_datatype_fp16, lutra_datatype_fp32, lutra_datatype_fp64}) {
    if (lutra_datatype_size(datatype) == size) return datatype;
  }
  return lutra_datatype_invalid;
}

View taken_shape(View data, const View& indices, size_t axis) {
  data.erase(axis);
  for (size_t d = indices.rank; d-- > 0;) data.insert(axis, indices.shape[d]);
  return data;
}

bool take(Call& call, const View& data, const View& indices, size_t axis) {
  if (data.type != call.type(call.last())) return call.leave("the output has another dtype");
  const std::optional<View> output = call.output(taken_shape(data, indices, axis));
  return output &&
         call.ran(lutra_run_take_nd(datatype_of_size(data.element_size()), indices.datatype(),
                                    lutra_take_mode_checked, 0, data.rank, data.shape, indices.rank,
                                    indices.shape, static_cast<int32_t>(axis), 0, data.data,
                                    indices.data, output->data, call.pool()));
}

// Combines the indices of adjacent axes, from `axis` on, into indices of those axes flattened.
std::optional<View> flatten_indices(Call& call, ArrayRef<std::optional<Tensor>> tensors,
                                    const View& data, size_t axis) {
  View shape;
  for (const std::optional<Tensor>& tensor : tensors) {
    if (!shape.broadcast_with(View(*tensor))) {
      call.leave("the indices do not broadcast");
      return std::nullopt;
    }
  }
  const std::optional<View> flat = call.temporary(shape, ScalarType::Long),
                            each = call.temporary(shape, ScalarType::Long);
  int64_t zero = 0;
  if (!flat || !each || !assign(call, View(&zero, ScalarType::Long), *flat)) return std::nullopt;
  const size_t count = shape.count();
  for (const std::optional<Tensor>& tensor : tensors) {
    if (!assign(call, View(*tensor), *each)) return std::nullopt;
    const auto length = static_cast<int64_t>(data.shape[axis++]);
    for (size_t i = 0; i < count; i++) {
      const int64_t index = each->as<int64_t>()[i];
      if (index < -length || index >= length) {
        call.leave("an index is out of range");
        return std::nullopt;
      }
      flat->as<int64_t>()[i] =
          flat->as<int64_t>()[i] * length + (index < 0 ? index + length : index);
    }
  }
  return flat;
}

// The second argument lists indices for some adjacent axes of the dense data. Merges those into one
// axis, and gives dense indices along it.
std::optional<View> merge_indexed_axes(Call& call, View& data, size_t& axis) {
  const ArrayRef<std::optional<Tensor>> list = call[1].toListOptionalTensor();
  size_t first = 0, end = list.size();
  while (first < end && !list[first]) first++;
  while (first < end && !list[end - 1]) end--;
  if (first == end || list.size() > data.rank) {
    call.leave("there are no indices, or too many");
    return std::nullopt;
  }
  for (size_t i = first; i < end; i++) {
    if (list[i] && is_index_type(list[i]->scalar_type())) continue;
    call.leave("the indices are a mask, or are not for adjacent axes");
    return std::nullopt;
  }
  const std::optional<View> indices =
      end - first == 1 ? dense_as(call, View(*list[first]), list[first]->scalar_type())
                       : flatten_indices(call, list.slice(first, end - first), data, first);
  axis = first;
  data.shape[first] = data.count(first, end);
  while (--end > first) data.erase(end);
  return indices;
}

}  // namespace

bool embedding(Call& call) {
  if (call.view(0).rank != 2) return call.leave("the table is not a matrix");
  return are_plain_indices(call, call.view(1)) && take(call, call.view(0), call.view(1), 0);
}

bool index_select(Call& call) {
  View indices = call.view(2);
  if (indices.rank > 1) return call.leave("the indices have more than one dimension");
  if (indices.rank == 0) indices.insert(0, 1);
  return are_plain_indices(call, indices) && take(call, call.view(0), indices, call.axis(1));
}

bool gather(Call& call) {
  View data = call.view(0);
  const View indices = call.view(2);
  const size_t axis = call.axis(1);
  if (indices.rank != data.rank || data.type != call.type(4))
    return call.leave("the indices have another rank, or the output another dtype");
  for (size_t d = 0; d < data.rank; d++) {
    if (d == axis) continue;
    if (indices.shape[d] > data.shape[d]) return call.leave("the indices are larger than the data");
    data.shape[d] = indices.shape[d];
  }
  const lutra_layout layout = data.layout();
  const std::optional<View> output = call.output(indices);
  return output && are_plain_indices(call, indices) &&
         call.ran(lutra_run_gather_nd(datatype_of_size(data.element_size()), indices.datatype(), 0,
                                      &layout, indices.shape, static_cast<int32_t>(axis), data.data,
                                      indices.data, output->data, call.pool()));
}

bool index(Call& call) {
  View data = call.view(0);
  size_t axis;
  const std::optional<View> indices = merge_indexed_axes(call, data, axis);
  return indices && take(call, data, *indices, axis);
}

// In place if there is no output.
bool index_put(Call& call) {
  View data = call.view(0), values = call.view(2);
  const std::optional<View> output = call.last() == 3 ? data : call.output(data);
  size_t axis;
  const std::optional<View> indices = output ? merge_indexed_axes(call, data, axis) : std::nullopt;
  if (!indices) return false;
  if (values.type != data.type || output->type != data.type)
    return call.leave("the tensors differ in dtype");
  if (!values.broadcast_to(taken_shape(data, *indices, axis)))
    return call.leave("the values do not broadcast");
  const std::optional<View> updates = dense_as(call, values, values.type);
  const bool adds = call[3].toBool();
  const size_t shape[] = {data.count(0, axis), data.shape[axis], data.count(axis + 1)},
               indices_shape[] = {1, indices->count(), 1};
  const lutra_layout layout = {3, shape, nullptr};
  return updates && assign(call, call.view(0), *output) &&
         call.ran(lutra_run_scatter_nd(
             adds ? lutra_scatter_add : lutra_scatter_replace,
             adds ? data.datatype() : datatype_of_size(data.element_size()), indices->datatype(), 0,
             &layout, indices_shape, 1, updates->data, indices->data, output->data, call.pool()));
}

bool bucketize(Call& call) {
  const View values = call.view(0), boundaries = call.view(1);
  if (values.type != boundaries.type || boundaries.rank != 1)
    return call.leave("the boundaries are not one row of the values' dtype");
  if (call.type(4) != (call[2].toBool() ? ScalarType::Int : ScalarType::Long))
    return call.leave("the output has another dtype");
  const std::optional<View> output = call.output(values);
  return output &&
         call.ran(lutra_run_searchsorted_nd(
             values.datatype(), output->datatype(),
             call[3].toBool() ? lutra_side_right : lutra_side_left, 0, 1, boundaries.shape,
             values.rank, values.shape, boundaries.data, values.data, output->data, call.pool()));
}

bool topk(Call& call) {
  const View input = call.view(0);
  const size_t k = call[1].toInt(), axis = call.axis(2);
  if (k > input.shape[axis]) return call.leave("k is out of range");
  if (call.type(5) != input.type || call.type(6) != ScalarType::Long)
    return call.leave("an output has another dtype");
  View shape = input;
  shape.shape[axis] = k;
  const std::optional<View> values = call.output(5, shape), indices = call.output(6, shape);
  return values && indices &&
         call.ran(lutra_run_topk_nd(
             input.datatype(), lutra_datatype_int64,
             call[3].toBool() ? lutra_order_descending : lutra_order_ascending,
             LUTRA_FLAG_ZERO_K_IS_EMPTY, input.rank, input.shape, static_cast<int32_t>(axis), k,
             input.data, values->data, indices->data, call.pool()));
}

}  // namespace lutra_executorch
