// A Hexagon's own OS has no environment, and its loader cannot be counted on for thread-local data.
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "src/platform/os.h"

const char* lutra_isa_limit(void) { return NULL; }

// Nothing tells when a thread ends, so once all are taken, a new thread takes the oldest.
enum { message_count = 32 };
static char messages[message_count][lutra_message_size];
static _Atomic uintptr_t owners[message_count];

// QuRT and Linux both point UGP at the thread's own block. The low bit tells it from no owner.
static uintptr_t this_thread(void) {
  uintptr_t block;
  __asm__("%0 = ugp" : "=r"(block));
  return block | 1;
}

static char* find_own_message(void) {
  for (size_t i = 0; i < message_count; i++) {
    if (owners[i] == this_thread()) return messages[i];
  }
  return NULL;
}

const char* lutra_message_to_read(void) {
  const char* own = find_own_message();
  return own == NULL ? "" : own;
}

char* lutra_message_to_write(void) {
  static atomic_size_t taken;
  char* own = find_own_message();
  if (own != NULL) return own;
  const size_t oldest = taken++ % message_count;
  owners[oldest] = this_thread();
  return messages[oldest];
}
