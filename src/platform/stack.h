// How much stack a call may take, and how to keep a large array there from stepping over a guard
// page.
#pragma once

#include <stddef.h>

// A call has 32 kB. On Hexagon it has the 16 kB of a DSP's thread, and a kernel may take half.
#if defined(__hexagon__)
enum { lutra_has_small_stack = 1 };
#else
enum { lutra_has_small_stack = 0 };
#endif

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
