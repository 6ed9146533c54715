// For sched_getaffinity.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#endif

#include <pthreadpool.h>
#include <stdatomic.h>

#include "src/platform/pool.h"
#include "src/platform/pool_ledger.h"
#include "src/platform/thread_sanitizer.h"

#if defined(_WIN32)

#include <windows.h>

static size_t count_cores(void) {
  const size_t active = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  return active > 0 ? active : SIZE_MAX;
}

static int64_t nanoseconds(void) {
  LARGE_INTEGER ticks, frequency;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&frequency);
  const int64_t second = 1000000000, rate = frequency.QuadPart;
  return ticks.QuadPart / rate * second + ticks.QuadPart % rate * second / rate;
}

static uintptr_t this_thread(void) { return GetCurrentThreadId(); }

#else

#include <pthread.h>
#include <sched.h>
#include <time.h>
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

static int64_t nanoseconds(void) {
  struct timespec now = {0};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static uintptr_t this_thread(void) { return (uintptr_t)pthread_self(); }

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

// One for all pools, since it is the machine that is busy.
static struct lutra_pool_ledger ledger;

size_t lutra_pool_run_if_resting(void (*task)(void*, size_t), void* argument, size_t count) {
  const int64_t start = nanoseconds();
  if (!is_resting(&ledger, start)) return 0;
  size_t done = 0;
  do {
    task(argument, done++);
  } while (done < count && !is_long_job(nanoseconds() - start, done, count));
  return done;
}

struct timed_job {
  void (*task)(void*, size_t);
  void* argument;
  uintptr_t caller;
  // Of the tasks that the caller has run. No other thread touches these.
  int64_t time, tasks;
  // Only its address counts.
  char fork;
};

static void run_timed_task(void* context, size_t number) {
  struct timed_job* job = context;
  note_acquire(&job->fork);
  if (this_thread() != job->caller) {
    job->task(job->argument, number);
    return;
  }
  const int64_t start = nanoseconds();
  job->task(job->argument, number);
  job->time += nanoseconds() - start;
  job->tasks++;
}

static void do_nothing(void* context, size_t number) { (void)context, (void)number; }

void lutra_pool_run(pthreadpool_t pool, void (*task)(void*, size_t), void* argument, size_t count) {
  // Workers that spin while they wait would keep those that share their cores from working.
  // google/pthreadpool ignores YIELD_WORKERS and reads its own DONT_SPIN_WORKERS, which the
  // original ignores. Either copy may be the one that is linked, whichever header this was compiled
  // with.
  enum {
    dont_spin_workers = 0x4,
    sleep_flags = PTHREADPOOL_FLAG_YIELD_WORKERS | dont_spin_workers
  };
  const uint32_t flags = lutra_pool_is_crowded(pool) ? sleep_flags : 0;
  if (lutra_pool_threads(pool) == 1) {
    // With no pool, pthreadpool runs the tasks on the caller.
    pthreadpool_parallelize_1d(NULL, task, argument, count, flags);
    return;
  }
  struct timed_job job = {task, argument, this_thread(), 0, 0, 0};
  const int64_t start = nanoseconds();
  note_release(&job.fork);
  pthreadpool_parallelize_1d(pool, run_timed_task, &job, count, flags);
  const int64_t end = nanoseconds();
  // Each of the others' tasks is taken to be as long as the caller's were.
  const int64_t alone = job.tasks == 0 ? 0 : job.time * (int64_t)count / job.tasks;
  // The workers would spin through much of a rest, perhaps on the caller's core.
  if (record_job(&ledger, alone - (end - start), end) && flags == 0)
    pthreadpool_parallelize_1d(pool, do_nothing, NULL, 2, sleep_flags);
}
