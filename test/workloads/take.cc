#include "test/support/workloads.h"

namespace lutra::test::workloads {
namespace {

lutra_status RunTake(Mode mode, pthreadpool_t pool, uint8_t* y) {
  const lutra_take_mode wrap = lutra_take_mode_wrap;
  if (mode == Mode::kEager)
    return lutra_run_take_nd(kFp32, kInt32, wrap, 0, 1, &kRows, 2, kShape, 0, 0, Input(), Input(),
                             y, pool);
  return InTurn(
      {[&](auto* op) { return lutra_create_take_nd(kFp32, kInt32, wrap, 0, op); },
       [&](auto* op) { return lutra_reshape_take_nd(*op, 1, &kRows, 2, kShape, 0, 0, pool); },
       [&](auto* op) { return lutra_setup_take_nd(*op, Input(), Input(), y); }},
      pool);
}

const Family kFamily("take", [] { return std::vector{Make("take", {1, 0}, RunTake)}; });

}  // namespace
}  // namespace lutra::test::workloads
