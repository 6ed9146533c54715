#include "src/platform/pool.h"

size_t lutra_pool_threads(pthreadpool_t pool) { return (void)pool, 1; }

bool lutra_pool_is_crowded(pthreadpool_t pool) { return (void)pool, false; }

size_t lutra_pool_run_if_resting(void (*task)(void*, size_t), void* argument, size_t count) {
  return (void)task, (void)argument, (void)count, 0;
}

void lutra_pool_run(pthreadpool_t pool, void (*task)(void*, size_t), void* argument, size_t count) {
  (void)pool;
  for (size_t i = 0; i < count; i++) task(argument, i);
}
