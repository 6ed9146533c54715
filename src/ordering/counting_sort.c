// Sorts 8- or 16-bit elements by counting each key. To share a row, each thread counts one stretch
// of the input, and then writes one stretch of the output.
#include <stdalign.h>

#include "src/ordering/ordering.h"
#include "src/parallel.h"
#include "src/table.h"

// Adding to a counter waits for the last addition to it. So four distant places are counted in
// turn, and bytes in four sets of counters.
enum { streams = 4 };

static size_t count_keys(const struct lutra_ordering* ordering) {
  return (size_t)1 << (8 * ordering->keys.element_size);
}

static size_t counting_size(const struct lutra_ordering* ordering) {
  const size_t size = ordering->plan.parts * count_keys(ordering) * sizeof(uint32_t);
  return ordering->keys.element_size == 1 ? size : size_max(size, lutra_quicksort.size(ordering));
}

struct job {
  const struct lutra_ordering* ordering;
  const struct lutra_row* row;
  uint32_t* counters;
};

static void count_bytes(const struct job* job, size_t first, size_t end, uint32_t* counters) {
  uint32_t sets[streams][256] = {{0}};
  uint8_t block[lutra_row_block];
  for (size_t count; first < end; first += count) {
    count = dense_step(job->row, end - first);
    const uint8_t* bytes = lutra_dense_elements(job->row, 1, first, count, block);
    size_t i = 0;
    for (; count - i >= 16; i += 16) {
      _Pragma("GCC unroll 16") for (size_t j = 0; j < 16; j++) sets[j % streams][bytes[i + j]]++;
    }
    for (; i < count; i++) sets[0][bytes[i]]++;
  }
  int32_t keys[256];
  lutra_load_keys(&job->ordering->keys,
                  &(struct lutra_row){.input = (const char*)lutra_every_byte, .stride = 1}, 0, 256,
                  keys);
  for (size_t byte = 0; byte < 256; byte++)
    counters[keys[byte] + 128] = sets[0][byte] + sets[1][byte] + sets[2][byte] + sets[3][byte];
}

static void count_halves(const struct job* job, size_t first, size_t end, uint32_t* counters) {
  enum { block_length = lutra_row_block / 2 };
  const struct lutra_keys* format = &job->ordering->keys;
  const size_t quarter = (end - first) / streams, rest = (end - first) % streams;
  memset(counters, 0, 65536 * sizeof *counters);
  uint32_t* at_zero = counters + 32768;
  alignas(64) int32_t keys[streams][block_length];
  for (size_t done = 0; done < quarter; done += block_length) {
    const size_t count = size_min(quarter - done, block_length);
    for (size_t stream = 0; stream < streams; stream++)
      lutra_load_keys(format, job->row, first + stream * quarter + done, count, keys[stream]);
    for (size_t i = 0; i < count; i++) {
      _Pragma("GCC unroll 4") for (size_t stream = 0; stream < streams; stream++)
          at_zero[keys[stream][i]]++;
    }
  }
  lutra_load_keys(format, job->row, end - rest, rest, keys[0]);
  for (size_t i = 0; i < rest; i++) at_zero[keys[0][i]]++;
}

static void count_part(const void* context, size_t part) {
  const struct job* job = context;
  const struct lutra_ordering_plan* plan = &job->ordering->plan;
  (job->ordering->keys.element_size == 1 ? count_bytes : count_halves)(
      job, part_start(plan, part), part_start(plan, part + 1),
      job->counters + part * count_keys(job->ordering));
}

static void add_counters(uint32_t* restrict sums, const uint32_t* restrict counters) {
  for (size_t i = 0; i < 256; i++) sums[i] += counters[i];
}

static void write_part(const void* context, size_t part) {
  enum { burst = 8 };
  const struct job* job = context;
  const struct lutra_ordering* ordering = job->ordering;
  size_t first = part_start(&ordering->plan, part);
  const size_t end = part_start(&ordering->plan, part + 1);
  const uint32_t* counter = job->counters;
  int32_t key = -(int32_t)(count_keys(ordering) / 2);
  // How many of `key` are still to be written.
  size_t left = *counter;
  for (; left <= first; key++) left += *++counter;
  left -= first;

  alignas(64) int32_t keys[lutra_row_block + burst];
  while (first < end) {
    if (left >= 64 && ordering->keys.element_size == 1 && job->row->stride == 1) {
      const size_t run = size_min(left, end - first);
      lutra_repeat_key(&ordering->keys, job->row, first, run, key);
      first += run;
      if (first < end) key++, left = *++counter;
      continue;
    }
    const size_t count = size_min(end - first, lutra_row_block);
    // A short run is one burst whatever its length, which leaves no branch to mispredict.
    for (size_t filled = 0;; key++, left = *++counter) {
      const size_t run_end = filled + left, stop = size_min(run_end, count);
      do {
        for (size_t i = 0; i < burst; i++) keys[filled + i] = key;
        filled += burst;
      } while (filled < stop);
      filled = run_end;
      if (filled >= count) {
        left = filled - count;
        break;
      }
    }
    lutra_store_keys(&ordering->keys, job->row, first, count, keys);
    first += count;
  }
}

static void counting_sort(const struct lutra_ordering* ordering, const struct lutra_row* row,
                          char* memory, pthreadpool_t threadpool) {
  // Adding to one counter again and again is slow, while a partition takes equal keys at once.
  if (ordering->keys.element_size == 2 && lutra_sample_repeats(ordering, row)) {
    lutra_quicksort.order(ordering, row, memory, threadpool);
    return;
  }
  const struct job job = {ordering, row, (uint32_t*)memory};
  const size_t parts = ordering->plan.parts, keys = count_keys(ordering);
  lutra_run_tasks(threadpool, count_part, &job, parts);
  for (size_t i = keys; i < parts * keys; i += 256)
    add_counters(job.counters + (i & (keys - 1)), job.counters + i);
  lutra_run_tasks(threadpool, write_part, &job, parts);
}

const struct lutra_row_method lutra_counting_sort = {counting_size, counting_sort};
