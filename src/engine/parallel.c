#include "src/engine/parallel.h"

#include <stdatomic.h>

#include "src/core/checks.h"
#include "src/platform/float_env.h"
#include "src/platform/pool.h"
#include "src/platform/thread_sanitizer.h"

// A host's threads pass for a pool as their address with this bit set, which no real pool's has.
// Nothing else can tell them apart: a pthreadpool's contents are private, and the handle has no
// release that could take it off a list. The handle is made from an integer and is never
// dereferenced, so C does not ask that it be aligned.
enum { host_tag = 1 };
_Static_assert(_Alignof(struct lutra_host_threads) > host_tag, "the bit is free");

static const struct lutra_host_threads* host_threads_of(pthreadpool_t threadpool) {
  const uintptr_t handle = (uintptr_t)threadpool;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return handle & host_tag ? (const void*)(handle - host_tag) : NULL;
}

enum lutra_status lutra_wrap_host_threads(const struct lutra_host_threads* threads,
                                          pthreadpool_t* threadpool_out) {
  LUTRA_RETURN_IF_ERROR(check_pointer("threads", threads));
  LUTRA_RETURN_IF_ERROR(check_pointer("threadpool_out", threadpool_out));
  if (threads->parallel_for == NULL)
    return LUTRA_FAIL(invalid_parameter, "threads->parallel_for is NULL");
  if (threads->count == 0)
    return LUTRA_FAIL(invalid_parameter, "threads->count is 0; it must be at least 1");
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  *threadpool_out = (pthreadpool_t)((uintptr_t)threads + host_tag);
  return lutra_status_success;
}

static size_t total_cost(size_t items, size_t item_cost) {
  size_t cost;
  return __builtin_mul_overflow(items, item_cost, &cost) ? SIZE_MAX : cost;
}

struct tasks {
  lutra_task_fn* function;
  const void* job;
  // The number of the first.
  size_t first;
  // Only their addresses count.
  char fork, join;
};

