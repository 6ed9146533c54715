// Prints the time of fp32 exp on 4,096 elements: the best of 200 rounds. It needs only the C
// library, so it also runs in WebAssembly.
#include <lutra.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

enum { count = 4096, calls = 20 };
static float x[count], y[count];

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

int main(void) {
  for (int i = 0; i < count; i++) x[i] = (float)i * (20.0f / count) - 10;
  double best = INFINITY;
  for (int round = 0; round < 200; round++) {
    const double start = nanoseconds();
    for (int call = 0; call < calls; call++) {
      if (lutra_run_unary_elementwise_nc(lutra_unary_exp, lutra_datatype_fp32, lutra_datatype_fp32,
                                         NULL, NULL, NULL, 0, 1, count, count, count, NULL, x, y))
        return 1;
    }
    best = fmin(best, nanoseconds() - start);
  }
  printf("%s: %.2f ns an element\n", lutra_isa(), best / (calls * count));
  return 0;
}
