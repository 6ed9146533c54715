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
