// The axis engine: takes a family's function over the rows along one axis, on a pool's threads.
//
// Each tensor is seen as [outer, length, inner], and a row is the `length` elements at one outer
// and one inner index. The tensors have the same rows, but each has its own length. With an inner
// of 1, a row's elements are adjacent. Otherwise rows lie side by side, and the function gets a
// group of neighbours: where they are, or staged, which is transposed into adjacent elements.
#pragma once

#include "src/core/target.h"
#include "src/core/workspace.h"

enum { lutra_most_axis_tensors = 4 };

struct lutra_axis_tensor {
  // 0 for one that this operator lacks.
  size_t element_size;
  size_t length;
  // In elements, from one outer index to the next. 0 means dense.
  size_t outer_stride;
  bool is_output;
  // For an output of the first tensor's size, if the function can work in place. It is then staged
  // where the first tensor is.
  bool may_replace_input;
};

enum lutra_axis_staging {
  lutra_axis_unstaged,
  // An odd number of cache lines from row to row, so that the rows fall in different cache sets.
  lutra_axis_staged_apart,
  // No gaps, for kernels that take short rows as one long one.
  lutra_axis_staged_densely,
};

struct lutra_axis {
  // From the family. None is 0, nor is the first tensor's length.
  size_t outer, inner;
  struct lutra_axis_tensor tensors[lutra_most_axis_tensors];
  // A worker's memory is on its stack, and not in the workspace, if it has no more bytes than this.
  size_t most_on_stack;
  // Each worker is a thread with memory of its own, and takes whole rows. Where there are too few
  // rows, a single worker splits each into this many parts instead.
  size_t workers, parts;
  // How many neighbouring rows the function gets at most, where inner is not 1.
  size_t group;
  enum lutra_axis_staging staging;
  // A worker's memory is its scratch and then the staged rows of each tensor.
  size_t worker_size, staged_offsets[lutra_most_axis_tensors];
};

// When threads pay for a family's work, in elements of the first tensor.
struct lutra_axis_costs {
  // The least that is worth waking a thread for: as whole rows, and as a part of one row.
  size_t least_share, least_part;
  size_t most_parts;
};

// The first step of planning: chooses the workers and the parts, and a group of 1. The family may
// then choose the group and the staging itself, or call lutra_try_staging.
void lutra_share_axis(struct lutra_axis* axis, struct lutra_axis_costs costs,
                      pthreadpool_t threadpool);

// Staging reads each cache line once for all the rows in it, where one row at a time would not.
// This stages unless a worker would have only one row, or too much memory beside scratch_size.
void lutra_try_staging(struct lutra_axis* axis, size_t scratch_size);

// The last step. scratch_size is what the function needs for a worker, from carve. The
// workspace may have any alignment, and has 0 bytes if the workers need none.
enum lutra_status lutra_size_axis_workspace(struct lutra_axis* axis, size_t scratch_size,
                                            size_t* workspace_size);

// What the function gets at a time. The arrays are by tensor.
struct lutra_axis_rows {
  size_t count;
  // The first one's number, which is outer index * inner + inner index.
  size_t first;
  // The first element of the first row, or NULL for a tensor that is absent or not wanted.
  char* data[lutra_most_axis_tensors];
  // In bytes, from one row to the next.
  size_t pitches[lutra_most_axis_tensors];
  // In elements, along a row of any tensor.
  size_t stride;
  // The worker's own, aligned to 64 bytes.
  char* scratch;
  // For the parts of a row, if there is a single worker. Otherwise NULL.
  pthreadpool_t threadpool;
};

// It runs in the default floating-point environment.
typedef void lutra_axis_fn(const void* job, const struct lutra_axis_rows* rows);

// `addresses` is by tensor, and NULL for one that is not wanted.
void lutra_run_axis(const struct lutra_axis* axis, const struct lutra_target* target,
                    char* const addresses[lutra_most_axis_tensors], void* workspace,
                    lutra_axis_fn* function, const void* job, pthreadpool_t threadpool);
