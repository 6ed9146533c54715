// A host whose cpuinfo and pthreadpool have the system's names, and other layouts.
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "test/hosts/host.h"

// Whichever fields a reader expects, it finds no instruction set.
bool cpuinfo_isa[256];

bool cpuinfo_initialize(void) { return true; }
uint32_t cpuinfo_get_max_cache_size(void) { return 1 << 20; }

struct pthreadpool {
  // Where the system's pthreadpool looks for its fields.
  char zeros[4096];
  size_t threads;
};

struct pthreadpool* host_pool(void) {
  static struct pthreadpool pool = {.threads = 2};
  return &pool;
}

size_t host_start(void) { return host_pool()->threads; }

struct half {
  void (*task)(void*, size_t);
  void* argument;
  size_t first, tasks;
};

static void* run_half(void* context) {
  const struct half* half = context;
  for (size_t i = half->first; i < half->tasks; i += 2) half->task(half->argument, i);
  return NULL;
}

void host_parallel_for(void* context, void (*task)(void*, size_t), void* argument, size_t tasks) {
  (void)context;
  struct half even = {task, argument, 0, tasks}, odd = {task, argument, 1, tasks};
  pthread_t helper;
  if (pthread_create(&helper, NULL, run_half, &odd) != 0) abort();
  run_half(&even);
  pthread_join(helper, NULL);
}

size_t pthreadpool_get_threads_count(struct pthreadpool* pool) { return pool->threads; }

void pthreadpool_parallelize_1d(struct pthreadpool* pool, void (*task)(void*, size_t),
                                void* argument, size_t tasks, uint32_t flags) {
  (void)flags;
  host_parallel_for(pool, task, argument, tasks);
}
