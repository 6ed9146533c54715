// The one place where work goes to threads: a pthreadpool's, or the host's own.
#pragma once

#include "include/lutra.h"

size_t lutra_thread_count(pthreadpool_t threadpool);

// Calls function(job, task) for each task, in any order, in the default floating-point environment.
typedef void lutra_task_fn(const void* job, size_t task);
void lutra_run_tasks(pthreadpool_t threadpool, lutra_task_fn* function, const void* job,
                     size_t tasks);

// Covers [0, items) with calls of function(job, begin, end), as tasks whose ranges start at
// multiples of `granule`. item_cost is as in struct lutra_kernel, and a job too cheap to share is
// one task.
typedef void lutra_range_task_fn(const void* job, size_t begin, size_t end);
void lutra_parallelize(pthreadpool_t threadpool, lutra_range_task_fn* function, const void* job,
                       size_t items, size_t granule, size_t item_cost);
