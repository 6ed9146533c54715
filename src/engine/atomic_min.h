// For tasks that look for the first of something, such as a bad index.
#pragma once

#include <stdatomic.h>
#include <stddef.h>

static inline void lower_to(atomic_size_t* least, size_t value) {
  for (size_t seen = *least; value < seen && !atomic_compare_exchange_weak(least, &seen, value);) {
  }
}
