// A runtime that brings its own copies of pthreadpool and cpuinfo, as guest.c sees it.
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Starts its threads, and returns how many tasks can run at once: at least 2.
size_t host_start(void);

// As in struct lutra_host_threads.
void host_parallel_for(void* context, void (*task)(void*, size_t), void* argument, size_t tasks);

// A real pool of the host's.
struct pthreadpool* host_pool(void);

#ifdef __cplusplus
}
#endif
