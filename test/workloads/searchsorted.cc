#include "test/support/workloads.h"

namespace lutra::test::workloads {
namespace {

lutra_status RunSearchsorted(Mode mode, pthreadpool_t pool, uint8_t* y) {
  const float edges[] = {-1, -0x1p-140f, 0, 0x1p-140f, 2};
  const size_t n = std::size(edges);
  if (mode == Mode::kEager)
    return lutra_run_searchsorted_nd(kFp32, kFp32, lutra_side_left, 0, 1, &n, 2, kShape, edges,
                                     Input(), y, pool);
  return InTurn(
      {[&](auto* op) { return lutra_create_searchsorted_nd(kFp32, kFp32, lutra_side_left, 0, op); },
       [&](auto* op) { return lutra_reshape_searchsorted_nd(*op, 1, &n, 2, kShape, pool); },
       [&](auto* op) { return lutra_setup_searchsorted_nd(*op, edges, Input(), y); }},
      pool);
}

const Family kFamily("searchsorted", [] {
  return std::vector{Make("searchsorted", {1, 0}, RunSearchsorted)};
});

}  // namespace
}  // namespace lutra::test::workloads
