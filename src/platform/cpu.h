// What this CPU and its OS can do. Asking takes microseconds, so keep the answers.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "microkernels/isas.h"
#include "src/platform/requirements.h"

// The features that the CPU has and the OS allows. One may be there without another that it needs.
lutra_features lutra_cpu_features(void);

// The kinds of core that src/core/tuning.c has numbers for.
enum lutra_core { lutra_core_other, lutra_core_amd };
enum lutra_core lutra_cpu_core(void);

// The bytes in the cache that is last on a core's way to memory, or 0 if that is unknown.
size_t lutra_last_cache_size(void);

// Stores that go past the caches are not ordered with others. This makes them visible first.
static inline void finish_streaming_stores(void) {
#if defined(__x86_64__)
  __builtin_ia32_sfence();
#endif
}
