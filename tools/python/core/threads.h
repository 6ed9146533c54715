// The package's thread pool, which the library uses through lutra_wrap_host_threads.
#pragma once

#include <lutra.h>

namespace lutra {

// The count includes the calling thread.
size_t thread_count();
void set_thread_count(size_t count);

// Threads for one call, whose count a later set_thread_count does not change.
lutra_host_threads current_threads();

// Call this in the child of a fork, which has none of its parent's threads.
void forget_threads();

}  // namespace lutra
