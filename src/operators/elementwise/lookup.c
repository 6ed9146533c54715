#include "src/operators/elementwise/lookup.h"

#include "src/engine/map.h"

void lutra_look_up(const struct lutra_target* target, const uint8_t table[256], size_t count,
                   const void* input, void* output, pthreadpool_t threadpool) {
  struct lutra_single_step single;
  make_lookup_step(&single.step, target, table);
  lutra_run_dense_step(&single, target, count, input, output, threadpool);
}
