// How the tool gives up.
#pragma once

#include <stddef.h>

#include "lutra.h"

// Prints the message and exits with status 1.
_Noreturn __attribute__((format(printf, 1, 2))) void die(const char* format, ...);

// As realloc.
void* reallocate_or_die(void* memory, size_t size);

static inline void* allocate_or_die(size_t size) { return reallocate_or_die(NULL, size); }

static inline void die_unless_success(enum lutra_status status) {
  if (status != lutra_status_success) die("%s: %s", lutra_status_name(status), lutra_last_error());
}
