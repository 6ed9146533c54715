// The standalone form as a DSP's host uses it: on two threads with 16 kB of stack each, and with an
// error message for each thread, though it has no thread-local data.
#include <lutra.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The C library keeps its own data at the top of a thread's stack, and that counts too.
enum { stack_size = 16 << 10, margin = 32 << 10, paint = 0x5A, thread_count = 40 };

static void require(bool holds, const char* claim) {
  if (holds) return;
  printf("It is false that %s. %s\n", claim, lutra_last_error());
  exit(1);
}

struct thread {
  pthread_t id;
  alignas(128) char memory[margin + stack_size];
};

static struct thread threads[thread_count];

static void start(struct thread* thread, void* (*function)(void*), void* argument) {
  memset(thread->memory, paint, margin);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  require(!pthread_attr_setstack(&attributes, thread->memory + margin, stack_size) &&
              !pthread_create(&thread->id, &attributes, function, argument),
          "a thread starts");
  pthread_attr_destroy(&attributes);
}

static void finish(struct thread* thread) {
  pthread_join(thread->id, NULL);
  for (size_t i = 0; i < margin; i++) require(thread->memory[i] == paint, "the stack is enough");
}

struct share {
  void (*task)(void*, size_t);
  void* argument;
  size_t first, tasks;
};

static void* run_share(void* context) {
  const struct share* share = context;
  for (size_t i = share->first; i < share->tasks; i += 2) share->task(share->argument, i);
  return NULL;
}

static void on_two_threads(void* calls, void (*task)(void*, size_t), void* argument, size_t tasks) {
  ++*(size_t*)calls;
  struct share own = {task, argument, 0, tasks}, other = {task, argument, 1, tasks};
  start(&threads[1], run_share, &other);
  run_share(&own);
  finish(&threads[1]);
}

enum { rows = 30000, columns = 3, count = rows * columns };

// A broadcast that is staged, and then a sort.
static void* add_and_sort(void* unused) {
  static int32_t x[count];
  static const int32_t offsets[columns] = {0, rows, 2 * rows};
  const size_t shape[] = {rows, columns}, length = count;
  size_t calls = 0;
  const struct lutra_host_threads host = {&calls, 2, on_two_threads};
  pthreadpool_t pool;
  require(!lutra_wrap_host_threads(&host, &pool), "the threads are wrapped");
  for (size_t i = 0; i < count; i++) x[i] = (int32_t)(i / columns * 7 % rows);
  require(!lutra_run_binary_elementwise_nd(lutra_binary_add, lutra_datatype_int32, NULL, NULL, NULL,
                                           0, 2, shape, 1, &shape[1], x, offsets, x, pool),
          "add succeeds");
  const size_t calls_to_add = calls;
  require(
      !lutra_run_sort_nd(lutra_datatype_int32, lutra_order_ascending, 0, 1, &length, 0, x, x, pool),
      "sort succeeds");
  require(calls_to_add != 0 && calls > calls_to_add, "both are shared between the threads");
  for (size_t i = 0; i < count; i++) require(x[i] == (int32_t)i, "the result is right");
  return unused;
}

static void* fail_otherwise(void* unused) {
  require(*lutra_last_error() == '\0', "a new thread has no message");
  require(lutra_create_lut_nc(NULL, 0, NULL) && strstr(lutra_last_error(), "table") != NULL,
          "a thread has its own message");
  return unused;
}

int main(void) {
  require(strcmp(lutra_isa(), "hvx") == 0, "the ISA is hvx");
  start(&threads[0], add_and_sort, NULL);
  finish(&threads[0]);

  require(lutra_run_operator(NULL, NULL), "a call without an operator fails");
  for (size_t i = 0; i < thread_count; i++) {
    require(strcmp(lutra_last_error(), i < 32 ? "op is NULL" : "") == 0,
            "a message lasts until 32 other threads have failed");
    start(&threads[i], fail_otherwise, NULL);
    finish(&threads[i]);
  }
  return 0;
}
