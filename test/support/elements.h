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
                                kBool = lutra_datatype_bool, kQint16 = lutra_datatype_qint16,
                                kQint32 = lutra_datatype_qint32, kQint4 = lutra_datatype_qint4,
                                kQuint4 = lutra_datatype_quint4, kE4m3 = lutra_datatype_fp8_e4m3,
                                kE5m2 = lutra_datatype_fp8_e5m2, kE2m1 = lutra_datatype_fp4_e2m1,
                                kInt64 = lutra_datatype_int64, kFp64 = lutra_datatype_fp64;
inline constexpr lutra_datatype kElementTypes[] = {kFp32,  kFp16,   kBf16,  kInt32,
                                                   kQint8, kQuint8, kQint16};
inline constexpr lutra_datatype kScaledTypes[] = {kQint8,  kQuint8, kQint16, kQint32, kQint4,
                                                  kQuint4, kE4m3,   kE5m2,   kE2m1};
// Those that have elementwise kernels of their own. The references hold an element in 32 bits, so
// int64 has its own.
inline constexpr lutra_datatype kElementwiseTypes[] = {kFp32,  kFp16,   kBf16, kInt32,
                                                       kQint8, kQuint8, kBool};

inline bool IsFloat(lutra_datatype type) { return type == kFp32 || type == kFp16 || type == kBf16; }
inline bool IsByteCode(lutra_datatype type) { return type == kQint8 || type == kQuint8; }
inline bool IsSmallFloat(lutra_datatype type) {
  return type == kE4m3 || type == kE5m2 || type == kE2m1;
}
inline bool IsWhole(lutra_datatype type) { return type == kInt32 || type == kInt64; }

inline bool IsCode(lutra_datatype type) {
  return IsByteCode(type) || type == kQint16 || type == kQint32 || type == kQint4 ||
         type == kQuint4;
}

inline int BitsIn(lutra_datatype type) {
  if (type == kQint4 || type == kQuint4 || type == kE2m1) return 4;
  if (IsByteCode(type) || IsSmallFloat(type) || type == kBool) return 8;
  return type == kFp16 || type == kBf16 || type == kQint16 ? 16 : 32;
}

// Any other datatype has the range of quint8 here.
inline int LowestCode(lutra_datatype type) {
  const bool is_signed = IsCode(type) && type != kQuint8 && type != kQuint4;
  return is_signed ? INT32_MIN >> (32 - BitsIn(type)) : 0;
}

inline int HighestCode(lutra_datatype type) {
  return LowestCode(type) < 0 ? ~LowestCode(type) : type == kQuint4 ? 15 : 255;
}

inline size_t BytesOf(lutra_datatype type, size_t count) {
  return BitsIn(type) == 4 ? (count + 1) / 2 : count * static_cast<size_t>(BitsIn(type) / 8);
}

inline size_t SizeOf(lutra_datatype type) { return BytesOf(type, 1); }

// An element's bits, zero-extended.
using Bits = uint32_t;
using Bytes = std::vector<uint8_t>;

Bits LoadBits(lutra_datatype type, const void* data, size_t index);
void StoreBits(lutra_datatype type, void* data, size_t index, Bits bits);
Bytes Pack(lutra_datatype type, const std::vector<Bits>& elements);
std::vector<Bits> Unpack(lutra_datatype type, const Bytes& bytes);

using Shape = std::vector<size_t>;
size_t Count(const Shape& shape);
// A negative axis counts from the end.
inline size_t AxisOf(const Shape& shape, int32_t axis) {
  return static_cast<size_t>(axis) + (axis < 0 ? shape.size() : 0);
}
// From the first element to the last.
inline size_t SpanOfRows(size_t rows, size_t channels, size_t stride) {
  return rows == 0 || channels == 0 ? 0 : (rows - 1) * stride + channels;
}

// A tensor within a buffer of elements. `common` is a shape that it broadcasts to.
struct View {
  Shape shape, strides;

  [[nodiscard]] size_t Span() const;
  // Where one element of `common` is in the buffer, and where each is.
  [[nodiscard]] size_t Offset(const Shape& common, size_t element) const;
  [[nodiscard]] std::vector<size_t> Offsets(const Shape& common) const;
  // Spells out the broadcast, element by element.
  [[nodiscard]] std::vector<Bits> Expand(const std::vector<Bits>& buffer,
                                         const Shape& common) const;
};

View DenseView(const Shape& shape);
// As in NumPy. The shapes must be compatible.
Shape Broadcast(const std::vector<View>& views);

template <typename T>
std::vector<T> Slice(const std::vector<T>& all, size_t first, size_t count) {
  return {all.data() + first, all.data() + first + count};
}

// For a quantized type, the value is the code, and for bool it is 0 or 1.
double ValueOf(lutra_datatype type, Bits bits);
// Rounds to nearest even. The integer types saturate, and take NaN to 0. The small floats saturate.
Bits BitsOf(lutra_datatype type, double value);
std::vector<Bits> BitsOf(lutra_datatype type, const std::vector<double>& values);

// The same bits, or both NaN.
bool SameElement(lutra_datatype type, Bits a, Bits b);

// How far a float is from the true value, in units of the last place at the true value. A wrong NaN
// or sign is infinitely far, and an infinite true value counts as one that overflowed.
double UlpError(lutra_datatype type, double actual, double truth);

// The distance between a float datatype's numbers at this value.
double UlpAt(lutra_datatype type, double value);

// What docs/numerics.md allows a function that is not correctly rounded.
inline double UlpBound(lutra_datatype type) { return type == kFp32 ? 4 : 0.502; }

std::string Describe(lutra_datatype type, Bits bits);

}  // namespace lutra::test
