// The calls of sort, argsort and topk, behind one description.
#pragma once

#include "test/support/ordering_reference.h"

namespace lutra::test {

inline lutra_status Create(const Ordering& o, uint32_t flags, lutra_operator_t* op) {
  if (o.kind == Kind::kSort) return lutra_create_sort_nd(o.datatype, o.order, flags, op);
  const auto create = o.kind == Kind::kArgsort ? lutra_create_argsort_nd : lutra_create_topk_nd;
  return create(o.datatype, o.index_datatype, o.order, flags, op);
}

inline lutra_status Reshape(const Ordering& o, lutra_operator_t op, size_t* size,
                            pthreadpool_t pool) {
  if (o.kind == Kind::kTopk)
    return lutra_reshape_topk_nd(op, o.shape.size(), o.shape.data(), o.axis, o.k, size, pool);
  const auto reshape = o.kind == Kind::kSort ? lutra_reshape_sort_nd : lutra_reshape_argsort_nd;
  return reshape(op, o.shape.size(), o.shape.data(), o.axis, size, pool);
}

inline lutra_status Setup(const Ordering& o, lutra_operator_t op, void* workspace,
                          const void* input, void* values, void* indices) {
  if (o.kind == Kind::kSort) return lutra_setup_sort_nd(op, workspace, input, values);
  if (o.kind == Kind::kArgsort) return lutra_setup_argsort_nd(op, workspace, input, indices);
  return lutra_setup_topk_nd(op, workspace, input, values, indices);
}

inline lutra_status RunEagerly(const Ordering& o, const void* input, void* values, void* indices,
                               pthreadpool_t pool, uint32_t flags = 0) {
  const size_t rank = o.shape.size();
  if (o.kind == Kind::kSort)
    return lutra_run_sort_nd(o.datatype, o.order, flags, rank, o.shape.data(), o.axis, input,
                             values, pool);
  if (o.kind == Kind::kArgsort) {
    return lutra_run_argsort_nd(o.datatype, o.index_datatype, o.order, flags, rank, o.shape.data(),
                                o.axis, input, indices, pool);
  }
  return lutra_run_topk_nd(o.datatype, o.index_datatype, o.order, flags, rank, o.shape.data(),
                           o.axis, o.k, input, values, indices, pool);
}

}  // namespace lutra::test
