#include "test/support/indexing_reference.h"

#include <cstring>

namespace lutra::test {
namespace {

uint64_t Sum(lutra_datatype type, int64_t a, int64_t b) {
  if (!IsFloat(type)) return static_cast<uint64_t>(a) + static_cast<uint64_t>(b);
  return BitsOf(type, ValueOf(type, static_cast<Bits>(a)) + ValueOf(type, static_cast<Bits>(b)));
}

}  // namespace

std::optional<Bytes> Expected(const Indexing& indexing, const Bytes& read, const Wides& indices,
                              Bytes written) {
  const Shape dense = indexing.DenseShape();
  if (Count(dense) == 0) return written;
  const lutra_datatype type = indexing.datatype;
  const auto length = static_cast<int64_t>(indexing.Length());
  const size_t axis = AxisOf(dense, indexing.axis), size = lutra_datatype_size(type);
  View first = indexing.DataView();
  const size_t stride = first.strides[axis];
  first.shape[axis] = 1;
  const std::vector<size_t> starts = first.Offsets(dense),
                            positions = DenseView(indexing.indices_shape).Offsets(dense);
  for (size_t i = 0; i < starts.size(); i++) {
    const int64_t index = indices[positions[i]];
    if (index < -length || index >= length) return std::nullopt;
    const size_t place = starts[i] + static_cast<size_t>((index + length) % length) * stride;
    const size_t from = indexing.scatter ? i : place, to = indexing.scatter ? place : i;
    if (indexing.scatter == lutra_scatter_add) {
      const uint64_t sum = Sum(type, LoadWide(type, written, to), LoadWide(type, read, from));
      std::memcpy(&written[to * size], &sum, size);
    } else {
      std::memcpy(&written[to * size], &read[from * size], size);
    }
  }
  return written;
}

}  // namespace lutra::test
