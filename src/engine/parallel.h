// The one place where work goes to threads: a pthreadpool's, or the host's own.
#pragma once

#include "include/lutra.h"

// How many of the pool's threads could speed up a job. An item_cost of 1 is copying a byte.
size_t lutra_useful_threads(pthreadpool_t threadpool, size_t items, size_t item_cost);

// Calls function(job, task) for each task, in any order, in the default floating-point environment.
typedef void lutra_task_fn(const void* job, size_t task);
void lutra_run_tasks(pthreadpool_t threadpool, lutra_task_fn* function, const void* job,
                     size_t tasks);

// A few microseconds, against about one to hand a task to a waiting thread.
enum { lutra_least_task_cost = 200000 };

// Covers [0, items) with calls of function(job, begin, end), as tasks whose ranges start at
// multiples of `granule`. A job too cheap to share is
// one task.
typedef void lutra_range_task_fn(const void* job, size_t begin, size_t end);
void lutra_parallelize(pthreadpool_t threadpool, lutra_range_task_fn* function, const void* job,
                       size_t items, size_t granule, size_t item_cost);
