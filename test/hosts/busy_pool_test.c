// On a busy machine, short jobs must stop going to the pool. This program stands in for pthreadpool
// and for the clock, so that a worker is as late as the test says and no real time counts.

// For clock_gettime.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#endif

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "src/engine/parallel.h"

enum { microsecond = 1000, millisecond = 1000000, items = 16 };

struct pthreadpool {
  int64_t lateness;
  size_t jobs;
};

static int64_t now = 1;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec* time) {
  *time = (struct timespec){(time_t)(now / 1000000000), (long)(now % 1000000000)};
  return (void)clock, 0;
}

size_t pthreadpool_get_threads_count(pthreadpool_t pool) { return (void)pool, 2; }

// The tasks run on the caller, and a pool that is not late takes back half of their time.
void pthreadpool_parallelize_1d(pthreadpool_t pool, void (*task)(void*, size_t), void* argument,
                                size_t tasks, uint32_t flags) {
  (void)flags;
  const int64_t start = now;
  for (size_t i = 0; i < tasks; i++) task(argument, i);
  now += pool->lateness != 0 ? pool->lateness : (start - now) / 2;
  pool->jobs++;
}

static void require(bool holds, const char* what) {
  if (holds) return;
  (void)fprintf(stderr, "%s\n", what);
  exit(1);
}

static unsigned visits[items];

static void visit(const void* time, size_t item) {
  now += *(const int64_t*)time / items;
  visits[item]++;
}

static void visit_rows(const void* time, const struct lutra_task* task) {
  for (size_t item = task->rows.begin; item < task->rows.end; item++) visit(time, item);
}

// Runs jobs that would each take one thread that long, and gives how many went to the pool.
static size_t run(struct pthreadpool* pool, unsigned jobs, int64_t time) {
  const struct lutra_partition partition = partition_1d(2, 4, items, 1);
  pool->jobs = 0;
  for (unsigned job = 0; job < jobs; job++) {
    if (job % 2 == 0) lutra_run_partition(pool, &partition, visit_rows, &time);
    if (job % 2 == 1) lutra_run_tasks(pool, visit, &time, items);
    for (size_t item = 0; item < items; item++)
      require(visits[item]-- == 1, "a task did not run exactly once");
  }
  return pool->jobs;
}

int main(void) {
  const int64_t short_job = INT64_C(64) * microsecond, long_job = INT64_C(64) * millisecond;
  struct pthreadpool idle = {0}, waking = {.lateness = INT64_C(100) * microsecond},
                     busy = {.lateness = INT64_C(4) * millisecond};
  require(run(&waking, 1, short_job) + run(&idle, 1000, short_job) == 1001,
          "waking the workers made the pool rest");
  require(run(&busy, 1, short_job) + run(&idle, 1000, short_job) == 1001,
          "one delay made a pool rest that had saved more");

  const int64_t start = now;
  const size_t tries = run(&busy, 20000, short_job);
  require(now - start < 20000 * short_job * 11 / 10, "a busy pool cost over a tenth of the time");
  require(tries > 5, "a busy pool is not tried again");

  while (run(&busy, 1, short_job) == 0) continue;
  require(run(&idle, 2, short_job) == 0, "the pool does not rest");
  require(run(&idle, 2, long_job) == 2, "a long job stayed on the caller");
  run(&idle, 7000, short_job);
  require(run(&idle, 1000, short_job) == 1000, "the pool did not come back");
  return 0;
}
