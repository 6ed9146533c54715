// Keeps a large array on the stack from stepping over a guard page.
#pragma once

#include <stddef.h>

// For an array of variable length, before any other use of it or any call. Not every compiler can
// be told to do this itself.
static inline void touch_stack_pages(char* array, size_t size) {
  enum { half_a_page = 2048 };
  volatile char* bytes = array;
  for (; size > half_a_page; size -= half_a_page) bytes[size - half_a_page] = 0;
}

// The length to give such an array, to hold `size` bytes. For AArch64, gcc probes 1 kB above the
// end of each whole page and then at the very end, which is more than a page on if over 3 kB are
// left.
static inline size_t stack_array_length(size_t size) {
#if defined(__aarch64__)
  // It leaves room for the array's alignment.
  enum { page = 4096, most_left = 2816 };
  if (size > page && size % page > most_left) return size + (page - size % page);
#endif
  return size + 1;
}
