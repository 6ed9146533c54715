#include "test/support/workloads.h"

namespace lutra::test::workloads {
namespace {

// The channels take an allocation in either mode.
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

const Family kFamily("per_channel", [] {
  return std::vector{Make("per-channel", {2, 1}, RunPerChannel)};
});

}  // namespace
}  // namespace lutra::test::workloads
