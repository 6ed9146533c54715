// What the operators must give on int64, whose elements do not fit Bits or a double.
#pragma once

#include "test/support/binary_reference.h"
#include "test/support/ordering_reference.h"

namespace lutra::test {

using Wides = std::vector<int64_t>;

// For any datatype of whole bytes: an element's bits, zero-extended.
Bytes PackWide(lutra_datatype type, const Wides& elements);
int64_t LoadWide(lutra_datatype type, const Bytes& bytes, size_t index);
Wides UnpackWide(lutra_datatype type, const Bytes& bytes);

// Every combination that has int64 on either side, with LUTRA_FLAG_TRUNCATE where it counts.
std::vector<Unary> Int64Unaries();
std::vector<lutra_binary_operator> Int64Binaries();

int64_t ExpectedWide(const Unary& unary, int64_t x);
int64_t ExpectedWide(lutra_binary_operator type, int64_t a, int64_t b);

// Small numbers, and the neighbours of the powers of two that matter, in both signs.
Wides WideEdges();
// Of every length, and small ones. For another datatype than int64, its usual mix.
Wides RandomWides(lutra_datatype type, size_t count, uint64_t seed);

// How a row spreads over the 64 bits.
enum class Spread {
  kAnyBits,
  // Within 2^32 of each other, and one more than that.
  kNarrow,
  kJustWide,
  kEveryLength,
  // Runs of about 5, 60 and 1000 that differ only in their low bits.
  kSmallGroups,
  kMiddleGroups,
  kLargeGroups,
  // Small numbers, and both ends of the range.
  kSentinels,
  kFew,
  kEqual,
  kRising,
  kFalling,
};

inline constexpr Spread kSpreads[] = {
    Spread::kAnyBits,     Spread::kNarrow,       Spread::kJustWide,    Spread::kEveryLength,
    Spread::kSmallGroups, Spread::kMiddleGroups, Spread::kLargeGroups, Spread::kSentinels,
    Spread::kFew,         Spread::kEqual,        Spread::kRising,      Spread::kFalling};

Wides MakeWideRow(Spread spread, size_t count, uint64_t seed);

// What ordering_reference.h gives, on packed elements of any datatype that can be ordered.
Ordered ExpectedOrder(const Ordering& ordering, const Bytes& input);
Bytes ExpectedIndices(const Searchsorted& search, const Bytes& sequence, const Bytes& values);

}  // namespace lutra::test
