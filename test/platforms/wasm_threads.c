// Shares Lutra's tasks with a Worker, which wasm_threads.mjs starts on the same memory. The results
// must be those of one thread.
#include <lutra.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static struct {
  void (*task)(void*, size_t);
  void* argument;
  size_t tasks;
} job;
static atomic_bool worker_has_job;
static size_t tasks_of_worker;

char* worker_stack_top(void) {
  static _Alignas(16) char stack[64 << 10];
  return stack + sizeof stack;
}

// The Worker takes the odd tasks.
void serve(void) {
  for (;;) {
    while (!worker_has_job) continue;
    for (size_t i = 1; i < job.tasks; i += 2, tasks_of_worker++) job.task(job.argument, i);
    worker_has_job = false;
  }
}

static void parallel_for(void* context, void (*task)(void*, size_t), void* argument, size_t tasks) {
  (void)context;
  job.task = task, job.argument = argument, job.tasks = tasks;
  worker_has_job = true;
  for (size_t i = 0; i < tasks; i += 2) task(argument, i);
  while (worker_has_job) continue;
}

enum { rows = 1024, columns = 1024 };
static float x[rows * columns], alone[rows * columns], shared[rows * columns];

static bool compute(float* y, pthreadpool_t pool) {
  const size_t shape[] = {rows, columns};
  return !lutra_run_unary_elementwise_nc(lutra_unary_gelu, lutra_datatype_fp32, lutra_datatype_fp32,
                                         NULL, NULL, NULL, 0, rows, columns, columns, columns, pool,
                                         x, y) &&
         !lutra_run_sort_nd(lutra_datatype_fp32, lutra_order_descending, 0, 2, shape, 1, y, y,
                            pool);
}

int main(void) {
  static const struct lutra_host_threads threads = {NULL, 2, parallel_for};
  pthreadpool_t pool;
  for (uint32_t i = 0; i < rows * columns; i++) x[i] = (float)(i * 2654435761u) * 0x1p-29f - 4;
  if (lutra_wrap_host_threads(&threads, &pool) || !compute(alone, NULL) || !compute(shared, pool)) {
    puts(lutra_last_error());
    return 1;
  }
  const bool agree = memcmp((const char*)alone, (const char*)shared, sizeof alone) == 0;
  printf("a Worker ran %zu tasks, and the results %s\n", tasks_of_worker,
         agree ? "agree" : "differ");
  return !agree || tasks_of_worker == 0;
}
