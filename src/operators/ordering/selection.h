// What the two ways to select the first k of a long row have in common.
#pragma once

#include "src/operators/ordering/method.h"

// Candidates are pruned once there are more than this.
static inline size_t most_candidates(size_t k) { return k * 3 / 2 + 64; }

static inline void store_selected(const struct lutra_ordering* ordering,
                                  const struct lutra_row* row, const size_t* indices) {
  for (size_t i = 0; i < ordering->plan.kept; i++) {
    if (row->indices != NULL) store_index(ordering->index_type.datatype, row, i, indices[i]);
    if (row->values != NULL) store_value(ordering->keys.element_size, row, i, indices[i]);
  }
}
