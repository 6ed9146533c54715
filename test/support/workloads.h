// One job of each family, large enough to be shared between threads.
#pragma once

#include <functional>

#include "test/support/ordering_reference.h"
#include "test/support/runners.h"

namespace lutra::test {

struct Workload {
  std::string name;
  // Through create, reshape, setup, run and delete, or eagerly. It calls the allocator only there.
  std::function<lutra_status(Mode, pthreadpool_t, Bytes* output)> run;
};

std::vector<Workload> Workloads();

}  // namespace lutra::test
