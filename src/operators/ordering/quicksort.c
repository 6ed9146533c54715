// Orders a row with the sorter. To share a row, each thread sorts one range of keys.
#include <stdalign.h>

#include "src/operators/ordering/results.h"
#include "src/operators/ordering/wide.h"

static enum lutra_sorter_kind sorter_kind(const struct lutra_ordering* ordering) {
  if (drops_bits(&ordering->keys)) return lutra_sorter_nesting;
  return ordering->is_stable ? lutra_sorter_indexed : lutra_sorter_plain;
}

static size_t quicksort_size(const struct lutra_ordering* ordering) {
  const size_t length = ordering->plan.length;
  // Any int64 row may turn out to drop bits.
  const enum lutra_sorter_kind kind =
      is_wide(&ordering->keys) ? lutra_sorter_nesting : sorter_kind(ordering);
  const size_t size = lutra_sorter_size(&ordering->keys.kernels, length, kind);
  // The parts divide the keys between them, but each has a sorter's overhead.
  const size_t overhead = size - length * (kind == lutra_sorter_plain ? 8 : 16);
  return size + (ordering->plan.parts - 1) * round_up(overhead + 512, 64);
}

static void finish(const struct lutra_ordering* ordering, const struct lutra_row* row,
                   struct lutra_sorter* sorter, size_t first) {
  if (drops_bits(&ordering->keys)) {
    lutra_break_ties_and_store(ordering, row, sorter, first);
  } else {
    store_sorted(ordering, row, sorter, first);
  }
}

struct split_row {
  const struct lutra_ordering* ordering;
  const struct lutra_row* row;
  // By part. One that would have no keys may have a range that ends before it starts.
  struct lutra_key_range* ranges;
  struct lutra_sorter* sorters;
  // How many keys come before each part's: in each stretch of the row, and then in all of it.
  size_t (*counts)[lutra_most_parts];
  size_t* firsts;
};

static void choose_ranges(const struct split_row* split, char* memory) {
  enum { samples = 2048 };
  const struct lutra_ordering_plan* plan = &split->ordering->plan;
  struct lutra_sorter sorter =
      lutra_make_sorter(&split->ordering->keys.kernels, memory, samples, lutra_sorter_plain);
  lutra_sample_keys(&split->ordering->keys, split->row, plan->length, samples, sorter.arrays.keys);
  lutra_start_sorter(&sorter, samples, samples);
  for (size_t part = 0; part < plan->parts; part++)
    split->ranges[part] = (struct lutra_key_range){INT32_MIN, INT32_MAX};
  const int32_t* run;
  for (size_t part = 1, first = 0, length; (length = lutra_next_run(&sorter, &run)) != 0;
       first += length) {
    for (; part < plan->parts && samples * part / plan->parts < first + length; part++) {
      const int32_t key = run[samples * part / plan->parts - first];
      split->ranges[part].low = key + (key == INT32_MIN);
      split->ranges[part - 1].high = split->ranges[part].low - 1;
    }
  }
}

static void count_stretch(const void* context, size_t stretch) {
  const struct split_row* split = context;
  const struct lutra_ordering_plan* plan = &split->ordering->plan;
  alignas(64) int32_t keys[lutra_row_block + lutra_most_slack];
  size_t counts[lutra_most_parts] = {0};
  const struct lutra_range range = part_of_row(plan, stretch);
  for (size_t first = range.begin; first < range.end; first += lutra_row_block) {
    size_t count = size_min(range.end - first, lutra_row_block);
    lutra_load_keys(&split->ordering->keys, split->row, first, count, keys);
    for (size_t part = plan->parts - 1; part != 0; part--) {
      const struct lutra_key_range before = {INT32_MIN, split->ranges[part - 1].high};
      count = split->ordering->keys.kernels.collect(count, keys, 0, before,
                                                    (struct lutra_keyed){keys, NULL});
      counts[part] += count;
    }
  }
  memcpy(split->counts[stretch], counts, sizeof counts);
}

static bool has_results(const struct split_row* split, size_t part) {
  return split->firsts[part] < size_min(split->firsts[part + 1], split->ordering->plan.kept);
}

static void collect_part(const void* context, size_t part) {
  const struct split_row* split = context;
  const size_t length = has_results(split, part) ? split->ordering->plan.length : 0;
  alignas(64) int32_t keys[lutra_row_block + lutra_most_slack];
  struct lutra_keyed to = split->sorters[part].arrays;
  for (size_t first = 0; first < length; first += lutra_row_block) {
    const size_t count = size_min(length - first, lutra_row_block);
    lutra_load_keys(&split->ordering->keys, split->row, first, count, keys);
    const size_t kept =
        split->ordering->keys.kernels.collect(count, keys, (int32_t)first, split->ranges[part], to);
    if (carries_second_keys(split->ordering))
      lutra_pick_second_keys(&split->ordering->keys, split->row, kept, to.indices, to.indices);
    to.keys += kept;
    if (to.indices != NULL) to.indices += kept;
  }
}

