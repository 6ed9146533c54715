#include "test/support/ordering_reference.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

namespace lutra::test {
namespace {

bool IsBelow(double a, double b) { return !std::isnan(a) && (std::isnan(b) || a < b); }

// sort's documented order of the equal values.
bool ComesFirstAmongEquals(lutra_datatype type, Bits a, Bits b) {
  const Bits sign = 1u << (8 * SizeOf(type) - 1);
  if (!std::isnan(ValueOf(type, a))) return a > b;
  return (a & b & sign) != 0 ? a > b : a < b;
}

std::vector<size_t> StableOrder(const Ordering& ordering, const std::vector<Bits>& row) {
  std::vector<double> values;
  values.reserve(row.size());
  for (const Bits bits : row) values.push_back(ValueOf(ordering.datatype, bits));
  std::vector<size_t> order(row.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    if (ordering.order == kDescending) std::swap(a, b);
    if (IsBelow(values[a], values[b])) return true;
    return ordering.kind == Kind::kSort && !IsBelow(values[b], values[a]) &&
           ComesFirstAmongEquals(ordering.datatype, row[a], row[b]);
  });
  return order;
}

template <typename T>
Bytes PackAs(const std::vector<int64_t>& indices) {
  Bytes bytes(indices.size() * sizeof(T));
  for (size_t i = 0; i < indices.size(); i++) {
    const auto index = static_cast<T>(indices[i]);
    std::memcpy(&bytes[i * sizeof index], &index, sizeof index);
  }
  return bytes;
}

}  // namespace

Bytes PackIndices(lutra_datatype type, const std::vector<int64_t>& indices) {
  if (type == kQuint8) return PackAs<uint8_t>(indices);
  if (type == kInt32) return PackAs<int32_t>(indices);
  if (type == kFp32) return PackAs<float>(indices);
  return type == kInt64 ? PackAs<int64_t>(indices) : PackAs<double>(indices);
}

std::string NameOf(const Ordering& ordering) {
  const char* const kinds[] = {"sort", "argsort", "topk"};
  std::string name = std::string(kinds[static_cast<int>(ordering.kind)]) + " " +
                     lutra_datatype_name(ordering.datatype) + " " +
                     lutra_order_name(ordering.order) + " [";
  for (const size_t extent : ordering.shape) name += " " + std::to_string(extent);
  return name + " ] axis " + std::to_string(ordering.axis) + " k " + std::to_string(ordering.k);
}

Ordered Expected(const Ordering& ordering, const std::vector<Bits>& input) {
  if (input.empty()) return {};
  const size_t axis = AxisOf(ordering.shape, ordering.axis), length = ordering.shape[axis];
  const size_t inner = Count(Slice(ordering.shape, axis + 1, ordering.shape.size() - axis - 1));
  const size_t kept = ordering.k == 0 ? length : ordering.k, rows = input.size() / length;
  std::vector<Bits> values(rows * kept), row(length);
  std::vector<int64_t> indices(rows * kept);
  for (size_t r = 0; r < rows; r++) {
    for (size_t i = 0; i < length; i++)
      row[i] = input[(r / inner * length + i) * inner + r % inner];
    const std::vector<size_t> order = StableOrder(ordering, row);
    for (size_t i = 0; i < kept; i++) {
      const size_t place = (r / inner * kept + i) * inner + r % inner;
      values[place] = row[order[i]];
      indices[place] = static_cast<int64_t>(order[i]);
    }
  }
  return {ordering.kind == Kind::kArgsort ? Bytes() : Pack(ordering.datatype, values),
          ordering.kind == Kind::kSort ? Bytes() : PackIndices(ordering.index_datatype, indices)};
}

