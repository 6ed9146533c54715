// usage: bandwidth THREADS
//
// Prints the most bytes a second that the threads read from memory, each as 1, 2, 4 or 8 streams.
#include <pthreadpool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { buffer_size = 1 << 29, line_size = 64 };

struct reading {
  const volatile char* buffer;
  size_t streams, stream_size;
};

// One byte brings its whole line.
static void read_share(void* context, size_t thread) {
  const struct reading r = *(const struct reading*)context;
  const volatile char* share = r.buffer + thread * r.streams * r.stream_size;
  for (size_t at = 0; at < r.stream_size; at += line_size) {
    for (size_t stream = 0; stream < r.streams; stream++) (void)share[stream * r.stream_size + at];
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int main(int argc, char** argv) {
  if (argc != 2) return 1;
  pthreadpool_t pool = pthreadpool_create(strtoul(argv[1], NULL, 10));
  const size_t threads = pthreadpool_get_threads_count(pool);
  char* buffer = malloc(buffer_size);
  if (buffer == NULL) return 1;
  memset(buffer, 1, buffer_size);
  double best = 0;
  for (int turn = 0; turn < 12; turn++) {
    const size_t streams = (size_t)1 << turn % 4;
    // Streams that are a power of 2 apart would share the caches' sets.
    const size_t lines = buffer_size / line_size / threads / streams - 9;
    struct reading reading = {buffer, streams, lines * line_size};
    const double start = now();
    pthreadpool_parallelize_1d(pool, read_share, &reading, threads, 0);
    const double speed = (double)(threads * streams * reading.stream_size) / (now() - start);
    if (speed > best) best = speed;
  }
  printf("%.0f\n", best);
  free(buffer);
  pthreadpool_destroy(pool);
  return 0;
}
