#include "test/support/blocks_reference.h"
#include "test/support/workloads.h"

namespace lutra::test::workloads {
namespace {

template <typename Job, typename... Tensors>
lutra_status RunJob(const Job& job, Mode mode, pthreadpool_t pool, Tensors... tensors) {
  if (mode == Mode::kEager) return job.RunEagerly(tensors..., pool);
  return InTurn({[&](auto* op) { return job.Create(op); },
                 [&](auto* op) { return job.Reshape(*op, nullptr, pool); },
                 [&](auto* op) { return job.Setup(*op, nullptr, tensors...); }},
                pool);
}

Workload Converting(const Unary& unary) {
  return Make(NameOf(unary), {1, 0}, [=](Mode mode, pthreadpool_t pool, uint8_t* y) {
    return Run(unary, mode, {2 * kRows, kColumns, kColumns, kColumns}, pool, Input(), y);
  });
}

std::vector<Workload> LowBits() {
  static const std::vector<uint16_t> scales(kElements, 0x2E66);
  const Blockwise blockwise = {kFp16, kQint4, kFp16, 32, {2 * kRows, kColumns}};
  const Blocks to_blocks = {true, lutra_block_format_q4_0, kBf16, kRows, 256};
  const Blocks from_blocks = {false, lutra_block_format_mxfp4, kBf16, kRows, 256};
  const QuantizeRows rows = {kFp32, kQint8, lutra_scheme_asymmetric, 0, kRows, 2 * kColumns};
  return {
      Converting({lutra_unary_convert, kFp16, kE2m1, {}, {}, {0, 0.3f, 0, 0}}),
      Converting({lutra_unary_gelu, kQint16, kQint16, {}, kCodes, kCodes}),
      Make("blockwise", {1, 0},
           [=](Mode mode, pthreadpool_t pool, uint8_t* y) {
             return RunJob(blockwise, mode, pool, Input(), scales.data(), Input(), y);
           }),
      Make("quantize_blocks", {1, 0},
           [=](Mode mode, pthreadpool_t pool, uint8_t* y) {
             return RunJob(to_blocks, mode, pool, Input(), y);
           }),
      Make("dequantize_blocks", {1, 0},
           [=](Mode mode, pthreadpool_t pool, uint8_t* y) {
             return RunJob(from_blocks, mode, pool, Input(), y);
           }),
      Make("quantize_rows", {1, 0},
           [=](Mode mode, pthreadpool_t pool, uint8_t* y) {
             return RunJob(rows, mode, pool, Input(), y + 12 * kRows, y, y + 8 * kRows);
           }),
  };
}

const Family kFamily("low_bits", LowBits);

}  // namespace
}  // namespace lutra::test::workloads
