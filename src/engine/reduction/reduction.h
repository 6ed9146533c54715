// The reduction engine: takes a method over a dense tensor, on a pool's threads.
//
// A row is the elements that make one output. If the innermost dimension is reduced, the method's
// row kernel gets rows of adjacent elements, gathered first if they lie in pieces. Otherwise rows
// lie side by side as columns, and its band kernel gets them where they are.
#pragma once

#include "src/core/shape.h"
#include "src/core/workspace.h"
#include "src/engine/parallel.h"
#include "src/engine/reduction/method.h"

struct lutra_reduction {
  // An item is one index of the dimensions in `kept`, and has `width` adjacent outputs: those of
  // the kept dimensions inside the innermost reduced one. A row has the `length` elements of
  // `reduced`.
  struct lutra_view kept, reduced;
  size_t items, width, length;
  // An item's outputs are cut into `cuts` units, of up to unit_width.
  size_t cuts, unit_width;
  // How many neighbouring items go at once.
  size_t most_items;
  // A row may go in chunks, each of which leaves `lanes` partial results for a second stage.
  size_t chunks, chunk_length, lanes;
  // Whether the workers share the chunks of each row, rather than the units.
  bool shares_rows;
  // Whether the reducer widens its elements.
  bool widens;
  // Of the units, or of the rows' chunks.
  struct lutra_partition partition;
  // A worker has its scratch, its results and its partial results. With shares_rows, the partial
  // results of all rows are in the shared part instead.
  struct lutra_workspace workspace;
  size_t results_offset, partials_offset, workspace_size;
};

// Bit d of `axes` says that dimension d is reduced. The tensor is not empty, and its size does not
// overflow. The workspace may have any alignment.
enum lutra_status lutra_plan_reduction(const struct lutra_method* method,
                                       const struct lutra_shape* shape, uint32_t axes,
                                       pthreadpool_t threadpool, struct lutra_reduction* plan);

void lutra_run_reduction(const struct lutra_method* method, const struct lutra_reduction* plan,
                         void* workspace, const void* input, void* output,
                         pthreadpool_t threadpool);

// For the planner and the runner.

enum { lutra_sum_lanes = 32 };

static inline bool has_two_stages(const struct lutra_reduction* plan) {
  return plan->chunks * plan->lanes > 1;
}

static inline bool gathers_rows(const struct lutra_reduction* plan) {
  return plan->width == 1 && (plan->reduced.loops.rank > 1 || plan->widens);
}
