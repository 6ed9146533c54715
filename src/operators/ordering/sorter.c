#include "src/operators/ordering/sorter.h"

#include <stdalign.h>

enum {
  // In keys: segments start on cache lines.
  alignment = 16,
  // From here on, a better pivot is worth a larger sample.
  long_segment = 3000,
  most_samples = 64,
};

static unsigned sampled_pivots(size_t count) { return 2 * bit_width(count); }

static size_t most_segments(const struct lutra_key_kernels* kernels, size_t capacity,
                            enum lutra_sorter_kind kind) {
  // One for each pivot: the sampled ones, 32 that halve the range, and a few to spare.
  const size_t depth = sampled_pivots(capacity) + 35;
  if (capacity <= network_capacity(kernels)) return 1;
  return kind == lutra_sorter_nesting ? 2 * depth : depth;
}

static size_t stack_length(const struct lutra_key_kernels* kernels, size_t capacity,
                           enum lutra_sorter_kind kind) {
  const size_t slack =
      lutra_slack_vectors * kernels->lanes + alignment * most_segments(kernels, capacity, kind);
  return round_up(capacity + slack, alignment);
}

size_t lutra_sorter_size(const struct lutra_key_kernels* kernels, size_t capacity,
                         enum lutra_sorter_kind kind) {
  const bool has_indices = kind != lutra_sorter_plain;
  return stack_length(kernels, capacity, kind) * sizeof(int32_t) * (has_indices ? 4 : 2) +
         round_up(most_segments(kernels, capacity, kind) * sizeof(struct lutra_segment), 64);
}

struct lutra_sorter lutra_make_sorter(const struct lutra_key_kernels* kernels, char* memory,
                                      size_t capacity, enum lutra_sorter_kind kind) {
  const bool has_indices = kind != lutra_sorter_plain;
  const size_t length = stack_length(kernels, capacity, kind);
  int32_t* keys = (int32_t*)memory;
  return (struct lutra_sorter){
      .kernels = kernels,
      .arrays = {keys, has_indices ? keys + 2 * length : NULL},
      .second_stack = length,
      .segments = (struct lutra_segment*)(keys + (has_indices ? 4 : 2) * length)};
}

void lutra_count_up(size_t start, size_t count, int32_t* indices) {
  for (size_t first = 0; first < count; first += alignment) {
    _Pragma("GCC unroll 16") for (uint32_t i = 0; i < alignment; i++) indices[first + i] =
        (int32_t)((uint32_t)(start + first) + i);
  }
}

void lutra_start_sorter(struct lutra_sorter* sorter, size_t count, size_t wanted) {
  sorter->segments[0] = (struct lutra_segment){
      0, sorter->second_stack, count, {INT32_MIN, INT32_MAX}, sampled_pivots(count)};
  sorter->pending = 1;
  sorter->wanted = wanted;
}

static inline int32_t median(int32_t a, int32_t b, int32_t c) {
  const int32_t low = a < b ? a : b, high = a < b ? b : a;
  const int32_t capped = high < c ? high : c;
  return low < capped ? capped : low;
}

static inline int32_t median_sample(const int32_t* keys, size_t step, uint32_t first) {
  return median(keys[sample_place(step, first)], keys[sample_place(step, first + 3)],
                keys[sample_place(step, first + 6)]);
}

struct estimate {
  int32_t pivot;
  bool seems_constant;
};

ALWAYS_INLINE struct estimate estimate_median(const int32_t* keys, size_t count) {
  const size_t step = count / 9;
  const int32_t a = median_sample(keys, step, 0), b = median_sample(keys, step, 1),
                c = median_sample(keys, step, 2);
  return (struct estimate){median(a, b, c), ((a ^ b) | (a ^ c)) == 0};
}

// Aims at the middle, or if few are wanted, a little past them.
__attribute__((noinline)) static struct estimate estimate_cut(
    const struct lutra_key_kernels* kernels, const int32_t* keys, size_t count, size_t wanted) {
  alignas(64) int32_t samples[most_samples];
  const size_t taken = size_min(most_samples, network_capacity(kernels)), step = count / taken;
  for (uint32_t i = 0; i < taken; i++) samples[i] = keys[sample_place(step, i)];
  kernels->sort_short(taken, samples, NULL, samples, NULL);
  size_t cut = size_min(taken / 2, wanted / step * 5 / 4 + 2);
  // Nothing may be below the least sample.
  while (samples[cut] == samples[0] && cut + 1 < taken) cut++;
  return (struct estimate){samples[cut], samples[cut] == samples[0]};
}

// Above the range's low end, so that every partition narrows both sides' ranges. May narrow the
// range to one key instead.
ALWAYS_INLINE int32_t choose_pivot(const struct lutra_key_kernels* kernels, const int32_t* keys,
                                   struct lutra_segment* segment, size_t wanted) {
  struct lutra_key_range* range = &segment->range;
  int32_t pivot;
  if (segment->sampled_pivots == 0) {
    *range = kernels->key_range(segment->count, keys);
    pivot = (int32_t)(((int64_t)range->low + range->high + 1) >> 1);
  } else {
    const struct estimate estimate = segment->count < long_segment
                                         ? estimate_median(keys, segment->count)
                                         : estimate_cut(kernels, keys, segment->count, wanted);
    if (estimate.seems_constant) *range = kernels->key_range(segment->count, keys);
    segment->sampled_pivots--;
    pivot = estimate.pivot;
  }
  return pivot + (pivot == range->low && pivot != range->high);
}

