// What Lutra takes from an operating system. os_hosted.c has it from the C library. os_dsp.c does
// without, for a library that a DSP loads with dlopen.
#pragma once

#include "src/platform/requirements.h"

// The value of LUTRA_MAX_ISA, or NULL.
const char* lutra_isa_limit(void);

enum { lutra_message_size = 640 };

// This thread's text, which is empty until the thread has written it.
const char* lutra_message_to_read(void);
char* lutra_message_to_write(void);

// To MinGW, `printf` means the formats of Microsoft's old C library, which has no %zu.
#if defined(__MINGW32__) && !defined(__clang__)
#define LUTRA_PRINTF_FORMAT gnu_printf
#else
#define LUTRA_PRINTF_FORMAT printf
#endif