std::vector<Bits> MakeRow(Pattern pattern, lutra_datatype type, size_t count, uint64_t seed) {
  Random random(seed);
  const std::vector<Bits> edges = EdgeElements(type), few = random.Elements(type, 5);
  const Bits all = ~0u >> (32 - 8 * SizeOf(type));
  std::vector<Bits> row(count);
  for (size_t i = 0; i < count; i++) {
    const double rising = static_cast<double>(i) / static_cast<double>(count) * 2 - 1;
    const double reach = IsCode(type) ? 127 : 60000;
    const Bits draw = random.Next(), edge = edges[draw / 8 % edges.size()];
    switch (pattern) {
      case Pattern::kMixed:
        row[i] = draw % 4 == 0 ? edge : random.Element(type);
        break;
      case Pattern::kAnyBits:
        row[i] = draw & all;
        break;
      case Pattern::kRising:
        row[i] = BitsOf(type, rising * reach);
        break;
      case Pattern::kFalling:
        row[i] = BitsOf(type, -rising * reach);
        break;
      case Pattern::kEqual:
        row[i] = few[0];
        break;
      case Pattern::kFew:
        row[i] = few[draw % few.size()];
        break;
      case Pattern::kOrganPipe:
        row[i] = BitsOf(type, reach - std::abs(rising) * reach);
        break;
      case Pattern::kNans:
        row[i] = (draw | BitsOf(type, NAN)) & all;
        break;
      case Pattern::kCluster:
        row[i] = draw % 64 == 0 ? edge : (few[0] + (draw >> 23)) & all;
        break;
    }
  }
  return row;
}

Bytes Expected(const Searchsorted& search, const std::vector<Bits>& sequence,
               const std::vector<Bits>& values) {
  const lutra_datatype type = search.datatype;
  const auto is_below = [&](Bits a, Bits b) { return IsBelow(ValueOf(type, a), ValueOf(type, b)); };
  const size_t length = search.sequence.back();
  std::vector<int64_t> places;
  for (size_t i = 0; i < values.size(); i++) {
    const Bits* row =
        sequence.data() + (search.sequence.size() == 1 ? 0 : i / search.values.back() * length);
    places.push_back((search.side == lutra_side_left
                          ? std::lower_bound(row, row + length, values[i], is_below)
                          : std::upper_bound(row, row + length, values[i], is_below)) -
                     row);
  }
  return PackIndices(search.index_datatype, places);
}

Shape OutputShape(const Take& take) {
  const size_t axis = AxisOf(take.data_shape, take.axis);
  Shape shape = Slice(take.data_shape, 0, axis);
  for (const Shape& more :
       {Slice(take.indices_shape, take.batch_dims, take.indices_shape.size() - take.batch_dims),
        Slice(take.data_shape, axis + 1, take.data_shape.size() - axis - 1)})
    shape.insert(shape.end(), more.begin(), more.end());
  return shape;
}

std::optional<Bytes> Expected(const Take& take, const Bytes& data,
                              const std::vector<int64_t>& indices) {
  Bytes output;
  if (Count(OutputShape(take)) == 0) return output;
  const size_t axis = AxisOf(take.data_shape, take.axis);
  const size_t slices = Count(Slice(take.data_shape, 0, axis));
  const size_t batches = Count(Slice(take.data_shape, 0, take.batch_dims)),
               picks = indices.size() / batches;
  const size_t item_size = data.size() / slices / take.data_shape[axis];
  const auto length = static_cast<int64_t>(take.data_shape[axis]);
  for (size_t slice = 0; slice < slices; slice++) {
    for (size_t pick = 0; pick < picks; pick++) {
      int64_t index = indices[slice / (slices / batches) * picks + pick];
      if (take.mode == lutra_take_mode_clip) index = std::clamp<int64_t>(index, 0, length - 1);
      if (take.mode == lutra_take_mode_checked && (index < -length || index >= length)) return {};
      const auto position = static_cast<size_t>((index % length + length) % length);
      const uint8_t* item = &data[(slice * take.data_shape[axis] + position) * item_size];
      output.insert(output.end(), item, item + item_size);
    }
  }
  return output;
}

}  // namespace lutra::test
