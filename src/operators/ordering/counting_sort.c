// Sorts 8- or 16-bit elements by counting each key. To share a row, each thread counts one stretch
// of the input, and then writes one stretch of the output.
#include <stdalign.h>

#include "src/core/every_byte.h"
#include "src/engine/parallel.h"
#include "src/operators/ordering/ordering.h"

// Adding to a counter waits for the last addition to it. So four distant places are counted in
// turn, and bytes in four sets of counters.
enum { streams = 4 };

static size_t count_keys(const struct lutra_ordering* ordering) {
  return (size_t)1 << (8 * ordering->keys.element_size);
}

static size_t counting_size(const struct lutra_ordering* ordering) {
  const size_t counters = ordering->plan.parts * count_keys(ordering);
  if (ordering->keys.element_size == 1) return counters * sizeof(size_t);
  return size_max(counters * sizeof(uint32_t), lutra_quicksort.size(ordering));
}

struct job {
  const struct lutra_ordering* ordering;
  const struct lutra_row* row;
  // By part and key. One of the two is NULL.
  size_t* byte_counters;
  uint32_t* half_counters;
};

// Adds fewer than 2^32 bytes to the counters.
static void count_some_bytes(const struct job* job, size_t first, size_t end, size_t* counters) {
  uint32_t sets[streams][256] = {{0}};
  uint8_t block[lutra_row_block];
  for (size_t count; first < end; first += count) {
    count = dense_step(job->row, end - first);
    const uint8_t* bytes =
        lutra_dense_elements(&job->ordering->keys, job->row, first, count, block);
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
    counters[keys[byte] + 128] += sets[0][byte] + sets[1][byte] + sets[2][byte] + sets[3][byte];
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
  const struct lutra_range range = part_of_row(&job->ordering->plan, part);
  const size_t offset = part * count_keys(job->ordering), end = range.end;
  size_t first = range.begin;
  if (job->half_counters != NULL) {
    count_halves(job, first, end, job->half_counters + offset);
    return;
  }
  memset(job->byte_counters + offset, 0, 256 * sizeof *job->byte_counters);
  for (size_t count; first < end; first += count) {
    count = size_min(end - first, INT32_MAX);
    count_some_bytes(job, first, first + count, job->byte_counters + offset);
  }
}

static void add_counters(uint32_t* restrict sums, const uint32_t* restrict counters) {
  for (size_t i = 0; i < 65536; i++) sums[i] += counters[i];
}

// Into the first part's counters.
static void add_up_parts(const struct job* job) {
  for (size_t part = 1; part < job->ordering->plan.parts; part++) {
    if (job->half_counters != NULL)
      add_counters(job->half_counters, job->half_counters + part * 65536);
    for (size_t i = 0; job->byte_counters != NULL && i < 256; i++)
      job->byte_counters[i] += job->byte_counters[part * 256 + i];
  }
}

ALWAYS_INLINE size_t count_of_key(const struct job* job, bool is_byte, int32_t key) {
  return is_byte ? job->byte_counters[key + 128] : job->half_counters[key + 32768];
}

ALWAYS_INLINE void write_keys(const struct job* job, bool is_byte, size_t part) {
  enum { burst = 8, least_filled_run = 64 };
  const struct lutra_ordering* ordering = job->ordering;
  const struct lutra_range range = part_of_row(&ordering->plan, part);
  const size_t end = range.end;
  size_t first = range.begin;
  int32_t key = -(int32_t)(count_keys(ordering) / 2);
  // How many of `key` are still to be written.
  size_t left = count_of_key(job, is_byte, key);
  while (left <= first) left += count_of_key(job, is_byte, ++key);
  left -= first;

  alignas(64) int32_t keys[lutra_row_block + burst];
  while (first < end) {
    if (is_byte && left >= least_filled_run && job->row->stride == 1) {
      const size_t run = size_min(left, end - first);
      lutra_repeat_key(&ordering->keys, job->row, first, run, key);
      first += run;
      if (first < end) left = count_of_key(job, is_byte, ++key);
      continue;
    }
    const size_t count = size_min(end - first, lutra_row_block);
    // A short run is one burst whatever its length, which leaves no branch to mispredict.
    for (size_t filled = 0;; left = count_of_key(job, is_byte, ++key)) {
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

static void write_part(const void* context, size_t part) {
  const struct job* job = context;
  if (job->byte_counters != NULL) {
    write_keys(job, true, part);
  } else {
    write_keys(job, false, part);
  }
}

static void counting_sort(const struct lutra_ordering* ordering, const struct lutra_row* row,
                          char* memory, pthreadpool_t threadpool) {
  // Adding to one counter again and again is slow, while a partition takes equal keys at once.
  if (ordering->keys.element_size == 2 && lutra_sample_repeats(ordering, row)) {
    lutra_quicksort.order(ordering, row, memory, threadpool);
    return;
  }
  const bool is_byte = ordering->keys.element_size == 1;
  const struct job job = {ordering, row, is_byte ? (size_t*)memory : NULL,
                          is_byte ? NULL : (uint32_t*)memory};
  const size_t parts = ordering->plan.parts;
  lutra_run_tasks(threadpool, count_part, &job, parts);
  add_up_parts(&job);
  lutra_run_tasks(threadpool, write_part, &job, parts);
}

const struct lutra_row_method lutra_counting_sort = {
    counting_size,
    counting_sort,
    {.least_share = 8192, .least_part = 131072, .most_parts = lutra_most_parts}};
