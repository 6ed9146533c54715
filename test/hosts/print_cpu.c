// Prints the ISA that the library chose, and the size of the last-level cache.
#include <lutra.h>
#include <stdio.h>

#include "src/platform/cpu.h"

int main(void) {
  printf("%s %zu\n", lutra_isa(), lutra_last_cache_size());
  return 0;
}
