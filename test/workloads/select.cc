#include "test/support/workloads.h"

namespace lutra::test::workloads {
namespace {

lutra_status RunSelect(Mode mode, pthreadpool_t pool, uint8_t* y) {
  const lutra_layout layouts[] = {
      {1, &kColumns, nullptr}, {2, kShape, nullptr}, {0, nullptr, nullptr}};
  if (mode == Mode::kEager)
    return lutra_run_select_nd(kFp32, 0, layouts, Input(), Input(), Input(), y, pool);
  return InTurn(
      {[&](auto* op) { return lutra_create_select_nd(kFp32, 0, op); },
       [&](auto* op) { return lutra_reshape_select_nd(*op, layouts, pool); },
       [&](auto* op) { return lutra_setup_select_nd(*op, Input(), Input(), Input(), y); }},
      pool);
}

const Family kFamily("select", [] { return std::vector{Make("select", {1, 0}, RunSelect)}; });

}  // namespace
}  // namespace lutra::test::workloads
