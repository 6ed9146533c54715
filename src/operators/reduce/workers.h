// Work that is shared evenly among threads, each of which has memory of its own in a workspace.
#pragma once

#include "src/engine/parallel.h"
#include "src/operators/reduce/columns.h"

// An item_cost of 1 is copying a byte.
static inline size_t count_workers(pthreadpool_t threadpool, size_t items, size_t item_cost) {
  if (threadpool == NULL) return 1;
  size_t cost;
  if (__builtin_mul_overflow(items, item_cost, &cost)) cost = SIZE_MAX;
  const size_t most = cost / lutra_least_task_cost;
  return most < 2 ? 1 : size_min(most, lutra_useful_threads(threadpool, items, item_cost));
}

// Where a worker's share of the pieces starts, and so where the one before it ends.
static inline size_t share_start(size_t pieces, size_t workers, size_t worker) {
  if (workers == 1) return worker * pieces;
  return pieces / workers * worker + size_min(worker, pieces % workers);
}

static inline size_t aligned_size(size_t size) { return round_up(size, lutra_scratch_alignment); }

// A workspace that is not empty has lutra_scratch_alignment - 1 bytes to spare for this. An empty
// one may be NULL, and `stand_in` then keeps the offsets of 0 from being added to that.
static inline char* align_workspace(void* workspace, size_t size, void* stand_in) {
  if (size == 0) return stand_in;
  return (char*)workspace + (0 - (uintptr_t)workspace) % lutra_scratch_alignment;
}
