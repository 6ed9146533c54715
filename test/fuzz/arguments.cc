#include <cstring>

#include "test/fuzz/subject.h"

namespace lutra::test {

lutra_datatype Arguments::Datatype() {
  static const lutra_datatype last = LastOf(lutra_datatype_name);
  // Most operators take only these few.
  return ConsumeBool() ? UpTo(last) : PickValueInArray(kElementTypes);
}

lutra_unary_operator Arguments::UnaryOperator() {
  static const lutra_unary_operator last = LastOf(lutra_unary_operator_name);
  return UpTo(last);
}

lutra_binary_operator Arguments::BinaryOperator() {
  static const lutra_binary_operator last = LastOf(lutra_binary_operator_name);
  return UpTo(last);
}

lutra_unary_params Arguments::UnaryParams() {
  return {{ConsumeBool() ? Float() : -Float(), Float()}};
}

float Arguments::Float() {
  const auto bits = ConsumeIntegral<uint32_t>();
  float any;
  std::memcpy(&any, &bits, sizeof any);
  return bits % 4 == 3 ? any : Random(bits).Scale(-8, 2);
}

lutra_quantization_params Arguments::Quantization(lutra_datatype type) {
  if (IsSmallFloat(type) && !Strays()) return {0, ConsumeBool() ? 1 : Float(), 0, 0};
  const int lowest = LowestCode(type), highest = HighestCode(type),
            middle = lowest / 2 + highest / 2;
  lutra_quantization_params params = {Between(lowest, highest), Float(), 0, 0};
  if (ConsumeBool()) {
    params.quant_min = Between(lowest, middle + 2);
    params.quant_max = Between(middle - 2, highest);
  }
  return params;
}

size_t Arguments::Extent() {
  if (Strays()) return ConsumeIntegral<size_t>() >> ConsumeIntegralInRange(0, 63);
  const auto kind = ConsumeIntegral<uint8_t>();
  return kind < 170 ? (kind + 1) % 9
                    : ConsumeIntegralInRange<size_t>(0, kind < 240   ? 300
                                                        : kind < 255 ? 4000
                                                                     : 70000);
}

Shape Arguments::AnyShape() {
  Shape shape(ConsumeIntegralInRange<size_t>(0, Strays() ? 9 : 3));
  for (size_t& extent : shape) extent = Extent();
  return shape;
}

Shape Arguments::Within(Shape shape) {
  if (Strays()) return AnyShape();
  if (ConsumeBool()) return shape;
  shape.erase(shape.begin(),
              shape.begin() + ConsumeIntegralInRange(0, static_cast<int>(shape.size())));
  for (size_t& extent : shape) extent = ConsumeBool() ? 1 : extent;
  return shape;
}

}  // namespace lutra::test
