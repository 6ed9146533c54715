// A stable quicksort that gives its result a run at a time, from the lowest keys up, and does no
// work for the runs that are never asked for.
//
// The unsorted segments lie on two stacks. A partition moves the top segment's low keys to the top
// of the other stack, so both sides keep their order and the next work is on data that is in cache.
#pragma once

#include "src/operators/ordering/row.h"

struct lutra_segment {
  // Offsets into the arrays: where it is, and the top of the other stack.
  size_t start, spare;
  size_t count;
  // No key lies outside this.
  struct lutra_key_range range;
  // How many more pivots may come from samples. After that they halve the range, 32 times at most.
  unsigned sampled_pivots;
};

struct lutra_sorter {
  const struct lutra_key_kernels* kernels;
  // The caller fills these before lutra_start_sorter.
  struct lutra_keyed arrays;
  size_t second_stack;
  struct lutra_segment* segments;
  size_t pending;
  // How many more results the caller wants.
  size_t wanted;
};

enum lutra_sorter_kind {
  lutra_sorter_plain,
  // Indices travel with the keys.
  lutra_sorter_indexed,
  // The same, and with room for lutra_nest_sorter.
  lutra_sorter_nesting,
};

// The bytes that a sorter of up to `capacity` keys needs. A multiple of 64, as its address must be.
size_t lutra_sorter_size(const struct lutra_key_kernels* kernels, size_t capacity,
                         enum lutra_sorter_kind kind);
struct lutra_sorter lutra_make_sorter(const struct lutra_key_kernels* kernels, char* memory,
                                      size_t capacity, enum lutra_sorter_kind kind);

static inline struct lutra_keyed arrays_at(const struct lutra_sorter* sorter, size_t offset) {
  int32_t* indices = sorter->arrays.indices;
  return (struct lutra_keyed){sorter->arrays.keys + offset, indices ? indices + offset : NULL};
}

// Fills a sorter's indices from `start` up.
void lutra_count_up(size_t start, size_t count, int32_t* indices);

// For 0 < wanted <= count.
void lutra_start_sorter(struct lutra_sorter* sorter, size_t count, size_t wanted);

// The same for a whole row, which it loads. `carried`, unless it is NULL, gives what travels with
// the keys in place of their indices.
void lutra_start_on_row(struct lutra_sorter* sorter, const struct lutra_keys* keys,
                        const struct lutra_wide_keys* carried, const struct lutra_row* row,
                        size_t count, size_t wanted);

// The next sorted keys, or their indices if there are any. They last until the next call. Returns
// how many, which is 0 once all that were wanted have been given.
size_t lutra_next_run(struct lutra_sorter* sorter, const int32_t** run);

// In place of the runs, where all the keys are wanted: writes them as adjacent 32-bit elements.
void lutra_sort_into(struct lutra_sorter* sorter, const struct lutra_keys* keys, int32_t* output);

// In place of the runs: the lowest segment, not yet sorted, once it fits a network or all its keys
// are equal. Its spare room is as long as it is. The caller lowers `wanted`.
struct lutra_segment lutra_next_leaf(struct lutra_sorter* sorter);

// A started sorter for that leaf, whose keys the caller may replace. It lasts until the next leaf.
struct lutra_sorter lutra_nest_sorter(const struct lutra_sorter* sorter, struct lutra_segment leaf,
                                      size_t wanted);

// Sorts as far as it takes to return the last key wanted.
int32_t lutra_last_wanted_key(struct lutra_sorter* sorter);
