// What sort, argsort, topk, searchsorted and take must give, by the standard library.
#pragma once

#include <optional>

#include "test/support/inputs.h"

namespace lutra::test {

using Bytes = std::vector<uint8_t>;

inline constexpr lutra_datatype kInt64 = lutra_datatype_int64, kFp64 = lutra_datatype_fp64;
inline constexpr lutra_datatype kIndexTypes[] = {kInt32, kInt64, kFp32, kFp64};
inline constexpr lutra_order kAscending = lutra_order_ascending,
                             kDescending = lutra_order_descending;

// Also for quint8, which take's indices may be.
Bytes PackIndices(lutra_datatype type, const std::vector<int64_t>& indices);

enum class Kind { kSort, kArgsort, kTopk };

// The arguments of create and reshape.
struct Ordering {
  Kind kind;
  lutra_datatype datatype;
  Shape shape;
  int32_t axis = -1;
  lutra_order order = kAscending;
  lutra_datatype index_datatype = kInt32;
  size_t k = 0;
};

std::string NameOf(const Ordering& ordering);

// Each is empty if the operator does not give it.
struct Ordered {
  Bytes values, indices;
  bool operator==(const Ordered& other) const {
    return values == other.values && indices == other.indices;
  }
};

Ordered Expected(const Ordering& ordering, const std::vector<Bits>& input);

enum class Pattern {
  kMixed,
  kAnyBits,
  kRising,
  kFalling,
  kEqual,
  kFew,
  kOrganPipe,
  kNans,
  kCluster
};
inline constexpr Pattern kPatterns[] = {Pattern::kMixed,     Pattern::kAnyBits, Pattern::kRising,
                                        Pattern::kFalling,   Pattern::kEqual,   Pattern::kFew,
                                        Pattern::kOrganPipe, Pattern::kNans,    Pattern::kCluster};

// kMixed has ties, both zeros, infinities and NaNs of both signs. kCluster has neighbouring bit
// patterns, and a few that are far from them.
std::vector<Bits> MakeRow(Pattern pattern, lutra_datatype type, size_t count, uint64_t seed);

// `sequence` is `rows` sorted rows, and `values` as many rows.
std::vector<int64_t> ExpectedPlaces(lutra_datatype type, lutra_side side, size_t rows,
                                    const std::vector<Bits>& sequence,
                                    const std::vector<Bits>& values);

// The arguments of create and reshape.
struct Take {
  lutra_datatype datatype, index_datatype;
  lutra_take_mode mode;
  Shape data_shape, indices_shape;
  int32_t axis = 0;
  size_t batch_dims = 0;
};

Shape OutputShape(const Take& take);
// Nothing if a checked index is out of range.
std::optional<Bytes> Expected(const Take& take, const Bytes& data,
                              const std::vector<int64_t>& indices);

}  // namespace lutra::test
