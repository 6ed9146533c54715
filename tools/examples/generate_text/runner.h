// What the model's operators share as they run.
#pragma once

#include <stdlib.h>

#include "lutra.h"

#define TRY(call)                                    \
  do {                                               \
    const enum lutra_status tried = (call);          \
    if (tried != lutra_status_success) return tried; \
  } while (0)

struct runner {
  pthreadpool_t pool;
  // A workspace holds nothing between runs, so one serves them all.
  void* workspace;
  size_t workspace_size;
};

static inline enum lutra_status reserve_workspace(struct runner* runner, size_t size) {
  if (size <= runner->workspace_size) return lutra_status_success;
  void* larger = realloc(runner->workspace, size);
  if (larger == NULL) return lutra_status_out_of_memory;
  runner->workspace = larger;
  runner->workspace_size = size;
  return lutra_status_success;
}
