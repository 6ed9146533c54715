#include "test/support/elements.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>

namespace lutra::test {
namespace {

struct Format {
  int fraction_bits, exponent_bits;
  [[nodiscard]] int MaxExponent() const { return (1 << (exponent_bits - 1)) - 1; }
  [[nodiscard]] int MinExponent() const { return 1 - MaxExponent(); }
  [[nodiscard]] Bits Infinity() const { return ((1u << exponent_bits) - 1) << fraction_bits; }
  [[nodiscard]] Bits Sign() const { return 1u << (fraction_bits + exponent_bits); }
};

Format FormatOf(lutra_datatype type) {
  if (type == kFp16) return {10, 5};
  return {type == kFp32 ? 23 : 7, 8};
}

// ldexp and ilogb would take most of the time of a sweep.
double PowerOfTwo(int exponent) {
  const uint64_t bits = static_cast<uint64_t>(exponent + 1023) << 52;
  double power;
  std::memcpy(&power, &bits, sizeof power);
  return power;
}

int ExponentIn(const Format& format, double value) {
  uint64_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  const int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023;
  return std::clamp(exponent, format.MinExponent(), format.MaxExponent());
}

double SmallFloatValue(lutra_datatype type, Bits bits) {
  const int fraction_bits = type == kE4m3 ? 3 : type == kE5m2 ? 2 : 1;
  const int bias = type == kE4m3 ? 7 : type == kE5m2 ? 15 : 1;
  const Bits sign = 1u << (BitsIn(type) - 1), magnitude = bits & (sign - 1);
  const int field = static_cast<int>(magnitude >> fraction_bits);
  const double fraction = (magnitude & ((1u << fraction_bits) - 1)) * PowerOfTwo(-fraction_bits);
  double value =
      field == 0 ? fraction * PowerOfTwo(1 - bias) : (1 + fraction) * PowerOfTwo(field - bias);
  if (type == kE5m2 && field == 31) value = fraction == 0 ? INFINITY : NAN;
  if (type == kE4m3 && magnitude == 127) value = NAN;
  return bits & sign ? -value : value;
}

// By a search of the magnitudes, which rise with their bits.
Bits SmallFloatBits(lutra_datatype type, double value) {
  const Bits sign = std::signbit(value) ? 1u << (BitsIn(type) - 1) : 0;
  if (std::isnan(value)) return type == kE2m1 ? sign ^ 8 : sign | (type == kE4m3 ? 0x7F : 0x7E);
  Bits low = 0, high = type == kE4m3 ? 0x7E : type == kE5m2 ? 0x7B : 7;
  while (low < high) {
    const Bits middle = (low + high) / 2;
    const double tie = (SmallFloatValue(type, middle) + SmallFloatValue(type, middle + 1)) / 2;
    const bool goes_up = std::fabs(value) > tie || (std::fabs(value) == tie && middle % 2 == 1);
    (goes_up ? low : high) = middle + goes_up;
  }
  return sign | low;
}

}  // namespace

Bits LoadBits(lutra_datatype type, const void* data, size_t index) {
  if (BitsIn(type) == 4) return static_cast<const uint8_t*>(data)[index / 2] >> index % 2 * 4 & 15;
  Bits bits = 0;
  std::memcpy(&bits, static_cast<const char*>(data) + index * SizeOf(type), SizeOf(type));
  return bits;
}

void StoreBits(lutra_datatype type, void* data, size_t index, Bits bits) {
  if (BitsIn(type) == 4) {
    uint8_t& byte = static_cast<uint8_t*>(data)[index / 2];
    byte = static_cast<uint8_t>((byte & 0xF0 >> index % 2 * 4) | (bits & 15) << index % 2 * 4);
    return;
  }
  std::memcpy(static_cast<char*>(data) + index * SizeOf(type), &bits, SizeOf(type));
}

Bytes Pack(lutra_datatype type, const std::vector<Bits>& elements) {
  Bytes bytes(BytesOf(type, elements.size()));
  for (size_t i = 0; i < elements.size(); i++) StoreBits(type, bytes.data(), i, elements[i]);
  return bytes;
}

std::vector<Bits> Unpack(lutra_datatype type, const Bytes& bytes) {
  std::vector<Bits> elements(BitsIn(type) == 4 ? 2 * bytes.size() : bytes.size() / SizeOf(type));
  for (size_t i = 0; i < elements.size(); i++) elements[i] = LoadBits(type, bytes.data(), i);
  return elements;
}

size_t Count(const Shape& shape) {
  size_t count = 1;
  for (const size_t extent : shape) count *= extent;
  return count;
}

Shape Broadcast(const std::vector<View>& views) {
  Shape common;
  for (const auto& [shape, strides] : views) {
    if (shape.size() > common.size())
      common.insert(common.begin(), shape.size() - common.size(), 1);
    std::transform(shape.rbegin(), shape.rend(), common.rbegin(), common.rbegin(),
                   [](size_t a, size_t b) { return a == 1 ? b : a; });
  }
  return common;
}

size_t View::Span() const {
  size_t span = 1;
  for (size_t d = 0; d < shape.size(); d++) span += (shape[d] - 1) * strides[d];
  return Count(shape) == 0 ? 0 : span;
}

size_t View::Offset(const Shape& common, size_t element) const {
  size_t offset = 0;
  for (size_t back = 1; back <= shape.size(); element /= common[common.size() - back++]) {
    const size_t d = shape.size() - back;
    offset += element % common[common.size() - back] % shape[d] * strides[d];
  }
  return offset;
}

std::vector<size_t> View::Offsets(const Shape& common) const {
  std::vector<size_t> offsets(Count(common));
  for (size_t i = 0; i < offsets.size(); i++) offsets[i] = Offset(common, i);
  return offsets;
}

std::vector<Bits> View::Expand(const std::vector<Bits>& buffer, const Shape& common) const {
  std::vector<Bits> expanded;
  for (const size_t offset : Offsets(common)) expanded.push_back(buffer[offset]);
  return expanded;
}

View DenseView(const Shape& shape) {
  View view = {shape, shape};
  for (size_t d = shape.size(), stride = 1; d-- != 0; stride *= shape[d]) view.strides[d] = stride;
  return view;
}

double ValueOf(lutra_datatype type, Bits bits) {
  if (type == kInt32) return static_cast<int32_t>(bits);
  const int spare_bits = 32 - BitsIn(type);
  if (LowestCode(type) < 0) return static_cast<int32_t>(bits << spare_bits) >> spare_bits;
  if (IsCode(type)) return bits;
  if (IsSmallFloat(type)) return SmallFloatValue(type, bits);
  if (type == kBool) return bits != 0;
  const Format format = FormatOf(type);
  const Bits magnitude = bits & ~format.Sign();
  if (magnitude > format.Infinity()) return NAN;
  const int field = std::max(1, static_cast<int>(magnitude >> format.fraction_bits));
  const Bits significand = magnitude - (static_cast<Bits>(field - 1) << format.fraction_bits);
  const double value =
      magnitude == format.Infinity()
          ? INFINITY
          : significand * PowerOfTwo(field - format.MaxExponent() - format.fraction_bits);
  return bits & format.Sign() ? -value : value;
}

Bits BitsOf(lutra_datatype type, double value) {
  if (type == kBool) return value != 0;
  if (IsSmallFloat(type)) return SmallFloatBits(type, value);
  if (!IsFloat(type)) {
    const double lowest = type == kInt32 ? INT32_MIN : LowestCode(type);
    const double highest = type == kInt32 ? INT32_MAX : HighestCode(type);
    const double whole = std::isnan(value) ? 0 : std::clamp(std::rint(value), lowest, highest);
    return static_cast<Bits>(static_cast<int32_t>(whole)) & ~0u >> (32 - BitsIn(type));
  }
  const Format format = FormatOf(type);
  if (std::isnan(value)) return format.Infinity() | 1u << (format.fraction_bits - 1);
  const double magnitude = std::min(std::fabs(value), PowerOfTwo(format.MaxExponent() + 1));
  const int exponent = ExponentIn(format, magnitude);
  const double significand = std::rint(magnitude * PowerOfTwo(format.fraction_bits - exponent));
  return (std::signbit(value) ? format.Sign() : 0) + static_cast<Bits>(significand) +
         (static_cast<Bits>(exponent - format.MinExponent()) << format.fraction_bits);
}

std::vector<Bits> BitsOf(lutra_datatype type, const std::vector<double>& values) {
  std::vector<Bits> elements(values.size());
  for (size_t i = 0; i < values.size(); i++) elements[i] = BitsOf(type, values[i]);
  return elements;
}

bool SameElement(lutra_datatype type, Bits a, Bits b) {
  return a == b || (std::isnan(ValueOf(type, a)) && std::isnan(ValueOf(type, b)));
}

double UlpError(lutra_datatype type, double actual, double truth) {
  if (std::isnan(actual) || std::isnan(truth)) {
    return std::isnan(actual) == std::isnan(truth) ? 0 : INFINITY;
  }
  if (std::signbit(actual) != std::signbit(truth)) return INFINITY;
  // Infinity stands one place beyond the largest number.
  const Format format = FormatOf(type);
  const double overflow = PowerOfTwo(format.MaxExponent() + 1);
  const double distance =
      std::fabs(std::min(std::fabs(actual), overflow) - std::min(std::fabs(truth), overflow));
  return distance * PowerOfTwo(format.fraction_bits - ExponentIn(format, truth));
}

double UlpAt(lutra_datatype type, double value) {
  const Format format = FormatOf(type);
  return PowerOfTwo(ExponentIn(format, value) - format.fraction_bits);
}

std::string Describe(lutra_datatype type, Bits bits) {
  char text[48];
  (void)std::snprintf(text, sizeof text, "%.10g (0x%X)", ValueOf(type, bits),
                      static_cast<unsigned>(bits));
  return text;
}

}  // namespace lutra::test
