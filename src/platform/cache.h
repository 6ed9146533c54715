// What both forms of lutra_last_cache_size can fall back on.
#pragma once

#include <stddef.h>

// As the CPU itself tells it, or 0 if it does not.
size_t lutra_last_cache_size_from_cpu(void);
