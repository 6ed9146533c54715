// A lock that needs nothing from the OS. A waiter spins, so hold it only to copy a few words.
#pragma once

#include <stdatomic.h>

// Free when zeroed.
struct lutra_lock {
  atomic_int is_held;
};

static inline void acquire_lock(struct lutra_lock* lock) {
  while (atomic_exchange_explicit(&lock->is_held, 1, memory_order_acquire)) {
    while (atomic_load_explicit(&lock->is_held, memory_order_relaxed)) continue;
  }
}

static inline void release_lock(struct lutra_lock* lock) {
  atomic_store_explicit(&lock->is_held, 0, memory_order_release);
}
