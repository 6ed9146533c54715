// Shares the chunks of one long row among a pool's threads.
#pragma once

#include "microkernels/common.h"
#include "src/engine/parallel.h"

struct lutra_chunk_job {
  lutra_task_fn* function;
  const void* job;
  size_t chunks, parts;
};

static inline void run_part_of_chunks(const void* context, size_t part) {
  const struct lutra_chunk_job* job = context;
  const size_t share = divide_up(job->chunks, job->parts);
  for (size_t chunk = part * share; chunk < size_min(job->chunks, (part + 1) * share); chunk++)
    job->function(job->job, chunk);
}

// Calls function(job, chunk) for each chunk. A part gets the same neighbouring chunks in each pass,
// so its thread is likely to have them in its caches.
static inline void run_chunks(pthreadpool_t threadpool, size_t parts, lutra_task_fn* function,
                              const void* job, size_t chunks) {
  const struct lutra_chunk_job whole = {function, job, chunks, size_min(parts, chunks)};
  if (whole.parts == 1) {
    for (size_t chunk = 0; chunk < chunks; chunk++) function(job, chunk);
  } else {
    lutra_run_tasks(threadpool, run_part_of_chunks, &whole, whole.parts);
  }
}
