#include "threads.h"

#include <executorch/runtime/kernel/thread_parallel_interface.h>
#ifdef ET_USE_THREADPOOL
#include <executorch/extension/threadpool/threadpool_guard.h>
#endif

namespace lutra_executorch {
namespace {

// Inside ExecuTorch's parallel_for its pool is locked, so that even counting its threads would
// hang.
size_t usable_threads() {
#ifdef ET_USE_THREADPOOL
  if (executorch::extension::threadpool::NoThreadPoolGuard::is_enabled()) return 1;
#endif
  return executorch::extension::get_thread_count();
}

void parallel_for(void*, void (*task)(void*, size_t), void* argument, size_t tasks) {
  parallelize(tasks, 1, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++) task(argument, i);
  });
}

}  // namespace

Threads::Threads() : host_{nullptr, usable_threads(), parallel_for} {}

pthreadpool_t Threads::pool() const {
  pthreadpool_t pool = nullptr;
  if (host_.count > 1) lutra_wrap_host_threads(&host_, &pool);
  return pool;
}

void parallelize(size_t items, size_t grain,
                 executorch::runtime::FunctionRef<void(size_t, size_t)> work) {
  if (items < 2 * grain || usable_threads() == 1) return work(0, items);
  executorch::extension::parallel_for(0, static_cast<int64_t>(items), static_cast<int64_t>(grain),
                                      [&](int64_t begin, int64_t end) { work(begin, end); });
}

}  // namespace lutra_executorch
