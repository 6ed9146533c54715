// How a strided copy is done: a kernel moves two of its dimensions, and loops go over the others.
#pragma once

#include "src/operators/movement/mover.h"
#include "src/operators/movement/view.h"

enum lutra_copy_strategy {
  lutra_copy_by_rows,
  lutra_copy_by_filling,
  lutra_copy_by_shuffling,
  lutra_copy_by_transposing,
  lutra_copy_by_elements,
};

struct lutra_copy_plan {
  enum lutra_copy_strategy strategy;
  enum lutra_distance distance;
  // A few adjacent elements of the tensors may count as one here.
  size_t element_size;
  // From the caller's addresses to the first element that is moved.
  ptrdiff_t offsets[lutra_copy_operands];
  struct lutra_copy_dimension columns, rows;
  // Threads share out one of those two, the cut dimension, which also goes in chunks. The inner
  // loops run for each chunk.
  bool cuts_columns;
  size_t chunk;
  // The cut dimension is the first of the outer loops, and an item is one of their steps.
  struct lutra_copy_view inner, outer;
  size_t items, item_size;
  struct lutra_block_shuffle shuffle;
};

// The view is not empty.
void lutra_plan_copy(const struct lutra_mover* mover, const struct lutra_copy_view* view,
                     struct lutra_copy_plan* plan);

void lutra_run_copy(const struct lutra_mover* mover, const struct lutra_copy_plan* plan,
                    const char* source, char* destination, pthreadpool_t threadpool);
