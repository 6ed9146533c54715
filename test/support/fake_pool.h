// Pools that claim many threads and run every task on the caller's, so that a test is repeatable.
#pragma once

#include <algorithm>

#include "lutra.h"

namespace lutra::test {

// Up to 64 threads. It runs the tasks in reverse order.
inline pthreadpool_t FakePool(size_t threads) {
  static lutra_host_threads hosts[65];
  hosts[threads] = {nullptr, threads,
                    [](void*, void (*task)(void*, size_t), void* argument, size_t tasks) {
                      while (tasks != 0) task(argument, --tasks);
                    }};
  pthreadpool_t pool = nullptr;
  lutra_wrap_host_threads(&hosts[threads], &pool);
  return pool;
}

// Four threads. It counts the tasks that it is given at once.
class CountingPool {
 public:
  CountingPool() { lutra_wrap_host_threads(&host_, &pool_); }
  [[nodiscard]] pthreadpool_t Get() const { return pool_; }
  [[nodiscard]] size_t MostTasks() const { return most_tasks_; }

 private:
  mutable size_t most_tasks_ = 0;
  lutra_host_threads host_ = {
      &most_tasks_, 4,
      [](void* context, void (*task)(void*, size_t), void* argument, size_t tasks) {
        size_t& most = *static_cast<size_t*>(context);
        most = std::max(most, tasks);
        for (size_t i = 0; i < tasks; i++) task(argument, i);
      }};
  pthreadpool_t pool_ = nullptr;
};

}  // namespace lutra::test
