// Jobs of every family, each large enough to be shared between threads. A family's are in a file of
// test/workloads, which a suite that calls Workloads() must link.
#pragma once

#include <functional>

#include "test/support/ordering_reference.h"
#include "test/support/registry.h"
#include "test/support/runners.h"

namespace lutra::test {

// How often a job calls the allocator.
struct Allocations {
  size_t lifecycle, eager;

  [[nodiscard]] size_t In(Mode mode) const { return mode == Mode::kEager ? eager : lifecycle; }
};

struct Workload {
  std::string name;
  Allocations allocations;
  // Through create, reshape, setup, run and delete, or eagerly. It calls the allocator only there.
  std::function<lutra_status(Mode, pthreadpool_t, Bytes* output)> run;
};

// In the order of their families' names.
std::vector<Workload> Workloads();

// What a family's file is written with.
namespace workloads {

using Family = Registered<std::vector<Workload> (*)()>;

inline constexpr size_t kRows = 400, kColumns = 100, kElements = kRows * kColumns;
inline constexpr size_t kShape[] = {kRows, kColumns};
inline constexpr lutra_quantization_params kCodes = {3, 0.07f, 0, 0};

// 8 * kElements of fp32. Subnormals and ties are among them, so that the floating-point environment
// would show; so are infinities and NaNs.
const void* Input();

// The job is given `output_size` bytes of zeros.
Workload Make(const std::string& name, Allocations allocations,
              const std::function<lutra_status(Mode, pthreadpool_t, uint8_t* output)>& job,
              size_t output_size = 8 * kElements);

// Makes the calls, which create, reshape and set up an operator, until one fails. Then it runs the
// operator and deletes it.
lutra_status InTurn(std::initializer_list<std::function<lutra_status(lutra_operator_t*)>> calls,
                    pthreadpool_t pool);

}  // namespace workloads
}  // namespace lutra::test