static void sort_part(const void* context, size_t part) {
  const struct split_row* split = context;
  if (!has_results(split, part)) return;
  struct lutra_sorter sorter = split->sorters[part];
  const size_t first = split->firsts[part], count = split->firsts[part + 1] - first;
  lutra_start_sorter(&sorter, count, size_min(count, split->ordering->plan.kept - first));
  finish(split->ordering, split->row, &sorter, first);
}

// All of the row is read before any of it is written, so it may be sorted in place.
static void sort_in_parts(const struct lutra_ordering* ordering, const struct lutra_row* row,
                          char* memory, pthreadpool_t threadpool) {
  const size_t parts = ordering->plan.parts;
  struct lutra_key_range ranges[lutra_most_parts];
  struct lutra_sorter sorters[lutra_most_parts];
  size_t counts[lutra_most_parts][lutra_most_parts], firsts[lutra_most_parts + 1] = {0};
  const struct split_row split = {ordering, row, ranges, sorters, counts, firsts};
  choose_ranges(&split, memory);
  lutra_run_tasks(threadpool, count_stretch, &split, parts);
  for (size_t stretch = 0; stretch < parts; stretch++) {
    for (size_t part = 0; part < parts; part++) firsts[part] += counts[stretch][part];
  }
  firsts[parts] = ordering->plan.length;
  for (size_t part = 0; part < parts; part++) {
    const size_t count = firsts[part + 1] - firsts[part];
    sorters[part] =
        lutra_make_sorter(&ordering->keys.kernels, memory, count, sorter_kind(ordering));
    memory += lutra_sorter_size(&ordering->keys.kernels, count, sorter_kind(ordering));
  }
  lutra_run_tasks(threadpool, collect_part, &split, parts);
  lutra_run_tasks(threadpool, sort_part, &split, parts);
}

static void sort_row(const struct lutra_ordering* ordering, const struct lutra_row* row,
                     char* memory, pthreadpool_t threadpool) {
  if (ordering->plan.parts > 1 && threadpool != NULL) {
    sort_in_parts(ordering, row, memory, threadpool);
    return;
  }
  const size_t length = ordering->plan.length;
  struct lutra_sorter sorter =
      lutra_make_sorter(&ordering->keys.kernels, memory, length, sorter_kind(ordering));
  const struct lutra_wide_keys second_keys = second_keys_of(&ordering->keys);
  lutra_start_on_row(&sorter, &ordering->keys, carries_second_keys(ordering) ? &second_keys : NULL,
                     row, length, ordering->plan.kept);
  finish(ordering, row, &sorter, 0);
}

// Fits the keys to the row's range first.
__attribute__((noinline)) static void sort_wide_row(const struct lutra_ordering* ordering,
                                                    const struct lutra_row* row, char* memory,
                                                    pthreadpool_t threadpool) {
  const struct lutra_wide_range range =
      lutra_find_wide_range(&ordering->keys, row, 0, ordering->plan.length);
  struct lutra_ordering fitted = *ordering;
  fitted.keys.wide.format.least = (uint64_t)range.low;
  fitted.keys.wide.format.dropped_bits =
      bit_width(((uint64_t)range.high - (uint64_t)range.low) >> 32);
  sort_row(&fitted, row, memory, threadpool);
}

static void quicksort(const struct lutra_ordering* ordering, const struct lutra_row* row,
                      char* memory, pthreadpool_t threadpool) {
  (is_wide(&ordering->keys) ? sort_wide_row : sort_row)(ordering, row, memory, threadpool);
}

const struct lutra_row_method lutra_quicksort = {
    quicksort_size,
    quicksort,
    {.least_share = 2048, .least_part = 16384, .most_parts = lutra_most_parts}};

static size_t network_size(const struct lutra_ordering* ordering) {
  return round_up((ordering->plan.length + lutra_most_slack) * sizeof(int32_t), 64);
}

static void sort_by_network(const struct lutra_ordering* ordering, const struct lutra_row* row,
                            char* memory, pthreadpool_t threadpool) {
  (void)threadpool;
  const size_t length = ordering->plan.length;
  const struct lutra_key_format* format = word_format(&ordering->keys);
  if (sorts_dense_words(ordering, row)) {
    ordering->keys.kernels.sort_short(length, row->input, format, row->values, format);
    return;
  }
  int32_t* keys = (int32_t*)memory;
  lutra_load_keys(&ordering->keys, row, 0, length, keys);
  if (ordering->is_stable) {
    ordering->keys.kernels.argsort_short(length, keys, NULL);
  } else {
    ordering->keys.kernels.sort_short(length, keys, NULL, keys, NULL);
  }
  store_run(ordering, row, 0, ordering->plan.kept, keys);
}

const struct lutra_row_method lutra_network_sort = {
    network_size, sort_by_network, {.least_share = 2048, .least_part = SIZE_MAX, .most_parts = 1}};