// Once `moved` keys have gone: leaves the high side pending, and makes the segment its low side.
ALWAYS_INLINE void divide(struct lutra_sorter* sorter, struct lutra_segment* segment, int32_t pivot,
                          size_t moved) {
  if (moved == 0) {
    segment->range.low = pivot;
    return;
  }
  const size_t left = segment->count - moved;
  sorter->segments[sorter->pending] = (struct lutra_segment){
      segment->start, segment->spare, left, {pivot, segment->range.high}, segment->sampled_pivots};
  sorter->pending += left != 0;
  *segment = (struct lutra_segment){segment->spare,
                                    segment->start + round_up(left, alignment),
                                    moved,
                                    {segment->range.low, pivot - 1},
                                    segment->sampled_pivots};
}

void lutra_start_on_row(struct lutra_sorter* sorter, const struct lutra_keys* keys,
                        const struct lutra_wide_keys* carried, const struct lutra_row* row,
                        size_t count, size_t wanted) {
  // A row that outgrows L1 has its first partition while each block is still there.
  enum { block_length = 1024, least_blocks = 16 };
  lutra_start_sorter(sorter, count, wanted);
  struct estimate estimate = {.seems_constant = true};
  if (count >= (size_t)least_blocks * block_length) {
    lutra_sample_keys(keys, row, count, most_samples, sorter->arrays.keys);
    estimate = estimate_cut(sorter->kernels, sorter->arrays.keys, most_samples,
                            wanted / (count / most_samples));
  }
  const size_t step = estimate.seems_constant ? count : block_length;
  size_t moved = 0;
  for (size_t first = 0; first < count; first += step) {
    const size_t length = size_min(count - first, step);
    const struct lutra_keyed block = arrays_at(sorter, first - moved);
    lutra_load_keys(keys, row, first, length, block.keys);
    if (carried != NULL) {
      lutra_load_wide_keys(carried, row, first, length, block.indices);
    } else if (block.indices != NULL) {
      lutra_count_up(first, length, block.indices);
    }
    if (estimate.seems_constant) return;
    moved += sorter->kernels->partition(length, block, estimate.pivot,
                                        arrays_at(sorter, sorter->second_stack + moved));
  }
  struct lutra_segment segment = sorter->segments[--sorter->pending];
  divide(sorter, &segment, estimate.pivot, moved);
  sorter->segments[sorter->pending++] = segment;
}

// The lowest segment, once it fits a network or all its keys are equal.
ALWAYS_INLINE struct lutra_segment next_leaf(struct lutra_sorter* sorter) {
  struct lutra_segment segment = sorter->segments[--sorter->pending];
  while (segment.count > network_capacity(sorter->kernels) &&
         segment.range.low != segment.range.high) {
    const int32_t pivot = choose_pivot(sorter->kernels, sorter->arrays.keys + segment.start,
                                       &segment, sorter->wanted);
    if (segment.range.low == segment.range.high) break;
    divide(sorter, &segment, pivot,
           sorter->kernels->partition(segment.count, arrays_at(sorter, segment.start), pivot,
                                      arrays_at(sorter, segment.spare)));
  }
  return segment;
}

struct lutra_segment lutra_next_leaf(struct lutra_sorter* sorter) {
  return next_leaf(sorter);
}

struct lutra_sorter lutra_nest_sorter(const struct lutra_sorter* sorter, struct lutra_segment leaf,
                                      size_t wanted) {
  struct lutra_sorter nested = *sorter;
  nested.segments += sorter->pending;
  lutra_start_sorter(&nested, leaf.count, wanted);
  nested.segments[0].start = leaf.start;
  nested.segments[0].spare = leaf.spare;
  return nested;
}

void lutra_sort_into(struct lutra_sorter* sorter, const struct lutra_keys* keys, int32_t* output) {
  while (sorter->wanted != 0) {
    const struct lutra_segment segment = next_leaf(sorter);
    const int32_t* leaf = sorter->arrays.keys + segment.start;
    if (segment.range.low == segment.range.high) {
      lutra_store_keys(keys, &(struct lutra_row){.values = (char*)output, .stride = 1}, 0,
                       segment.count, leaf);
    } else {
      sorter->kernels->sort_short(segment.count, leaf, NULL, output, word_format(keys));
    }
    output += segment.count;
    sorter->wanted -= segment.count;
  }
}

size_t lutra_next_run(struct lutra_sorter* sorter, const int32_t** run) {
  if (sorter->wanted == 0) return 0;
  const struct lutra_segment segment = next_leaf(sorter);
  const struct lutra_keyed arrays = arrays_at(sorter, segment.start);
  *run = arrays.keys;
  if (segment.range.low == segment.range.high) {
    if (arrays.indices != NULL) *run = arrays.indices;
  } else if (arrays.indices != NULL) {
    sorter->kernels->argsort_short(segment.count, arrays.keys, arrays.indices);
  } else {
    sorter->kernels->sort_short(segment.count, arrays.keys, NULL, arrays.keys, NULL);
  }
  const size_t count = size_min(segment.count, sorter->wanted);
  sorter->wanted -= count;
  return count;
}

int32_t lutra_last_wanted_key(struct lutra_sorter* sorter) {
  int32_t last = 0;
  const int32_t* run;
  for (size_t count; (count = lutra_next_run(sorter, &run)) != 0;) last = run[count - 1];
  return last;
}
