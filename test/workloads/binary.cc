#include "test/support/workloads.h"

namespace lutra::test::workloads {
namespace {

lutra_status RunBinary(Mode mode, pthreadpool_t pool, uint8_t* y) {
  return Run({lutra_binary_divide, kFp32}, mode, {kRows, kColumns}, {kColumns}, pool, Input(),
             Input(), y);
}

const Family kFamily("binary", [] { return std::vector{Make("binary", {1, 0}, RunBinary)}; });

}  // namespace
}  // namespace lutra::test::workloads
