// int64 rows. An element is wider than a key, so its key is the top 32 bits of its distance from
// the row's least element. Where that drops bits, the distance's low word, as a second key, decides
// the order of the elements whose keys are equal.
#pragma once

#include "src/operators/ordering/method.h"
#include "src/operators/ordering/sorter.h"

static inline bool drops_bits(const struct lutra_keys* keys) {
  return keys->wide.format.dropped_bits != 0;
}

// Rises in the order that is wanted.
static inline int64_t wide_rank(int64_t element, int32_t flip) { return element ^ flip; }

// Of at least one element.
struct lutra_wide_range lutra_find_wide_range(const struct lutra_keys* keys,
                                              const struct lutra_row* row, size_t first,
                                              size_t count);

// A sort's keys carry their second keys in place of indices, so that the row is not read again once
// results are written.
static inline bool carries_second_keys(const struct lutra_ordering* ordering) {
  return drops_bits(&ordering->keys) && !ordering->is_stable;
}

static inline struct lutra_wide_keys second_keys_of(const struct lutra_keys* keys) {
  struct lutra_wide_keys second = keys->wide;
  second.format.dropped_bits = 0;
  return second;
}

// Of the elements at those indices. `second_keys` may be `indices`.
void lutra_pick_second_keys(const struct lutra_keys* keys, const struct lutra_row* row,
                            size_t count, const int32_t* indices, int32_t* second_keys);

// As store_sorted, for keys that drop bits and a sorter that nests.
void lutra_break_ties_and_store(const struct lutra_ordering* ordering, const struct lutra_row* row,
                                struct lutra_sorter* sorter, size_t first);
