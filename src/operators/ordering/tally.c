// Sorts a long row of a few distinct values by counting each. The values come from a sample. If
// the counts do not add up to the row's length, it has others, and is sorted in the usual way.
#include <stdalign.h>

#include "src/operators/ordering/method.h"
#include "src/platform/stack.h"

enum { samples = 16, most_values = 16, block_length = lutra_has_small_stack ? 512 : 2048 };

struct tally {
  const struct lutra_ordering* ordering;
  const struct lutra_row* row;
  size_t values;
  // In order, and then the last again.
  int32_t keys[most_values];
  // By part and value.
  size_t counts[lutra_most_parts][most_values];
};

static size_t sort_and_drop_repeats(const struct lutra_ordering* ordering, size_t count,
                                    int32_t* keys) {
  ordering->keys.kernels.sort_short(count, keys, NULL, keys, NULL);
  size_t distinct = 1;
  int32_t previous = keys[0];
  for (size_t i = 1; i < count; i++) {
    const int32_t key = keys[i];
    keys[distinct] = key;
    distinct += key != previous;
    previous = key;
  }
  return distinct;
}

// Returns 0 if the samples are nearly all different.
static size_t sample_values(const struct lutra_ordering* ordering, const struct lutra_row* row,
                            int32_t keys[samples]) {
  lutra_sample_keys(&ordering->keys, row, ordering->plan.length, samples, keys);
  const size_t distinct = sort_and_drop_repeats(ordering, samples, keys);
  return distinct + 3 <= samples ? distinct : 0;
}

bool lutra_sample_repeats(const struct lutra_ordering* ordering, const struct lutra_row* row) {
  alignas(64) int32_t keys[samples];
  return sample_values(ordering, row, keys) != 0;
}

// Stops at the first block that has another value.
static void count_part(const void* context, size_t part) {
  struct tally* tally = *(struct tally* const*)context;
  alignas(64) int32_t keys[block_length + lutra_most_slack];
  size_t counts[most_values] = {0};
  const struct lutra_range range = part_of_row(&tally->ordering->plan, part);
  for (size_t first = range.begin, counted = 0; first < range.end && counted == first - range.begin;
       first += block_length) {
    const size_t length = size_min(range.end - first, block_length);
    lutra_load_keys(&tally->ordering->keys, tally->row, first, length, keys);
    for (size_t value = 0; value < tally->values; value += lutra_tallied_keys)
      tally->ordering->keys.kernels.tally(length, keys, tally->keys + value, counts + value);
    counted = 0;
    for (size_t value = 0; value < tally->values; value++) counted += counts[value];
  }
  memcpy(tally->counts[part], counts, sizeof counts);
}

static void write_part(const void* context, size_t part) {
  const struct tally* tally = context;
  const struct lutra_ordering* ordering = tally->ordering;
  const struct lutra_range range = part_of_row(&ordering->plan, part);
  for (size_t value = 0, below = 0; value < tally->values; below += tally->counts[0][value++]) {
    const size_t first = size_max(below, range.begin),
                 stop = size_min(below + tally->counts[0][value], range.end);
    if (first < stop)
      lutra_repeat_key(&ordering->keys, tally->row, first, stop - first, tally->keys[value]);
  }
}

// In pieces, so that the row passes through L1 once.
static bool copy_if_constant(const struct lutra_ordering* ordering, const struct lutra_row* row) {
  enum { piece = 4096 };
  const size_t element_size = ordering->keys.element_size,
               size = ordering->plan.length * element_size;
  if (memcmp(row->input, row->input + element_size, size_min(size - element_size, piece)) != 0)
    return false;
  for (size_t done = 0; done < size; done += piece) {
    const size_t length = size_min(size - done, piece);
    if (done != 0 && memcmp(row->input + done, row->input, length) != 0) return false;
    if (row->values != row->input) memcpy(row->values + done, row->input, length);
  }
  return true;
}

bool lutra_try_tally(const struct lutra_ordering* ordering, const struct lutra_row* row,
                     pthreadpool_t threadpool) {
  alignas(64) int32_t keys[lutra_network_vectors * lutra_most_lanes];
  const size_t sampled = sample_values(ordering, row, keys), parts = ordering->plan.parts;
  if (sampled == 0) return false;
  if (sampled == 1 && parts == 1 && copy_if_constant(ordering, row)) return true;
  const size_t capacity = network_capacity(&ordering->keys.kernels);
  lutra_load_keys(&ordering->keys, row, 0, capacity - sampled, keys + sampled);
  struct tally tally;
  tally.ordering = ordering;
  tally.row = row;
  tally.values = sort_and_drop_repeats(ordering, capacity, keys);
  if (tally.values > most_values) return false;
  for (size_t i = 0; i < most_values; i++) tally.keys[i] = keys[size_min(i, tally.values - 1)];
  lutra_run_tasks(threadpool, count_part, &(struct tally*){&tally}, parts);
  size_t total = 0;
  for (size_t value = 0; value < tally.values; total += tally.counts[0][value++]) {
    for (size_t part = 1; part < parts; part++) tally.counts[0][value] += tally.counts[part][value];
  }
  if (total != ordering->plan.length) return false;
  lutra_run_tasks(threadpool, write_part, &tally, parts);
  return true;
}