static void run_task(void* context, size_t task) {
  struct tasks* tasks = context;
  note_acquire(&tasks->fork);
  const struct lutra_float_env saved = enter_default_float_env();
  tasks->function(tasks->job, tasks->first + task);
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

size_t lutra_count_workers(pthreadpool_t threadpool, size_t items, size_t item_cost) {
  const size_t most = total_cost(items, item_cost) / lutra_least_task_cost;
  return most < 2 ? 1 : size_min(most, lutra_useful_threads(threadpool, items, item_cost));
}

// Returns how many of the first tasks it has run on the caller.
static size_t run_if_pool_rests(pthreadpool_t threadpool, lutra_task_fn* function, const void* job,
                                size_t count) {
  if (threadpool == NULL || count <= 1 || host_threads_of(threadpool) != NULL) return 0;
  return lutra_pool_run_if_resting(run_task, &(struct tasks){function, job, 0, 0, 0}, count);
}

static void run_on_threads(pthreadpool_t threadpool, lutra_task_fn* function, const void* job,
                           size_t first, size_t count) {
  struct tasks tasks = {function, job, first, 0, 0};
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

void lutra_run_tasks(pthreadpool_t threadpool, lutra_task_fn* function, const void* job,
                     size_t count) {
  const size_t done = run_if_pool_rests(threadpool, function, job, count);
  run_on_threads(threadpool, function, job, done, count - done);
}

// The time until the last worker is done, where an element takes 1.
static uint64_t estimate_time(const struct lutra_partition* partition) {
  // Reading a task's operands takes as long as this many more rows and columns would.
  enum { margin = 16 };
  const uint64_t rounds =
      divide_up(partition->rows.parts * partition->columns.parts, partition->workers);
  const uint64_t height = part_of(partition->rows, 0).end,
                 width = part_of(partition->columns, 0).end;
  return rounds * (height * width + margin * (height + width));
}

struct lutra_partition lutra_partition_2d(size_t workers, size_t tasks_per_worker, size_t rows,
                                          size_t row_granule, size_t columns,
                                          size_t column_granule) {
  struct lutra_partition best = {1, {rows, row_granule, 1}, {columns, column_granule, 1}};
  if (workers == 1) return best;
  const size_t tasks = workers * tasks_per_worker, most_across = divide_up(columns, column_granule);
  uint64_t least_time = UINT64_MAX;
  for (size_t down = size_min(tasks, divide_up(rows, row_granule)); down != 0; down--) {
    struct lutra_partition tried = best;
    tried.rows.parts = down;
    tried.columns.parts = size_min(tasks / down, most_across);
    tried.workers = size_min(workers, down * tried.columns.parts);
    const uint64_t time = estimate_time(&tried);
    if (time <= least_time) best = tried, least_time = time;
    // Fewer parts down the rows would only make fewer tasks.
    if (tried.columns.parts == most_across) break;
  }
  return best;
}

// More workers than this share queues.
enum { most_queues = 64 };

struct queues {
  const struct lutra_partition* partition;
  lutra_partition_task_fn* function;
  const void* job;
  // The tasks from `first` on, by queue.
  size_t first;
  struct lutra_split tasks;
  // How many of each queue's tasks have been taken.
  atomic_uint* taken;
};

static void run_numbered_task(const struct queues* queues, size_t number, size_t worker) {
  const struct lutra_split rows = queues->partition->rows, columns = queues->partition->columns;
  number += queues->first;
  const struct lutra_task task = {part_of(rows, number % rows.parts),
                                  part_of(columns, number / rows.parts), worker};
  queues->function(queues->job, &task);
}

static void run_as_first_worker(const void* queues, size_t number) {
  run_numbered_task(queues, number, 0);
}

static void work(const void* context, size_t worker) {
  const struct queues* queues = context;
  const size_t count = queues->tasks.parts;
  if (worker < count) run_numbered_task(queues, part_of(queues->tasks, worker).begin, worker);
  for (size_t i = 0; i < count && queues->tasks.items > count; i++) {
    const size_t queue = (worker + i) % count;
    const struct lutra_range tasks = part_of(queues->tasks, queue);
    for (size_t next;
         (next = tasks.begin + atomic_fetch_add(&queues->taken[queue], 1)) < tasks.end;)
      run_numbered_task(queues, next, worker);
  }
}

__attribute__((noinline)) static void run_workers(pthreadpool_t threadpool,
                                                  const struct lutra_partition* partition,
                                                  lutra_partition_task_fn* function,
                                                  const void* job) {
  _Alignas(64) atomic_uint taken[most_queues];
  struct queues queues = {.partition = partition, .function = function, .job = job, .taken = taken};
  const size_t all = partition->rows.parts * partition->columns.parts;
  if (partition->workers > 1)
    queues.first = run_if_pool_rests(threadpool, run_as_first_worker, &queues, all);
  const size_t tasks = all - queues.first, workers = size_min(partition->workers, tasks);
  queues.tasks = (struct lutra_split){tasks, 1, size_min(workers, most_queues)};
  // A queue's first task is kept for its own worker.
  for (size_t queue = 0; queue < queues.tasks.parts; queue++) atomic_init(&taken[queue], 1);
  run_on_threads(threadpool, work, &queues, 0, workers);
}

void lutra_run_partition(pthreadpool_t threadpool, const struct lutra_partition* partition,
                         lutra_partition_task_fn* function, const void* job) {
  if (partition->rows.parts * partition->columns.parts > 1) {
    run_workers(threadpool, partition, function, job);
    return;
  }
  const struct lutra_float_env saved = enter_default_float_env();
  function(job, &(struct lutra_task){{0, partition->rows.items}, {0, partition->columns.items}, 0});
  leave_default_float_env(saved);
}

struct range_job {
  lutra_range_task_fn* function;
  const void* job;
};

static void run_range(const void* context, const struct lutra_task* task) {
  const struct range_job* job = context;
  job->function(job->job, task->rows.begin, task->rows.end);
}

void lutra_parallelize(pthreadpool_t threadpool, lutra_range_task_fn* function, const void* job,
                       size_t items, size_t granule, size_t item_cost) {
  const size_t workers = lutra_count_workers(threadpool, items, item_cost);
  if (workers == 1) {
    const struct lutra_float_env saved = enter_default_float_env();
    function(job, 0, items);
    leave_default_float_env(saved);
    return;
  }
  const size_t affordable = total_cost(items, item_cost) / lutra_least_task_cost / workers;
  const struct lutra_partition partition =
      partition_1d(workers, size_min(affordable, lutra_usual_tasks_per_worker), items, granule);
  run_workers(threadpool, &partition, run_range, &(struct range_job){function, job});
}

struct chunk_job {
  lutra_task_fn* function;
  const void* job;
};

static void run_range_of_chunks(const void* context, const struct lutra_task* task) {
  const struct chunk_job* job = context;
  for (size_t chunk = task->rows.begin; chunk < task->rows.end; chunk++)
    job->function(job->job, chunk);
}

void lutra_share_chunks(pthreadpool_t threadpool, size_t workers, lutra_task_fn* function,
                        const void* job, size_t chunks) {
  const struct lutra_partition partition = partition_1d(workers, 1, chunks, 1);
  run_workers(threadpool, &partition, run_range_of_chunks, &(struct chunk_job){function, job});
}
