#include <ATen/Parallel.h>
#include <pthreadpool.h>

#include "test/hosts/host.h"

size_t host_start() {
  at::set_num_threads(2);
  return at::get_num_threads();
}

void host_parallel_for(void*, void (*task)(void*, size_t), void* argument, size_t tasks) {
  at::parallel_for(0, static_cast<int64_t>(tasks), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; i++) task(argument, i);
  });
}

// PyTorch exports its copy of pthreadpool, but not the pool that it made with it.
pthreadpool* host_pool() {
  static pthreadpool* const pool = pthreadpool_create(2);
  return pool;
}
