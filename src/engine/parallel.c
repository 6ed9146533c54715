#include "src/engine/parallel.h"

#include "microkernels/common.h"
#include "src/core/checks.h"
#include "src/platform/float_env.h"
#include "src/platform/pool.h"
#include "src/platform/thread_sanitizer.h"

// A host's threads pass for a pool as their address plus one, which no real pool has.
static const struct lutra_host_threads* host_threads_of(pthreadpool_t threadpool) {
  return ((uintptr_t)threadpool & 1) == 0 ? NULL : (const void*)((const char*)threadpool - 1);
}

enum lutra_status lutra_wrap_host_threads(const struct lutra_host_threads* threads,
                                          pthreadpool_t* threadpool_out) {
  LUTRA_RETURN_IF_ERROR(check_pointer("threads", threads));
  LUTRA_RETURN_IF_ERROR(check_pointer("threadpool_out", threadpool_out));
  if (threads->parallel_for == NULL)
    return LUTRA_FAIL(invalid_parameter, "threads->parallel_for is NULL");
  if (threads->count == 0)
    return LUTRA_FAIL(invalid_parameter, "threads->count is 0; it must be at least 1");
  *threadpool_out = (pthreadpool_t)((const char*)threads + 1);
  return lutra_status_success;
}

static size_t total_cost(size_t items, size_t item_cost) {
  size_t cost;
  return __builtin_mul_overflow(items, item_cost, &cost) ? SIZE_MAX : cost;
}

struct tasks {
  lutra_task_fn* function;
  const void* job;
  // Only their addresses count.
  char fork, join;
};

static void run_task(void* context, size_t task) {
  struct tasks* tasks = context;
  note_acquire(&tasks->fork);
  const struct lutra_float_env saved = enter_default_float_env();
  tasks->function(tasks->job, task);
  leave_default_float_env(saved);
  note_release(&tasks->join);
}

static size_t useful_pool_threads(pthreadpool_t pool, size_t cost) {
  // A pool waits for all its threads. Where they outnumber the cores, that can take a time slice.
  enum { time_slice_cost = 30000000 };
  return lutra_pool_is_crowded(pool) && cost < time_slice_cost ? 1 : lutra_pool_threads(pool);
}

size_t lutra_useful_threads(pthreadpool_t threadpool, size_t items, size_t item_cost) {
  if (threadpool == NULL) return 1;
  const struct lutra_host_threads* host = host_threads_of(threadpool);
  // More would be of no use, and would let sums overflow.
  if (host != NULL) return size_min(host->count, 4096);
  return useful_pool_threads(threadpool, total_cost(items, item_cost));
}

void lutra_run_tasks(pthreadpool_t threadpool, lutra_task_fn* function, const void* job,
                     size_t count) {
  struct tasks tasks = {function, job, 0, 0};
  const struct lutra_host_threads* host = host_threads_of(threadpool);
  note_release(&tasks.fork);
  if (threadpool == NULL || count <= 1) {
    for (size_t task = 0; task < count; task++) run_task(&tasks, task);
  } else if (host != NULL) {
    host->parallel_for(host->context, run_task, &tasks, count);
  } else {
    lutra_pool_run(threadpool, run_task, &tasks, count);
  }
  note_acquire(&tasks.join);
}

struct ranges {
  lutra_range_task_fn* function;
  const void* job;
  size_t items, task_items;
};

static void run_range(const void* context, size_t task) {
  const struct ranges* ranges = context;
  const size_t begin = task * ranges->task_items;
  ranges->function(ranges->job, begin, begin + size_min(ranges->task_items, ranges->items - begin));
}

static size_t count_tasks(pthreadpool_t threadpool, size_t items, size_t item_cost) {
  // More than one, so that a thread that is late or slow has its share taken over.
  enum { most_tasks_per_thread = 8 };
  const size_t affordable = total_cost(items, item_cost) / lutra_least_task_cost;
  const size_t threads = affordable < 2 ? 1 : lutra_useful_threads(threadpool, items, item_cost);
  if (threads == 1) return 1;
  if (affordable <= threads) return affordable;
  return threads * size_min(affordable / threads, most_tasks_per_thread);
}

void lutra_parallelize(pthreadpool_t threadpool, lutra_range_task_fn* function, const void* job,
                       size_t items, size_t granule, size_t item_cost) {
  const size_t tasks = count_tasks(threadpool, items, item_cost);
  if (tasks == 1) {
    const struct lutra_float_env saved = enter_default_float_env();
    function(job, 0, items);
    leave_default_float_env(saved);
    return;
  }
  const size_t granules = divide_up(divide_up(items, granule), tasks);
  const struct ranges ranges = {function, job, items, granules * granule};
  lutra_run_tasks(threadpool, run_range, &ranges, divide_up(items, ranges.task_items));
}
