// For sched_getaffinity.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#endif

#include <pthreadpool.h>
#include <stdatomic.h>

#include "src/platform/pool.h"

#if defined(_WIN32)

#include <windows.h>

static size_t count_cores(void) {
  const size_t active = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  return active > 0 ? active : SIZE_MAX;
}

#else

#include <sched.h>
#include <unistd.h>

// Those of the main thread. If only it is pinned, the process has more.
static size_t count_cores(void) {
#if defined(__linux__)
  cpu_set_t allowed;
  if (sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0)
    return (size_t)CPU_COUNT(&allowed);
#endif
  const long online = sysconf(_SC_NPROCESSORS_ONLN);
  return online > 0 ? (size_t)online : SIZE_MAX;
}

#endif

static size_t known_cores(void) {
  static atomic_size_t known;
  size_t cores = atomic_load_explicit(&known, memory_order_relaxed);
  if (cores == 0) {
    cores = count_cores();
    atomic_store_explicit(&known, cores, memory_order_relaxed);
  }
  return cores;
}

size_t lutra_pool_threads(pthreadpool_t pool) {
  // A pool that another version of pthreadpool made has another layout, and can read as 0.
  const size_t threads = pthreadpool_get_threads_count(pool);
  return threads == 0 ? 1 : threads;
}

bool lutra_pool_is_crowded(pthreadpool_t pool) { return lutra_pool_threads(pool) > known_cores(); }

void lutra_pool_run(pthreadpool_t pool, void (*task)(void*, size_t), void* argument, size_t count) {
  // Workers that spin while they wait would keep those that share their cores from working.
  // google/pthreadpool ignores YIELD_WORKERS and reads its own DONT_SPIN_WORKERS, which the
  // original ignores. Either copy may be the one that is linked, whichever header this was compiled
  // with.
  enum { dont_spin_workers = 0x4 };
  const uint32_t flags =
      lutra_pool_is_crowded(pool) ? PTHREADPOOL_FLAG_YIELD_WORKERS | dont_spin_workers : 0;
  // With no pool, pthreadpool runs the tasks on the caller.
  pthreadpool_parallelize_1d(lutra_pool_threads(pool) > 1 ? pool : NULL, task, argument, count,
                             flags);
}
