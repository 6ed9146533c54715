#include "test/support/inputs.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

namespace lutra::test {
namespace {

constexpr double kEdges[] = {0,
                             0.5,
                             1,
                             1.5,
                             2,
                             2.5,
                             3,
                             31,
                             32,
                             87.3,
                             88.72,
                             103.9,
                             65504,
                             65520,
                             0x1p17,
                             0x1p23,
                             0x1p24,
                             0x1010001,
                             0x1p31,
                             0x1p32,
                             1e10,
                             0x1p-14,
                             0x1p-24,
                             0x1p-25,
                             0x1p-126,
                             0x1p-133,
                             0x1p-149,
                             0x1.fffffep127,
                             1.5707963268,
                             3.1415926536,
                             INFINITY,
                             NAN};

}  // namespace

// The high half of a 64-bit linear congruential generator, with Knuth's constants.
uint32_t Random::Next() {
  state_ = state_ * 6364136223846793005u + 1442695040888963407u;
  return static_cast<uint32_t>(state_ >> 32);
}

int Random::Between(int low, int high) {
  const auto choices = static_cast<uint64_t>(int64_t{high} - low + 1);
  return static_cast<int>(low + static_cast<int64_t>(Next() * choices >> 32));
}

float Random::Scale(int low_exponent, int high_exponent) {
  const auto significand = static_cast<float>(Between(1 << 23, (1 << 24) - 1));
  return std::ldexp(significand, Between(low_exponent, high_exponent) - 23);
}

lutra_quantization_params Random::Quantization(lutra_datatype type, int low_exponent,
                                               int high_exponent) {
  if (IsSmallFloat(type)) return {0, Scale(low_exponent, high_exponent), 0, 0};
  const int lowest = LowestCode(type), highest = HighestCode(type);
  lutra_quantization_params params = {Between(lowest, highest), Scale(low_exponent, high_exponent),
                                      lowest, highest};
  if (Between(0, 3) == 0) {
    const auto most = static_cast<int>((int64_t{highest} - lowest) * 100 / 255);
    params.quant_min += Between(0, most);
    params.quant_max -= Between(0, most);
  }
  return params;
}

Bits Random::Element(lutra_datatype type) {
  const int kind = Between(0, 7);
  if (type == kBool) return kind < 4 ? 0 : kind < 7 ? 1 : Next() >> 24;
  if (IsCode(type) || IsSmallFloat(type) || kind < 2) return Next() >> (32 - BitsIn(type));
  const double sign = Between(0, 1) ? 1 : -1;
  if (kind == 2) return BitsOf(type, sign * kEdges[Between(0, std::size(kEdges) - 1)]);
  if (kind == 3) return BitsOf(type, sign * Between(0, 600) / 2);
  return BitsOf(type, sign * (type == kInt32 ? Scale(0, 26) : Scale(-4, 3)));
}

std::vector<Bits> Random::Elements(lutra_datatype type, size_t count) {
  std::vector<Bits> elements(count);
  for (Bits& element : elements) element = Element(type);
  return elements;
}

std::vector<Bits> EdgeElements(lutra_datatype type) {
  std::vector<Bits> elements;
  for (const double edge : kEdges) {
    for (const Bits offset : {~0u, 0u, 1u}) {
      for (const double sign : {1, -1})
        elements.push_back((BitsOf(type, std::copysign(edge, sign)) + offset) &
                           (~0u >> (32 - BitsIn(type))));
    }
  }
  return elements;
}

std::vector<Bits> CoveringElements(lutra_datatype type) {
  std::vector<Bits> elements(size_t{1} << std::min(BitsIn(type), 16));
  std::iota(elements.begin(), elements.end(), 0);
  if (SizeOf(type) < 4) return elements;
  Random random(1);
  for (Bits& element : elements) {
    element = element < 32768 ? element << 17 | random.Next() >> 15 : random.Element(type);
  }
  const std::vector<Bits> edges = EdgeElements(type);
  std::copy(edges.begin(), edges.end(), elements.rbegin());
  return elements;
}

}  // namespace lutra::test
