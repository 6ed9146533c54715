// Elements of any datatype as bits and as real numbers, with no help from the library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "lutra.h"

namespace lutra::test {

inline constexpr lutra_datatype kFp32 = lutra_datatype_fp32, kFp16 = lutra_datatype_fp16,
                                kBf16 = lutra_datatype_bf16, kInt32 = lutra_datatype_int32,
                                kQint8 = lutra_datatype_qint8, kQuint8 = lutra_datatype_quint8,
                                kBool = lutra_datatype_bool;
inline constexpr lutra_datatype kElementTypes[] = {kFp32, kFp16, kBf16, kInt32, kQint8, kQuint8};
// Those, and bool. The references hold an element in 32 bits, so int64 has its own.
inline constexpr lutra_datatype kElementwiseTypes[] = {kFp32,  kFp16,   kBf16, kInt32,
                                                       kQint8, kQuint8, kBool};

inline bool IsFloat(lutra_datatype type) { return type == kFp32 || type == kFp16 || type == kBf16; }
inline bool IsCode(lutra_datatype type) { return type == kQint8 || type == kQuint8; }
inline bool IsWhole(lutra_datatype type) { return type == kInt32 || type == lutra_datatype_int64; }
inline int LowestCode(lutra_datatype type) { return type == kQint8 ? -128 : 0; }

inline size_t SizeOf(lutra_datatype type) {
  if (IsCode(type) || type == kBool) return 1;
  return type == kFp16 || type == kBf16 ? 2 : 4;
}

// An element's bits, zero-extended.
using Bits = uint32_t;

Bits LoadBits(lutra_datatype type, const void* data, size_t index);
void StoreBits(lutra_datatype type, void* data, size_t index, Bits bits);
std::vector<uint8_t> Pack(lutra_datatype type, const std::vector<Bits>& elements);
std::vector<Bits> Unpack(lutra_datatype type, const std::vector<uint8_t>& bytes);

using Shape = std::vector<size_t>;
size_t Count(const Shape& shape);
// Spells out a broadcast, element by element.
std::vector<Bits> Expand(const std::vector<Bits>& elements, const Shape& from, const Shape& to);

// For an 8-bit type, the value is the code, and for bool it is 0 or 1.
double ValueOf(lutra_datatype type, Bits bits);
// Rounds to nearest even. The integer types saturate, and take NaN to 0.
Bits BitsOf(lutra_datatype type, double value);
std::vector<Bits> BitsOf(lutra_datatype type, const std::vector<double>& values);

// The same bits, or both NaN.
bool SameElement(lutra_datatype type, Bits a, Bits b);

// How far a float is from the true value, in units of the last place at the true value. A wrong NaN
// or sign is infinitely far, and an infinite true value counts as one that overflowed.
double UlpError(lutra_datatype type, double actual, double truth);

std::string Describe(lutra_datatype type, Bits bits);

}  // namespace lutra::test
