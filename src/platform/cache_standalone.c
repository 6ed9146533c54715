#include "src/platform/cache.h"
#include "src/platform/cpu.h"

size_t lutra_last_cache_size(void) { return lutra_last_cache_size_from_cpu(); }
