#include "test/support/workloads.h"

namespace lutra::test::workloads {
namespace {

// It has only an eager call, so the two modes stand for the two granularities.
lutra_status RunChoice(Mode mode, pthreadpool_t pool, uint8_t* y) {
  return lutra_run_choose_quantization_nc(
      kBf16, kQint8, lutra_scheme_asymmetric, 0, 0,
      mode == Mode::kEager ? lutra_granularity_per_row : lutra_granularity_per_tensor, 0, 8 * kRows,
      kColumns, kColumns, pool, Input(), reinterpret_cast<lutra_quantization_params*>(y));
}

const Family kFamily("choose_quantization", [] {
  return std::vector{Make("choose_quantization", {0, 0}, RunChoice)};
});

}  // namespace
}  // namespace lutra::test::workloads
