// How a failure gets its status and its message.
#pragma once

#include "include/lutra.h"
#include "src/platform/os.h"

// Sets this thread's lutra_last_error().
__attribute__((cold, format(LUTRA_PRINTF_FORMAT, 1, 2))) void lutra_set_error(const char* format,
                                                                              ...);

// Passes the status on. If it is a failure, starts the message with the likes of "step 3: ".
enum lutra_status lutra_blame(const char* item, size_t number, enum lutra_status status);

// A macro, so that the compiler and the analyzers see which status comes back.
#define LUTRA_FAIL(status, ...) (lutra_set_error(__VA_ARGS__), lutra_status_##status)

#define LUTRA_RETURN_IF_ERROR(call)                              \
  do {                                                           \
    const enum lutra_status call_status = (call);                \
    if (call_status != lutra_status_success) return call_status; \
  } while (0)
