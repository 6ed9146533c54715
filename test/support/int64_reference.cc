#include "test/support/int64_reference.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <cstdlib>
#include <cstring>

namespace lutra::test {
namespace {

// Unsigned arithmetic wraps.
uint64_t Unsigned(int64_t x) { return static_cast<uint64_t>(x); }
int64_t Signed(uint64_t x) { return static_cast<int64_t>(x); }
int64_t Negated(int64_t x) { return Signed(0 - Unsigned(x)); }
int64_t Product(int64_t a, int64_t b) { return Signed(Unsigned(a) * Unsigned(b)); }
int64_t Magnitude(int64_t x) { return x < 0 ? Negated(x) : x; }

int Width(uint64_t x) {
  int width = 0;
  for (; x != 0; x /= 2) width++;
  return width;
}

uint64_t AnyBits(Random& random) {
  const uint64_t high = random.Next();
  return high << 32 | random.Next();
}

int64_t Saturated(double whole) {
  if (std::isnan(whole)) return 0;
  return whole >= 0x1p63 ? INT64_MAX : whole <= -0x1p63 ? INT64_MIN : static_cast<int64_t>(whole);
}

// Rounds in integers, since a double would round first.
Bits ToFloat(lutra_datatype type, int64_t x) {
  const int precision = type == kFp32 ? 24 : type == kFp16 ? 11 : 8;
  const uint64_t magnitude = Unsigned(Magnitude(x));
  const uint64_t unit = uint64_t{1} << std::max(Width(magnitude) - precision, 0);
  const uint64_t units = magnitude / unit, twice_rest = 2 * (magnitude % unit);
  const bool rounds_up = twice_rest > unit || (twice_rest == unit && units % 2 != 0);
  const double rounded = static_cast<double>(units + rounds_up) * static_cast<double>(unit);
  return BitsOf(type, x < 0 ? -rounded : rounded);
}

int64_t Converted(const Unary& unary, int64_t x) {
  if (unary.input == kBool || unary.output == kBool) return x != 0;
  if (IsFloat(unary.output)) return ToFloat(unary.output, x);
  if (unary.output == kInt32)
    return static_cast<uint32_t>(std::clamp<int64_t>(x, INT32_MIN, INT32_MAX));
  if (unary.input == kInt64) return x;
  const double value = ValueOf(unary.input, static_cast<Bits>(x));
  return Saturated(unary.flags & LUTRA_FLAG_TRUNCATE ? std::trunc(value) : std::rint(value));
}

int64_t Quotient(int64_t a, int64_t b) { return b == 0 ? 0 : b == -1 ? Negated(a) : a / b; }
int64_t Modulus(int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }
bool IsInexactAndNegative(int64_t a, int64_t b) { return Modulus(a, b) != 0 && (a < 0) != (b < 0); }

int64_t Power(int64_t a, int64_t b) {
  if (b < 0) return a == 1 || a == -1 ? Power(a, b % 2 != 0) : 0;
  if (b == 0) return 1;
  const int64_t root = Power(a, b / 2);
  return Product(Product(root, root), b % 2 ? a : 1);
}

// Each element's rank among the distinct values, and those values. A rank fits in int32.
std::pair<std::vector<Bits>, Wides> Ranks(const Wides& elements) {
  Wides distinct = elements;
  std::sort(distinct.begin(), distinct.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  std::vector<Bits> ranks(elements.size());
  for (size_t i = 0; i < elements.size(); i++)
    ranks[i] = std::lower_bound(distinct.begin(), distinct.end(), elements[i]) - distinct.begin();
  return {ranks, distinct};
}

}  // namespace

Bytes PackWide(lutra_datatype type, const Wides& elements) {
  const size_t size = lutra_datatype_size(type);
  Bytes bytes(size * elements.size());
  for (size_t i = 0; i < elements.size(); i++) std::memcpy(&bytes[i * size], &elements[i], size);
  return bytes;
}

int64_t LoadWide(lutra_datatype type, const Bytes& bytes, size_t index) {
  if (BitsIn(type) == 4) return LoadBits(type, bytes.data(), index);
  const size_t size = lutra_datatype_size(type);
  int64_t element = 0;
  std::memcpy(&element, &bytes[index * size], size);
  return element;
}

Wides UnpackWide(lutra_datatype type, const Bytes& bytes) {
  Wides elements(bytes.size() / lutra_datatype_size(type));
  for (size_t i = 0; i < elements.size(); i++) elements[i] = LoadWide(type, bytes, i);
  return elements;
}

std::vector<Unary> Int64Unaries() {
  std::vector<Unary> unaries;
  for (const lutra_unary_operator type : UnaryOperators()) {
    const Unary unary = {type, kInt64, kInt64, {{-2.5f, 1e12f}}};
    if (IsSupported(unary)) unaries.push_back(unary);
  }
  for (const lutra_datatype other : {kFp32, kFp16, kBf16, kInt32, kBool}) {
    unaries.push_back({lutra_unary_convert, kInt64, other});
    unaries.push_back({lutra_unary_convert, other, kInt64});
    if (!IsFloat(other)) continue;
    unaries.push_back({lutra_unary_convert, other, kInt64});
    unaries.back().flags = LUTRA_FLAG_TRUNCATE;
  }
  return unaries;
}

std::vector<lutra_binary_operator> Int64Binaries() {
  std::vector<lutra_binary_operator> types;
  for (const lutra_binary_operator type : BinaryOperators()) {
    if (IsSupported(Binary{type, kInt64})) types.push_back(type);
  }
  return types;
}

int64_t ExpectedWide(const Unary& unary, int64_t x) {
  switch (unary.type) {
    case lutra_unary_convert:
      return Converted(unary, x);
    case lutra_unary_abs:
      return Magnitude(x);
    case lutra_unary_negate:
      return Negated(x);
    case lutra_unary_sign:
      return (x > 0) - (x < 0);
    case lutra_unary_square:
      return Product(x, x);
    case lutra_unary_bankers_rounding:
    case lutra_unary_ceiling:
    case lutra_unary_floor:
    case lutra_unary_truncate:
      return x;
    case lutra_unary_bitwise_not:
      return ~x;
    case lutra_unary_count_leading_zeros:
      return 64 - Width(Unsigned(x));
    case lutra_unary_popcount:
      return Signed(std::bitset<64>(Unsigned(x)).count());
    case lutra_unary_clamp:
      return std::clamp(x, Saturated(std::rint(unary.params.clamp.min)),
                        Saturated(std::rint(unary.params.clamp.max)));
    default:
      std::abort();
  }
}

int64_t ExpectedWide(lutra_binary_operator type, int64_t a, int64_t b) {
  const int64_t difference = Signed(Unsigned(a) - Unsigned(b));
  const bool shifts_out = b < 0 || b > 63;
  switch (type) {
    case lutra_binary_add:
      return Signed(Unsigned(a) + Unsigned(b));
    case lutra_binary_subtract:
      return difference;
    case lutra_binary_multiply:
      return Product(a, b);
    case lutra_binary_divide:
      return Quotient(a, b);
    case lutra_binary_maximum:
      return std::max(a, b);
    case lutra_binary_minimum:
      return std::min(a, b);
    case lutra_binary_copysign:
      return b < 0 ? Negated(Magnitude(a)) : Magnitude(a);
    case lutra_binary_squared_difference:
      return Product(difference, difference);
    case lutra_binary_prelu:
      return a < 0 ? Product(a, b) : a;
    case lutra_binary_modulus:
      return Modulus(a, b);
    case lutra_binary_pow:
      return Power(a, b);
    case lutra_binary_bitwise_and:
      return a & b;
    case lutra_binary_bitwise_or:
      return a | b;
    case lutra_binary_bitwise_xor:
      return a ^ b;
    case lutra_binary_shift_left:
      return shifts_out ? 0 : Signed(Unsigned(a) << b);
    case lutra_binary_shift_right_logical:
      return shifts_out ? 0 : Signed(Unsigned(a) >> b);
    case lutra_binary_shift_right_arithmetic:
      return a >> (shifts_out ? 63 : b);
    case lutra_binary_floor_divide:
      return Quotient(a, b) - IsInexactAndNegative(a, b);
    case lutra_binary_remainder:
      return Modulus(a, b) + (IsInexactAndNegative(a, b) ? b : 0);
    case lutra_binary_equal:
      return a == b;
    case lutra_binary_not_equal:
      return a != b;
    case lutra_binary_less:
      return a < b;
    case lutra_binary_less_equal:
      return a <= b;
    case lutra_binary_greater:
      return a > b;
    case lutra_binary_greater_equal:
      return a >= b;
    default:
      std::abort();
  }
}

Wides WideEdges() {
  Wides edges;
  for (const int bit : {0, 2, 5, 6, 16, 24, 31, 32, 33, 53, 62, 63}) {
    const uint64_t power = uint64_t{1} << bit;
    for (const uint64_t edge : {power - 1, power, power + 1})
      edges.insert(edges.end(), {Signed(edge), Signed(0 - edge)});
  }
  return edges;
}

Wides RandomWides(lutra_datatype type, size_t count, uint64_t seed) {
  Random random(seed);
  Wides elements(count);
  for (int64_t& element : elements) {
    if (type != kInt64) {
      element = random.Element(type);
      continue;
    }
    const uint64_t bits = AnyBits(random);
    element =
        random.Between(0, 3) == 0 ? random.Between(-3, 66) : Signed(bits) >> random.Between(0, 63);
  }
  return elements;
}

Wides MakeWideRow(Spread spread, size_t count, uint64_t seed) {
  Random random(seed);
  const uint64_t origin = Unsigned(Signed(AnyBits(random)) / 2);
  const auto in_group = [&](size_t size, uint64_t bits) {
    // Multiplying scatters the groups. Few low bits make for equal elements too.
    return origin + (bits >> 32) % (count / size + 2) * 0x9E3779B97F4A7C15 + bits % (2 * size);
  };
  const auto element = [&](size_t i, uint64_t bits) -> uint64_t {
    switch (spread) {
      case Spread::kAnyBits:
        return bits;
      case Spread::kNarrow:
      case Spread::kJustWide:
        if (i % 7 != 1) return origin + (i % 7 == 0 ? i % 3 : bits >> 32);
        return origin + UINT32_MAX + (spread == Spread::kJustWide) - i / 7 % 3;
      case Spread::kEveryLength:
        return Unsigned(Signed(bits) >> bits % 64);
      case Spread::kSmallGroups:
        return in_group(5, bits);
      case Spread::kMiddleGroups:
        return in_group(60, bits);
      case Spread::kLargeGroups:
        return in_group(1000, bits);
      case Spread::kSentinels:
        return bits % 16 == 0 ? Unsigned(INT64_MAX) + (bits >> 63) : (bits >> 48) - 1000;
      case Spread::kFew:
        return origin * ((bits >> 32) % 5);
      case Spread::kEqual:
        return origin;
      case Spread::kRising:
        return origin + uint64_t{i} * 0x12345678;
      case Spread::kFalling:
        return origin - uint64_t{i} * 0x12345678;
    }
    std::abort();
  };
  Wides row(count);
  for (size_t i = 0; i < count; i++) row[i] = Signed(element(i, AnyBits(random)));
  return row;
}

Ordered ExpectedOrder(const Ordering& ordering, const Bytes& input) {
  if (ordering.datatype != kInt64) return Expected(ordering, Unpack(ordering.datatype, input));
  const auto [ranks, distinct] = Ranks(UnpackWide(kInt64, input));
  Ordering of_ranks = ordering;
  of_ranks.datatype = kInt32;
  const Ordered ordered = Expected(of_ranks, ranks);
  Wides values = UnpackWide(kInt32, ordered.values);
  for (int64_t& value : values) value = distinct[value];
  return {PackWide(kInt64, values), ordered.indices};
}

Bytes ExpectedIndices(const Searchsorted& search, const Bytes& sequence, const Bytes& values) {
  if (search.datatype != kInt64)
    return Expected(search, Unpack(search.datatype, sequence), Unpack(search.datatype, values));
  Bytes both = sequence;
  both.insert(both.end(), values.begin(), values.end());
  const std::vector<Bits> ranks = Ranks(UnpackWide(kInt64, both)).first;
  const Bits* middle = ranks.data() + Count(search.sequence);
  Searchsorted of_ranks = search;
  of_ranks.datatype = kInt32;
  return Expected(of_ranks, {ranks.data(), middle}, {middle, middle + Count(search.values)});
}

}  // namespace lutra::test
