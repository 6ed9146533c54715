// The one place where work is divided, and goes to threads: a pthreadpool's, or the host's own.
//
// Every function that it calls runs in the default floating-point environment. A cost is a time,
// roughly, where copying a byte takes 1.
#pragma once

#include "include/lutra.h"
#include "microkernels/common.h"

// A few microseconds, against about one to hand a task to a waiting thread.
enum { lutra_least_task_cost = 200000 };

// How many of the pool's threads could speed up a job, if it were divided finely enough.
size_t lutra_useful_threads(pthreadpool_t threadpool, size_t items, size_t item_cost);

// The same, but no more than have a task's worth of work each.
size_t lutra_count_workers(pthreadpool_t threadpool, size_t items, size_t item_cost);

// ---- Dividing ----

struct lutra_range {
  size_t begin, end;
};

// One dimension, cut as evenly as it can be into parts that start at multiples of the granule.
struct lutra_split {
  size_t items, granule, parts;
};

static inline struct lutra_range part_of(struct lutra_split split, size_t part) {
  if (split.parts <= 1) return (struct lutra_range){0, split.items};
  const size_t granules = divide_up(split.items, split.granule);
  const size_t each = granules / split.parts, longer = granules % split.parts;
  const size_t first = each * part + size_min(part, longer), end = first + each + (part < longer);
  return (struct lutra_range){size_min(first * split.granule, split.items),
                              size_min(end * split.granule, split.items)};
}

// A task is one part of the rows and one of the columns. A worker is a thread's turn at the tasks,
// so it can have memory of its own. There are no more workers than tasks, and no task is empty.
struct lutra_partition {
  size_t workers;
  struct lutra_split rows, columns;
};

// More than one, so that a thread that is late or slow has its share taken over.
enum { lutra_usual_tasks_per_worker = 8 };

// For up to that many workers, and at least one item. The items are the rows.
static inline struct lutra_partition partition_1d(size_t workers, size_t tasks_per_worker,
                                                  size_t items, size_t granule) {
  const size_t parts =
      workers == 1 ? 1 : size_min(workers * tasks_per_worker, divide_up(items, granule));
  return (struct lutra_partition){size_min(workers, parts), {items, granule, parts}, {1, 1, 1}};
}

// The same for a matrix that is not empty. It makes the tasks as even and as square as it can,
// since a task of a matrix product reads operands in proportion to its sides.
struct lutra_partition lutra_partition_2d(size_t workers, size_t tasks_per_worker, size_t rows,
                                          size_t row_granule, size_t columns,
                                          size_t column_granule);

// ---- Running ----

struct lutra_task {
  struct lutra_range rows, columns;
  // No two tasks that run at once have the same.
  size_t worker;
};

// Each worker starts on neighbouring tasks, the same in every run, going down the rows before it
// goes across. It then helps the others. Any pool will do, whichever one the workers were counted
// for.
typedef void lutra_partition_task_fn(const void* job, const struct lutra_task* task);
void lutra_run_partition(pthreadpool_t threadpool, const struct lutra_partition* partition,
                         lutra_partition_task_fn* function, const void* job);

// Counts the workers, partitions and runs, for a job whose workers need no memory.
typedef void lutra_range_task_fn(const void* job, size_t begin, size_t end);
void lutra_parallelize(pthreadpool_t threadpool, lutra_range_task_fn* function, const void* job,
                       size_t items, size_t granule, size_t item_cost);

// Calls function(job, task) for each task, in any order.
typedef void lutra_task_fn(const void* job, size_t task);
void lutra_run_tasks(pthreadpool_t threadpool, lutra_task_fn* function, const void* job,
                     size_t tasks);

// The same for more tasks than threads, such as the chunks of a long row. Each of the workers gets
// the same neighbours in every pass, and so is likely to have them in its caches.
void lutra_share_chunks(pthreadpool_t threadpool, size_t workers, lutra_task_fn* function,
                        const void* job, size_t chunks);

// For a caller that is in the default floating-point environment already.
static inline void run_chunks(pthreadpool_t threadpool, size_t workers, lutra_task_fn* function,
                              const void* job, size_t chunks) {
  if (workers == 1 || chunks == 1) {
    for (size_t chunk = 0; chunk < chunks; chunk++) function(job, chunk);
  } else {
    lutra_share_chunks(threadpool, workers, function, job, chunks);
  }
}
