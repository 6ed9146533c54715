#include <stdlib.h>

#include "src/platform/os.h"

const char* lutra_isa_limit(void) { return getenv("LUTRA_MAX_ISA"); }

static _Thread_local char message[lutra_message_size];

const char* lutra_message_to_read(void) { return message; }
char* lutra_message_to_write(void) { return message; }
