// The loops of gather and scatter. They go over the dense tensor, which is gather's output or
// scatter's updates, and each step's index says where along the axis it is in the data.
#pragma once

#include "microkernels/take/kernels.h"
#include "src/core/iterator.h"

enum { lutra_indexed_data, lutra_indexed_indices, lutra_indexed_dense, lutra_indexed_operands };

struct lutra_indexed_loops {
  // From create.
  size_t element_size, index_size;
  bool writes_data;
  lutra_indexed_fn* move;
  // NULL, or the add of two rows, which is quicker than `move` on long items.
  const struct lutra_kernel* add_rows;
  // From reshape. The data's stride along the axis is 0 here.
  struct lutra_loops loops;
  ptrdiff_t strides[lutra_indexed_operands][LUTRA_MAX_DIMS];
  size_t length, axis_stride;
  // From planning: the dimension that threads share, or the rank if there is none.
  size_t shared;
};

// No extent is 0.
void lutra_plan_indexed_loops(struct lutra_indexed_loops* plan);

// The indices have been checked. `addresses` is by operand.
void lutra_run_indexed_loops(const struct lutra_indexed_loops* plan, char* const addresses[],
                             pthreadpool_t threadpool);
