// Links only if Lutra took the project's own pthreadpool, and runs on a pool that only it can read.
#include <lutra.h>

#include "test/hosts/host.h"

enum { count = 100000 };
static float x[count];

int main(void) {
  const size_t shape[] = {count};
  for (size_t i = 0; i < count; i++) x[i] = (float)i;
  return lutra_run_sort_nd(lutra_datatype_fp32, lutra_order_descending, 0, 1, shape, 0, x, x,
                           host_pool()) ||
         x[0] != count - 1 || x[count - 1] != 0;
}
