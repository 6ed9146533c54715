// What the references of softmax, the norms, RoPE and sampling share.
#pragma once

#include <algorithm>
#include <cmath>

#include "test/support/calls.h"
#include "test/support/inputs.h"

namespace lutra::test {

inline constexpr lutra_datatype kRowFloats[] = {kFp32, kFp16, kBf16};

// Within `radius` of `center`, rounded to the datatype. One NaN would spoil a whole row.
inline std::vector<Bits> Uniform(lutra_datatype type, size_t count, double center, double radius,
                                 uint64_t seed = 1) {
  Random random(seed);
  std::vector<Bits> elements(count);
  for (Bits& element : elements)
    element = BitsOf(type, center + radius * (static_cast<int32_t>(random.Next()) * 0x1p-31));
  return elements;
}

inline std::vector<Bits> Converted(lutra_datatype from, lutra_datatype to,
                                   std::vector<Bits> elements) {
  for (Bits& element : elements) element = BitsOf(to, ValueOf(from, element));
  return elements;
}

}  // namespace lutra::test
