// The library's one-time initialization, and its memory.
#pragma once

#include <stdatomic.h>

#include "include/lutra.h"

extern atomic_bool lutra_is_initialized;

static inline enum lutra_status ensure_initialized(void) {
  return lutra_is_initialized ? lutra_status_success : lutra_initialize(NULL);
}

// Sets the error if it fails. The library is initialized.
enum lutra_status lutra_allocate(size_t size, void** pointer);
void lutra_deallocate(void* pointer);
