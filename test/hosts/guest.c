// Does the quickstart's work inside a host: on the caller, on the host's threads, and with the
// host's own pool. Then it prints its ISA, and which libraries the process takes cpuinfo and
// pthreadpool from.

// For dladdr.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#endif

#include <dlfcn.h>
#include <lutra.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "test/hosts/host.h"

enum { n = 1 << 19 };
static float input[n], output[n];
static int8_t codes[n];

static void require(bool holds, const char* what) {
  if (holds) return;
  (void)fprintf(stderr, "%s\n", what);
  exit(1);
}

static void check(enum lutra_status status) {
  require(status == lutra_status_success, lutra_last_error());
}

// Quantizes, applies GELU and dequantizes, and holds the result to the C library's.
static void work(pthreadpool_t pool) {
  const enum lutra_datatype fp32 = lutra_datatype_fp32, qint8 = lutra_datatype_qint8;
  struct lutra_quantization_params span;
  memset(codes, 0, sizeof codes);
  memset(output, 0, sizeof output);
  check(lutra_run_choose_quantization_nc(fp32, qint8, lutra_scheme_asymmetric, 0, 0,
                                         lutra_granularity_per_tensor, 0, 1, n, n, pool, input,
                                         &span));
  check(lutra_run_unary_elementwise_nc(lutra_unary_convert, fp32, qint8, NULL, NULL, &span, 0, 1, n,
                                       n, n, pool, input, codes));
  check(lutra_run_unary_elementwise_nc(lutra_unary_gelu, qint8, qint8, NULL, &span, &span, 0, 1, n,
                                       n, n, pool, codes, codes));
  check(lutra_run_unary_elementwise_nc(lutra_unary_convert, qint8, fp32, NULL, &span, NULL, 0, 1, n,
                                       n, n, pool, codes, output));
  require(span.scale < 0.032f, "the codes span more than the input does");
  for (size_t i = 0; i < n; i++) {
    const float gelu = input[i] * erfcf(-input[i] * (float)M_SQRT1_2) / 2;
    // Half a step from each rounding, and GELU's slope is at most 1.13.
    require(fabsf(output[i] - gelu) <= 1.07f * span.scale, "a result is wrong");
  }
}

static pthread_t caller;
static atomic_bool host_has_helped;

struct watched_task {
  void (*function)(void*, size_t);
  void* argument;
};

// The caller's tasks wait for the host's first, or on a busy machine it could take them all.
static void run_watched(void* context, size_t index) {
  const struct watched_task* task = context;
  if (!pthread_equal(pthread_self(), caller)) host_has_helped = true;
  for (int milliseconds = 0; !host_has_helped; milliseconds++) {
    require(milliseconds < 20000, "no task ran on a thread of the host's");
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  }
  task->function(task->argument, index);
}

static void watch_parallel_for(void* context, void (*task)(void*, size_t), void* argument,
                               size_t tasks) {
  host_parallel_for(context, run_watched, &(struct watched_task){task, argument}, tasks);
}

// The file that the dynamic linker binds the symbol's users to.
static const char* library_of(const char* symbol) {
  Dl_info info;
  require(dladdr(dlsym(RTLD_DEFAULT, symbol), &info) != 0, symbol);
  return basename(info.dli_fname);
}

int main(void) {
  for (size_t i = 0; i < n; i++) input[i] = (float)(i * 7919 % 8001) / 1000 - 4;
  work(NULL);

  caller = pthread_self();
  const struct lutra_host_threads threads = {NULL, host_start(), watch_parallel_for};
  pthreadpool_t wrapped;
  check(lutra_wrap_host_threads(&threads, &wrapped));
  work(wrapped);
  require(host_has_helped, "the host was given no task");

  require(host_pool() != NULL, "the host has no pool");
  work(host_pool());

  printf("%s %s %s\n", lutra_isa(), library_of("cpuinfo_initialize"),
         library_of("pthreadpool_parallelize_1d"));
  return 0;
}
