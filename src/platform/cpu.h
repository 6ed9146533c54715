// What this CPU and its OS can do. Asking takes microseconds, so keep the answers.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "src/platform/requirements.h"

// Whether the kernels of an ISA can run: "scalar", "avx2", "avx512", "avx512vbmi", "neon" or "hvx".
bool lutra_cpu_runs(const char* isa);

bool lutra_cpu_is_amd(void);

// The bytes in the cache that is last on a core's way to memory, or 0 if that is unknown.
size_t lutra_last_cache_size(void);

// Stores that go past the caches are not ordered with others. This makes them visible first.
static inline void finish_streaming_stores(void) {
#if defined(__x86_64__)
  __builtin_ia32_sfence();
#endif
}
