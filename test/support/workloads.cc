#include "test/support/workloads.h"

#include "test/support/fused_reference.h"
#include "test/support/ordering_calls.h"

namespace lutra::test {
namespace {

constexpr size_t kRows = 400, kColumns = 100, kElements = kRows * kColumns;
constexpr size_t kShape[] = {kRows, kColumns};
constexpr lutra_quantization_params kCodes = {3, 0.07f, 0, 0};

// Subnormals and ties among them, so that the floating-point environment would show.
const Bits* Input() {
  static const std::vector<Bits> input =
      Expand(Random(1).Elements(kFp32, kElements / 2), {kElements / 2}, {16, kElements / 2});
  return input.data();
}

using Call = std::function<lutra_status(lutra_operator_t*)>;

lutra_status InTurn(std::initializer_list<Call> calls, pthreadpool_t pool) {
  lutra_operator_t op = nullptr;
  lutra_status status = lutra_status_success;
  for (const Call& call : calls) status = status ? status : call(&op);
  if (!status) status = lutra_run_operator(op, pool);
  lutra_delete_operator(op);
  return status;
}

lutra_status RunPerChannel(Mode mode, pthreadpool_t pool, uint8_t* y) {
  const std::vector<lutra_quantization_params> channels(kColumns, kCodes);
  if (mode == Mode::kEager)
    return lutra_run_convert_per_channel_nd(kFp32, kQint8, kColumns, channels.data(), 0, 2, kShape,
                                            1, Input(), y, pool);
  return InTurn(
      {[&](auto* op) {
         return lutra_create_convert_per_channel_nd(kFp32, kQint8, kColumns, channels.data(), 0,
                                                    op);
       },
       [&](auto* op) { return lutra_reshape_convert_per_channel_nd(*op, 2, kShape, 1, pool); },
       [&](auto* op) { return lutra_setup_convert_per_channel_nd(*op, Input(), y); }},
      pool);
}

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

lutra_status RunOrdering(const Ordering& ordering, Mode mode, pthreadpool_t pool, uint8_t* y) {
  uint8_t* indices = y + 4 * kElements;
  if (mode == Mode::kEager) return RunEagerly(ordering, Input(), y, indices, pool);
  size_t size = 0;
  Bytes workspace;
  return InTurn({[&](auto* op) { return Create(ordering, 0, op); },
                 [&](auto* op) { return Reshape(ordering, *op, &size, pool); },
                 [&](auto* op) {
                   workspace.resize(size);
                   return Setup(ordering, *op, workspace.data(), Input(), y, indices);
                 }},
                pool);
}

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

lutra_status RunLut(Mode mode, pthreadpool_t pool, uint8_t* y) {
  const size_t n = 8 * kElements;
  if (mode == Mode::kEager) return lutra_run_lut_nc(Input(), 0, 1, n, n, n, pool, Input(), y);
  return InTurn(
      {[&](auto* op) { return lutra_create_lut_nc(Input(), 0, op); },
       [&](auto* op) { return lutra_reshape_unary_elementwise_nc(*op, 1, n, n, n, pool); },
       [&](auto* op) { return lutra_setup_unary_elementwise_nc(*op, Input(), y); }},
      pool);
}

}  // namespace

std::vector<Workload> Workloads() {
  std::vector<Workload> workloads;
  const auto add = [&](const std::string& name, auto run) {
    workloads.push_back({name, [=](Mode mode, pthreadpool_t pool, Bytes* output) {
                           output->assign(8 * kElements, 0);
                           return run(mode, pool, output->data());
                         }});
  };
  add("unary", [](Mode mode, pthreadpool_t pool, uint8_t* y) {
    return Run(TypicalUnary(lutra_unary_exp, kFp32, kFp32), mode, {kRows, 90, kColumns, 95}, pool,
               Input(), y);
  });
  add("binary", [](Mode mode, pthreadpool_t pool, uint8_t* y) {
    return Run({lutra_binary_divide, kFp32}, mode, {kRows, kColumns}, {kColumns}, pool, Input(),
               Input(), y);
  });
  add("choose_quantization", [](Mode mode, pthreadpool_t pool, uint8_t* y) {
    return lutra_run_choose_quantization_nc(
        kBf16, kQint8, lutra_scheme_asymmetric, 0, 0,
        mode == Mode::kEager ? lutra_granularity_per_row : lutra_granularity_per_tensor, 0,
        8 * kRows, kColumns, kColumns, pool, Input(),
        reinterpret_cast<lutra_quantization_params*>(y));
  });
  add("lut", RunLut);
  add("per-channel", RunPerChannel);
  add("fused", RunFused);
  add("searchsorted", RunSearchsorted);
  add("take", RunTake);
  for (const Ordering& ordering :
       {Ordering{Kind::kSort, kFp32, {kRows, kColumns}, 0},
        Ordering{Kind::kSort, kQint8, {8 * kElements}},
        Ordering{Kind::kArgsort, kFp32, {kElements}},
        Ordering{Kind::kTopk, kFp32, {8 * kElements}, 0, kDescending, kInt32, 9}}) {
    add(NameOf(ordering), [=](Mode mode, pthreadpool_t pool, uint8_t* y) {
      return RunOrdering(ordering, mode, pool, y);
    });
  }
  return workloads;
}

}  // namespace lutra::test
