#include <executorch/runtime/kernel/thread_parallel_interface.h>
#include <executorch/runtime/platform/runtime.h>

#include "test/hosts/host.h"

// The wheel exports these, and leaves their header out.
namespace executorch::extension::threadpool {
struct ThreadPool {
  bool _unsafe_reset_threadpool(uint32_t threads);
};
ThreadPool* get_threadpool();
pthreadpool* get_pthreadpool();
}  // namespace executorch::extension::threadpool

namespace extension = executorch::extension;

size_t host_start() {
  executorch::runtime::runtime_init();
  extension::threadpool::get_threadpool()->_unsafe_reset_threadpool(2);
  return extension::get_thread_count();
}

void host_parallel_for(void*, void (*task)(void*, size_t), void* argument, size_t tasks) {
  extension::parallel_for(0, static_cast<int64_t>(tasks), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; i++) task(argument, i);
  });
}

pthreadpool* host_pool() { return extension::threadpool::get_pthreadpool(); }
