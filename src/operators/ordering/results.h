// Takes what the sorter and the networks give to a row's outputs.
#pragma once

#include "src/operators/ordering/method.h"
#include "src/operators/ordering/sorter.h"

static inline bool sorts_dense_words(const struct lutra_ordering* ordering,
                                     const struct lutra_row* row) {
  return !ordering->is_stable && ordering->keys.element_size == 4 && row->stride == 1;
}

// The run has indices if the ordering is stable, and otherwise keys.
static inline void store_run(const struct lutra_ordering* ordering, const struct lutra_row* row,
                             size_t first, size_t count, const int32_t* run) {
  if (!ordering->is_stable) {
    lutra_store_keys(&ordering->keys, row, first, count, run);
    return;
  }
  if (row->indices != NULL)
    lutra_store_indices(&ordering->keys, &ordering->index_type, row, first, count, run);
  for (size_t i = 0; row->values != NULL && i < count; i++)
    store_value(ordering->keys.element_size, row, first + i, (size_t)run[i]);
}

// Writes a started sorter's results, which are the row's from `first` on.
static inline void store_sorted(const struct lutra_ordering* ordering, const struct lutra_row* row,
                                struct lutra_sorter* sorter, size_t first) {
  if (sorts_dense_words(ordering, row)) {
    lutra_sort_into(sorter, &ordering->keys, (int32_t*)row->values + first);
    return;
  }
  const int32_t* run;
  for (size_t length; (length = lutra_next_run(sorter, &run)) != 0; first += length)
    store_run(ordering, row, first, length, run);
}
