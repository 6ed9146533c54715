// Any number of threads, with none of their cost or their chance.
#pragma once

#include "lutra.h"

namespace lutra::test {

// A host with up to 64 threads, which in fact runs the tasks on the caller's, the last one first.
inline pthreadpool_t PretendPool(size_t threads) {
  static lutra_host_threads hosts[65];
  hosts[threads] = {nullptr, threads,
                    [](void*, void (*task)(void*, size_t), void* argument, size_t tasks) {
                      while (tasks != 0) task(argument, --tasks);
                    }};
  pthreadpool_t pool = nullptr;
  lutra_wrap_host_threads(&hosts[threads], &pool);
  return pool;
}

}  // namespace lutra::test
