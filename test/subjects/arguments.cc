#include "test/subjects/arguments.h"

#include <cstring>

namespace lutra::test {

uint64_t Arguments::Read(size_t bytes) {
  uint64_t value = 0;
  while (bytes-- != 0) value = value << 8 | (AreUsedUp() ? 0 : *next_++);
  return value;
}

int Arguments::Between(int low, int high) {
  if (Rarely()) return static_cast<int32_t>(Read(4));
  const auto choices = static_cast<uint64_t>(int64_t{high} - low + 1);
  return static_cast<int>(low + static_cast<int64_t>(Read(choices > 256 ? 4 : 1) % choices));
}

lutra_datatype Arguments::Datatype() {
  // Most operators take only these few.
  return Bool() ? Named(lutra_datatype_name) : OneOf(kElementTypes);
}

float Arguments::Float() {
  const auto bits = static_cast<uint32_t>(Read(4));
  float any;
  std::memcpy(&any, &bits, sizeof any);
  return bits % 4 == 3 ? any : Random(bits).Scale(-8, 2);
}

lutra_quantization_params Arguments::Quantization(lutra_datatype type) {
  if (IsSmallFloat(type) && !Rarely()) return {0, Bool() ? 1 : Float(), 0, 0};
  const int lowest = LowestCode(type), highest = HighestCode(type);
  const int middle = lowest / 2 + highest / 2;
  lutra_quantization_params params = {Between(lowest, highest), Float(), 0, 0};
  if (Bool()) {
    params.quant_min = Between(lowest, middle + 2);
    params.quant_max = Between(middle - 2, highest);
  }
  return params;
}

size_t Arguments::Extent() {
  if (Rarely()) {
    const uint64_t any = Read(8);
    return any >> Below(64);
  }
  const size_t kind = Read(1);
  if (kind < 170) return (kind + 1) % 9;
  return Below(kind < 240 ? 301 : kind < 255 ? 4001 : 70001);
}

size_t Arguments::Stride(size_t channels) {
  if (Rarely()) return Extent();
  return channels + (Bool() ? Extent() : 0);
}

Shape Arguments::AnyShape() {
  Shape shape(Below(Rarely() ? 10 : 4));
  for (size_t& extent : shape) extent = Extent();
  return shape;
}

Shape Arguments::Within(Shape shape) {
  if (Rarely()) return AnyShape();
  if (Bool()) return shape;
  shape.erase(shape.begin(), shape.begin() + static_cast<ptrdiff_t>(Below(shape.size() + 1)));
  for (size_t& extent : shape) extent = Bool() ? 1 : extent;
  return shape;
}

}  // namespace lutra::test
