// The map engine: takes a program over tensors of any shape and strides, tile by tile.
//
// A kernel wants long dense rows. The two innermost dimensions are the columns and the rows, and a
// tile is part of a long row, several short ones, or a rectangle where a tensor is transposed. An
// operand that is not dense across the tile is staged: copied through a small buffer. Broadcasting
// works the same way, with a stride of 0. Where those two dimensions are tiny, the columns span
// several, and the rows are the next.
#pragma once

#include "src/core/iterator.h"
#include "src/core/target.h"
#include "src/engine/program.h"
#include "src/platform/stack.h"

enum {
  // Kernels run fastest on multiples of this many elements.
  lutra_whole_block = 128,
  // A job this small skips threads, prefetching and alignment, which would cost more than they
  // save.
  lutra_few_elements = 512,
  // The most columns that span several dimensions.
  lutra_most_folded = 128,
  // Of each buffer that a task works in. A small stack has no room to pad them all to a vector.
  lutra_stage_alignment = lutra_has_small_stack ? 8 : 128,
};

// How a task goes through its share of the elements.
enum lutra_walk {
  // For any plan.
  lutra_walk_tile_by_tile,
  // For one instruction whose staged operands are the same in each tile down the rows: the tiles
  // become the rows of one kernel call.
  lutra_walk_tiles_at_once,
  // For one instruction and one row, with nothing staged.
  lutra_walk_one_row,
};

struct lutra_map_plan {
  size_t elements;
  enum lutra_walk walk;
  // A bit for each operand. One that repeats is one element all along a row, and needs no staging.
  uint16_t staged, repeats, prefetched, streamed;
  // The staged inputs whose elements are not evenly spaced along a row.
  uint16_t uneven;
  // How many dimensions the columns span, and how many elements that is.
  size_t column_rank, row_length;
  size_t tile_rows, tile_columns;
  struct lutra_loops loops;
  ptrdiff_t strides[lutra_most_operands][LUTRA_MAX_DIMS];
};

// Plans for the caller's loops and strides, none of which is negative. It reorders and merges them.
// Only the strides of the program's operands are read.
void lutra_plan_map(struct lutra_map_plan* plan, const struct lutra_program* program,
                    const struct lutra_target* target);

static inline void plan_dense_map(struct lutra_map_plan* plan, const struct lutra_program* program,
                                  const struct lutra_target* target, size_t elements) {
  plan->loops.rank = 1;
  plan->loops.extents[0] = elements;
  for (size_t operand = 0; operand < program->operands; operand++)
    plan->strides[operand][0] = program->element_sizes[operand];
  if (program->length == 1 && elements <= lutra_few_elements) {
    plan->prefetched = plan->repeats = plan->streamed = 0;
    plan->elements = elements;
    plan->walk = lutra_walk_one_row;
  } else {
    lutra_plan_map(plan, program, target);
  }
}

// `addresses` is by operand.
void lutra_run_map(const struct lutra_map_plan* plan, const struct lutra_program* program,
                   const struct lutra_target* target, char* const addresses[],
                   pthreadpool_t threadpool);

// Plans and runs a step of one input on adjacent elements.
void lutra_run_dense_step(struct lutra_single_step* single, const struct lutra_target* target,
                          size_t count, const void* input, void* output, pthreadpool_t threadpool);
