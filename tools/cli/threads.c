#include "tools/cli/threads.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/cli/die.h"

struct job {
  void (*task)(void* argument, size_t index);
  void* argument;
  size_t tasks;
  atomic_size_t next;
};

static void* take_tasks(void* shared) {
  struct job* job = shared;
  for (size_t i = job->next++; i < job->tasks; i = job->next++) job->task(job->argument, i);
  return NULL;
}

static void parallel_for(void* context, void (*task)(void*, size_t), void* argument, size_t tasks) {
  const size_t most = *(const size_t*)context, count = tasks < most ? tasks : most;
  struct job job = {.task = task, .argument = argument, .tasks = tasks};
  pthread_t* threads = allocate_or_die(count * sizeof(pthread_t));
  // The calling thread counts as the first.
  for (size_t i = 1; i < count; i++) {
    const int error = pthread_create(&threads[i], NULL, take_tasks, &job);
    if (error != 0)
      die("cannot start thread %zu of %zu: %s; lower --threads", i + 1, count, strerror(error));
  }
  take_tasks(&job);
  for (size_t i = 1; i < count; i++) pthread_join(threads[i], NULL);
  free(threads);
}

pthreadpool_t tool_threads(size_t count) {
  static struct lutra_host_threads threads = {.context = &threads.count,
                                              .parallel_for = parallel_for};
  threads.count = count == 0 ? (size_t)sysconf(_SC_NPROCESSORS_ONLN) : count;
  pthreadpool_t handle;
  die_unless_success(lutra_wrap_host_threads(&threads, &handle));
  return handle;
}
