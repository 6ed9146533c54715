// A real pthreadpool: not NULL, and not a host's wrapped threads. The standalone form of the
// library cannot call one, so there it counts as one thread, and its tasks run on the caller.
#pragma once

#include <stdbool.h>

#include "include/lutra.h"

// At least 1. It may change from call to call, while another thread uses the pool.
size_t lutra_pool_threads(pthreadpool_t pool);

// Whether it has more threads than the process has cores.
bool lutra_pool_is_crowded(pthreadpool_t pool);

// A pool waits for all its threads, and on a busy machine one of them may wait a time slice for a
// core. After that has cost time, pools rest for a while. During a rest this calls task(argument,
// i) on the caller, from 0 up, until the job turns out to be long. Returns how many it called.
size_t lutra_pool_run_if_resting(void (*task)(void*, size_t), void* argument, size_t count);

// Calls task(argument, i) for each i below count, in any order, and returns once all have returned.
void lutra_pool_run(pthreadpool_t pool, void (*task)(void*, size_t), void* argument, size_t count);
