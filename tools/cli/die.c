#include "tools/cli/die.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void die(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)fputs("lutra: ", stderr);
  (void)vfprintf(stderr, format, arguments);
  (void)fputc('\n', stderr);
  va_end(arguments);
  // The system frees what the caller held.
  _Exit(1);
}

void* reallocate_or_die(void* memory, size_t size) {
  memory = realloc(memory, size == 0 ? 1 : size);
  if (memory == NULL) die("out of memory for %zu bytes", size);
  return memory;
}
