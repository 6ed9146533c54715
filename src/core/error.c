#include "src/core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[640];

void lutra_set_error(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
}

enum lutra_status lutra_blame(const char* item, size_t number, enum lutra_status status) {
  if (status != lutra_status_success) {
    char cause[sizeof message];
    memcpy(cause, message, sizeof cause);
    lutra_set_error("%s %zu: %s", item, number, cause);
  }
  return status;
}

const char* lutra_last_error(void) { return message; }
