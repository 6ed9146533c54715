// The workers of a pool that has more threads than there are cores must sleep between jobs. This
// program stands in for pthreadpool, to see the flags that ask for that.
#include <stdio.h>

#include "src/platform/pool.h"

struct pthreadpool {
  size_t threads;
};

static uint32_t last_flags;

size_t pthreadpool_get_threads_count(pthreadpool_t pool) { return pool->threads; }

void pthreadpool_parallelize_1d(pthreadpool_t pool, void (*task)(void*, size_t), void* argument,
                                size_t tasks, uint32_t flags) {
  (void)pool, (void)task, (void)argument, (void)tasks;
  last_flags = flags;
}

static bool passes(size_t threads, uint32_t expected) {
  lutra_pool_run(&(struct pthreadpool){threads}, NULL, NULL, 2);
  if (last_flags != expected) printf("%zu threads: the flags are %u\n", threads, last_flags);
  return last_flags == expected;
}

int main(void) {
  // The original pthreadpool reads the first, and google/pthreadpool the second.
  enum { yield_workers = 0x2, dont_spin_workers = 0x4 };
  return !(passes(1 << 20, yield_workers | dont_spin_workers) && passes(1, 0));
}
