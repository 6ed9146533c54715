// Which keys a query sees.
#pragma once

#include "microkernels/datatypes.h"
#include "src/engine/parallel.h"

struct lutra_mask_row {
  // NULL if there is no mask.
  const char* elements;
  ptrdiff_t stride;
  enum lutra_datatype datatype;
};

// The rules that go by a key's place alone. The last query stands at the last key.
static inline struct lutra_range keys_in_reach(size_t keys, size_t later_queries, bool is_causal,
                                               size_t window) {
  const size_t own_end = keys - size_min(keys, later_queries);
  return (struct lutra_range){window == 0 ? 0 : own_end - size_min(own_end, window),
                              is_causal ? own_end : keys};
}

// From `keys.begin` on, up to the first key that the mask hides, or if `hidden` that it shows.
size_t lutra_skip_keys(struct lutra_mask_row mask, struct lutra_range keys, bool hidden);

// Without the hidden keys at either end.
struct lutra_range lutra_trim_keys(struct lutra_mask_row mask, struct lutra_range keys);
