// Any bytes as a .npy file or stream. The reader must give a whole tensor or a message, and must
// not ask for much more memory than it has been given data.
#include <sanitizer/allocator_interface.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tools/cli/die.h"
#include "tools/cli/npy.h"

static jmp_buf refused;
static size_t input_size;
static void* allocations[64];
static size_t allocation_count;

// These two replace die.c, which leaves its memory to the system.
void die(const char* format, ...) {
  char message[256];
  va_list arguments;
  va_start(arguments, format);
  if (vsnprintf(message, sizeof message, format, arguments) < 10) abort();
  va_end(arguments);
  longjmp(refused, 1);
}

void* reallocate_or_die(void* memory, size_t size) {
  if (size > 2 * input_size + npy_first_read) abort();
  return allocations[allocation_count++] = realloc(memory, size == 0 ? 1 : size);
}

static FILE* open_bytes(const uint8_t* data, size_t size, bool is_file) {
  // A stream in memory has no size to check beforehand, like a pipe.
  if (!is_file) return fmemopen((void*)data, size, "rb");
  FILE* file = fdopen(memfd_create("input", 0), "w+b");
  if (fwrite(data, 1, size, file) != size || fseek(file, 0, SEEK_SET) != 0) abort();
  return file;
}

// The last byte is not the file's: it says how to read it.
int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < 2) return 0;
  input_size = size - 1;
  allocation_count = 0;
  const enum lutra_datatype wanted = data[input_size] / 2 % (lutra_datatype_bool + 1);
  FILE* file = open_bytes(data, input_size, data[input_size] % 2 == 0);
  if (setjmp(refused) == 0) {
    const struct tensor tensor = npy_read_stream(file, "input", wanted);
    if (wanted != lutra_datatype_invalid && tensor.datatype != wanted) abort();
    if (tensor_size(&tensor) >= input_size) abort();
    memset(tensor.data, 0, tensor_size(&tensor));
  }
  for (size_t i = 0; i < allocation_count; i++) {
    if (__sanitizer_get_ownership(allocations[i])) free(allocations[i]);
  }
  (void)fclose(file);
  return 0;
}
