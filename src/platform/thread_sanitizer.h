// Tells ThreadSanitizer of synchronization in code that it cannot see, such as a system
// pthreadpool.
#pragma once

#if defined(__SANITIZE_THREAD__)
#define LUTRA_HAS_TSAN
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define LUTRA_HAS_TSAN
#endif
#endif

#ifdef LUTRA_HAS_TSAN
#include <sanitizer/tsan_interface.h>
static inline void note_release(void* address) { __tsan_release(address); }
static inline void note_acquire(void* address) { __tsan_acquire(address); }
#else
static inline void note_release(void* address) { (void)address; }
static inline void note_acquire(void* address) { (void)address; }
#endif
