#include "src/core/error.h"

#include <stdarg.h>
#include <stdio.h>

void lutra_set_error(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(lutra_message_to_write(), lutra_message_size, format, arguments);
  va_end(arguments);
}

enum lutra_status lutra_blame(const char* item, size_t number, enum lutra_status status) {
  if (status != lutra_status_success) {
    char cause[lutra_message_size];
    (void)snprintf(cause, sizeof cause, "%s", lutra_message_to_read());
    lutra_set_error("%s %zu: %s", item, number, cause);
  }
  return status;
}

const char* lutra_last_error(void) { return lutra_message_to_read(); }
