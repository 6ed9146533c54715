#include "test/support/workloads.h"

namespace lutra::test::workloads {
namespace {

lutra_status RunUnary(Mode mode, pthreadpool_t pool, uint8_t* y) {
  return Run(TypicalUnary(lutra_unary_exp, kFp32, kFp32), mode, {kRows, 90, kColumns, 95}, pool,
             Input(), y);
}

lutra_status RunLut(Mode mode, pthreadpool_t pool, uint8_t* y) {
  const size_t n = 8 * kElements;
  if (mode == Mode::kEager) return lutra_run_lut_nc(Input(), 0, 1, n, n, n, pool, Input(), y);
  return InTurn(
      {[&](auto* op) { return lutra_create_lut_nc(Input(), 0, op); },
       [&](auto* op) { return lutra_reshape_unary_elementwise_nc(*op, 1, n, n, n, pool); },
       [&](auto* op) { return lutra_setup_unary_elementwise_nc(*op, Input(), y); }},
      pool);
}

const Family kFamily("unary", [] {
  return std::vector{Make("unary", {1, 0}, RunUnary), Make("lut", {1, 0}, RunLut)};
});

}  // namespace
}  // namespace lutra::test::workloads
