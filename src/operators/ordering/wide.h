// int64 rows. An element is wider than a key, so its key is the top 32 bits of its distance from
// the row's least element. Where that drops bits, the distance's low word, as a second key, settles
// the order of the elements whose keys are equal.
#pragma once

#include "src/operators/ordering/ordering.h"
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

// The rest is for keys that drop bits, and a sorter that nests.

// For a sort, puts the second keys in place of the indices, so that the row is not read again once
// results are written. It leaves the indices of any other ordering.
void lutra_carry_second_keys(const struct lutra_ordering* ordering, const struct lutra_row* row,
                             size_t count, int32_t* indices);

// As store_sorted.
void lutra_settle_and_store(const struct lutra_ordering* ordering, const struct lutra_row* row,
                            struct lutra_sorter* sorter, size_t first);
