// Pads in any mode, and cuts. Along each dimension the output is a series of segments, in each of
// which the input's index goes up, goes down or stays, or the value fills in.
#pragma once

#include "src/operators/movement/mover.h"

// Of the input's `extent` elements, `kept` from `first` on go between the two paddings.
struct lutra_pad_axis {
  size_t extent, first, kept, before, after;
};

struct lutra_segmented_pad {
  enum lutra_pad_mode mode;
  // From repeat_in_word.
  uint64_t padding;
  // An item is the innermost dimensions that stay as they are.
  size_t element_size, item_size;
  // The other dimensions from the inside out, of which there are at least two: the columns, the
  // rows, and those that number the matrices.
  size_t rank;
  struct lutra_pad_axis axes[LUTRA_MAX_DIMS];
};

// The axes are outermost first, and one of them changes. The output is not empty, its size has
// been checked, and the mode has elements to repeat.
void lutra_plan_segmented_pad(enum lutra_pad_mode mode, size_t element_size, uint64_t padding,
                              size_t rank, const struct lutra_pad_axis axes[],
                              struct lutra_segmented_pad* plan);

void lutra_run_segmented_pad(const struct lutra_mover* mover,
                             const struct lutra_segmented_pad* plan, const char* input,
                             char* output, pthreadpool_t threadpool);
