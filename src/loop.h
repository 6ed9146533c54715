// The loop engine: takes a program over tensors of any shape and strides, tile by tile.
//
// A kernel wants long dense rows. The two innermost dimensions are the columns and the rows, and a
// tile is part of a long row, several short ones, or a rectangle where a tensor is transposed. An
// operand that is not dense across the tile is staged: copied through a small buffer. Broadcasting
// works the same way, with a stride of 0.
#pragma once

#include "src/step.h"

struct lutra_dimension {
  size_t extent;
  // In bytes, by operand.
  size_t strides[lutra_most_operands];
};

enum {
  // What the staged operands and the temporaries share. It fits any L1 cache, beside the data that
  // streams past.
  lutra_stage_size = 16384,
  // Kernels run fastest on multiples of this many elements.
  lutra_whole_block = 128,
  // Up to here, neither threads, prefetching nor alignment repays the time spent deciding on it.
  lutra_few_elements = 512,
};

struct lutra_loop {
  size_t elements;
  size_t rank;
  size_t tile_rows, tile_columns;
  // A bit for each operand. One that repeats is one element all along a row, and needs no staging.
  uint16_t staged, repeats, prefetched, streamed;
  // The bit of a streamed output that takes several steps. All but the last work in a buffer.
  uint16_t held_back;
  // There is one step, and whatever is staged is the same in each tile down the rows.
  bool takes_tiles_at_once;
  // There is one step and one row, and nothing is staged.
  bool is_one_row;
  // Innermost first.
  struct lutra_dimension dimensions[LUTRA_MAX_DIMS];
};

// Plans for the caller's rank and dimensions, whose sizes do not overflow. It reorders and merges
// them. Only the strides of the program's operands are read.
void lutra_plan_loop(struct lutra_loop* loop, const struct lutra_program* program);

static inline void plan_dense_loop(struct lutra_loop* loop, const struct lutra_program* program,
                                   size_t elements) {
  loop->rank = 1;
  loop->dimensions[0].extent = elements;
  for (size_t operand = 0; operand < program->operands; operand++)
    loop->dimensions[0].strides[operand] = program->element_sizes[operand];
  if (program->step_count == 1 && elements <= lutra_few_elements) {
    loop->prefetched = loop->repeats = loop->streamed = 0;
    loop->elements = elements;
    loop->is_one_row = true;
  } else {
    lutra_plan_loop(loop, program);
  }
}

// `addresses` is by operand.
void lutra_run_loop(const struct lutra_loop* loop, const struct lutra_program* program,
                    char* const addresses[], pthreadpool_t threadpool);
