#include "test/support/fused_reference.h"
#include "test/support/workloads.h"

namespace lutra::test::workloads {
namespace {

// The steps take an allocation in either mode.
lutra_status RunFused(Mode mode, pthreadpool_t pool, void* y) {
  Graph g;
  const uint32_t x = g.Input(kFp32), codes = g.Input(kQint8, kCodes);
  const uint32_t bent =
      g.Convert(g.Apply(lutra_unary_tanh, g.Convert(codes, kFp32)), kQint8, kCodes);
  g.outputs = {g.Apply(lutra_binary_add, g.Convert(g.Apply(lutra_unary_silu, x), kQint8, kCodes),
                       bent, kCodes)};
  const lutra_layout layouts[] = {{2, kShape, nullptr}, {1, &kColumns, nullptr}};
  const void* inputs[] = {Input(), Input()};
  if (mode == Mode::kEager) {
    return lutra_run_fused_elementwise_nd(2, g.inputs.data(), g.steps.size(), g.steps.data(), 1,
                                          g.outputs.data(), 0, layouts, nullptr, inputs, &y, pool);
  }
  return InTurn(
      {[&](auto* op) { return g.Create(op); },
       [&](auto* op) { return lutra_reshape_fused_elementwise_nd(*op, layouts, nullptr, pool); },
       [&](auto* op) { return lutra_setup_fused_elementwise_nd(*op, inputs, &y); }},
      pool);
}

const Family kFamily("fused", [] { return std::vector{Make("fused", {2, 1}, RunFused)}; });

}  // namespace
}  // namespace lutra::test::workloads
