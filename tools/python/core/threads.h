// The package's threads, which it gives to the library as a host's.
#pragma once

#include <lutra.h>

namespace lutra {

// With the caller's own.
size_t thread_count();
void set_thread_count(size_t count);

// That many of them, whatever the count is set to later.
lutra_host_threads current_threads();

// In the child of a fork, which has none of its parent's threads.
void forget_threads();

}  // namespace lutra
