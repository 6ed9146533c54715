// Sort, argsort, topk, searchsorted and take: their calls, and what they must give.
#pragma once

#include <optional>

#include "test/support/calls.h"
#include "test/support/inputs.h"

namespace lutra::test {

inline constexpr lutra_datatype kIndexTypes[] = {kInt32, kInt64, kFp32, kFp64};
inline constexpr lutra_order kAscending = lutra_order_ascending,
                             kDescending = lutra_order_descending;

// Also for quint8, which take's indices may be.
Bytes PackIndices(lutra_datatype type, const std::vector<int64_t>& indices);

enum class Kind { kSort, kArgsort, kTopk };
inline constexpr Kind kKinds[] = {Kind::kSort, Kind::kArgsort, Kind::kTopk};

// The addresses are those of the input, the values and the indices, whatever the kind.
struct Ordering {
  Kind kind;
  lutra_datatype datatype;
  Shape shape;
  int32_t axis = -1;
  lutra_order order = kAscending;
  lutra_datatype index_datatype = kInt32;
  size_t k = 0;
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const {
    if (kind == Kind::kSort) return lutra_create_sort_nd(datatype, order, flags, op);
    const auto create = kind == Kind::kArgsort ? lutra_create_argsort_nd : lutra_create_topk_nd;
    return create(datatype, index_datatype, order, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const {
    if (kind == Kind::kTopk)
      return lutra_reshape_topk_nd(op, shape.size(), shape.data(), axis, k, workspace_size, pool);
    const auto reshape = kind == Kind::kSort ? lutra_reshape_sort_nd : lutra_reshape_argsort_nd;
    return reshape(op, shape.size(), shape.data(), axis, workspace_size, pool);
  }
  lutra_status Setup(lutra_operator_t op, void* workspace, const Addresses& at) const {
    if (kind == Kind::kSort) return lutra_setup_sort_nd(op, workspace, at[0], at[1]);
    if (kind == Kind::kArgsort) return lutra_setup_argsort_nd(op, workspace, at[0], at[2]);
    return lutra_setup_topk_nd(op, workspace, at[0], at[1], at[2]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    if (kind == Kind::kSort)
      return lutra_run_sort_nd(datatype, order, flags, shape.size(), shape.data(), axis, at[0],
                               at[1], pool);
    if (kind == Kind::kArgsort)
      return lutra_run_argsort_nd(datatype, index_datatype, order, flags, shape.size(),
                                  shape.data(), axis, at[0], at[2], pool);
    return lutra_run_topk_nd(datatype, index_datatype, order, flags, shape.size(), shape.data(),
                             axis, k, at[0], at[1], at[2], pool);
  }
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

struct Searchsorted {
  lutra_datatype datatype, index_datatype;
  lutra_side side;
  Shape sequence, values;
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_searchsorted_nd(datatype, index_datatype, side, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
    return lutra_reshape_searchsorted_nd(op, sequence.size(), sequence.data(), values.size(),
                                         values.data(), pool);
  }
  static lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) {
    return lutra_setup_searchsorted_nd(op, at[0], at[1], at[2]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_searchsorted_nd(datatype, index_datatype, side, flags, sequence.size(),
                                     sequence.data(), values.size(), values.data(), at[0], at[1],
                                     at[2], pool);
  }
};

Bytes Expected(const Searchsorted& search, const std::vector<Bits>& sequence,
               const std::vector<Bits>& values);

struct Take {
  lutra_datatype datatype, index_datatype;
  lutra_take_mode mode;
  Shape data_shape, indices_shape;
  int32_t axis = 0;
  size_t batch_dims = 0;
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_take_nd(datatype, index_datatype, mode, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
    return lutra_reshape_take_nd(op, data_shape.size(), data_shape.data(), indices_shape.size(),
                                 indices_shape.data(), axis, batch_dims, pool);
  }
  static lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) {
    return lutra_setup_take_nd(op, at[0], at[1], at[2]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_take_nd(datatype, index_datatype, mode, flags, data_shape.size(),
                             data_shape.data(), indices_shape.size(), indices_shape.data(), axis,
                             batch_dims, at[0], at[1], at[2], pool);
  }
};

Shape OutputShape(const Take& take);
// Nothing if a checked index is out of range.
std::optional<Bytes> Expected(const Take& take, const Bytes& data,
                              const std::vector<int64_t>& indices);

}  // namespace lutra::test
