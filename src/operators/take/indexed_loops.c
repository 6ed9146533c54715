#include "src/operators/take/indexed_loops.h"

#include "src/engine/parallel.h"
#include "src/engine/program.h"
#include "src/operators/take/indices.h"

enum {
  data = lutra_indexed_data,
  indices = lutra_indexed_indices,
  dense = lutra_indexed_dense,
  operands = lutra_indexed_operands,
};

enum {
  // A run of fewer items does not pay for its call.
  least_run = 4,
  // A dimension with this many steps can keep a pool busy.
  ample_extent = 32,
  least_added_row_size = 64,
  // Threads share a dimension in parts of at least this many bytes, so that few cache lines have
  // two writers.
  least_part_size = 512,
};

// Whether dimension 0 is adjacent elements with one index, which move as one item.
static bool has_items(const struct lutra_indexed_loops* plan) {
  return plan->strides[indices][0] == 0 &&
         plan->strides[data][0] == (ptrdiff_t)plan->element_size &&
         plan->strides[dense][0] == (ptrdiff_t)plan->element_size;
}

static size_t granule_of(const struct lutra_indexed_loops* plan, size_t d) {
  return divide_up(least_part_size, size_max((size_t)plan->strides[dense][d], 1));
}

// The outermost dimension that is ample, or else the longest. It is never the axis of a scatter,
// whose order matters.
static size_t choose_shared_dimension(const struct lutra_indexed_loops* plan) {
  size_t best = plan->loops.rank, most = 1;
  for (size_t d = plan->loops.rank; d-- != 0 && most < ample_extent;) {
    const size_t parts = plan->loops.extents[d] / granule_of(plan, d);
    if (parts > most && !(plan->writes_data && plan->strides[data][d] == 0)) best = d, most = parts;
  }
  return best;
}

void lutra_plan_indexed_loops(struct lutra_indexed_loops* plan) {
  struct lutra_loops* loops = &plan->loops;
  merge_dimensions(loops, operands, plan->strides);
  if (loops->rank == 0) loops->rank = 1;
  const size_t run = has_items(plan);
  if (loops->rank == run) {
    loops->extents[loops->rank++] = 1;
    for (size_t i = 0; i < operands; i++) plan->strides[i][run] = 0;
  }
  // Any order of the loops keeps that of the updates for one place.
  if (run + 1 < loops->rank && loops->extents[run] < least_run &&
      loops->extents[run + 1] > loops->extents[run])
    swap_dimensions(loops, operands, plan->strides, run, run + 1);
  plan->shared = choose_shared_dimension(plan);
}

struct job {
  const struct lutra_indexed_loops* plan;
  char* const* addresses;
};

static void add_rows(const struct lutra_indexed_loops* plan, const struct lutra_indexed* at) {
  for (size_t i = 0; i < at->count; i++) {
    const void* address = at->indices + i * at->index_step;
    const int64_t index =
        plan->index_size == 4 ? *(const int32_t*)address : *(const int64_t*)address;
    const size_t place = (size_t)index + (index < 0 ? at->length : 0);
    char* row = at->data + i * at->data_step + place * at->axis_stride;
    map_function(plan->add_rows)(at->size / plan->element_size, row, at->dense + i * at->dense_step,
                                 NULL, row, &lutra_no_params, &lutra_one_row);
  }
}

// The range is of the shared dimension.
static void run_range(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  const struct lutra_indexed_loops* plan = job->plan;
  struct lutra_loops loops = plan->loops;
  char* starts[operands];
  for (size_t i = 0; i < operands; i++) starts[i] = job->addresses[i];
  if (plan->shared != loops.rank) {
    loops.extents[plan->shared] = end - begin;
    for (size_t i = 0; i < operands; i++)
      starts[i] += begin * (size_t)plan->strides[i][plan->shared];
  }
  const size_t run = has_items(plan);
  struct lutra_indexed at = {.count = loops.extents[run],
                             .size = plan->element_size * (run != 0 ? loops.extents[0] : 1),
                             .index_step = (size_t)plan->strides[indices][run],
                             .data_step = (size_t)plan->strides[data][run],
                             .dense_step = (size_t)plan->strides[dense][run],
                             .length = plan->length,
                             .axis_stride = plan->axis_stride};
  struct lutra_iterator place;
  begin_iterating(&place, &loops, run + 1, 0);
  do {
    at.data = starts[data] + iterator_offset(&place, plan->strides[data]);
    at.indices = starts[indices] + iterator_offset(&place, plan->strides[indices]);
    at.dense = starts[dense] + iterator_offset(&place, plan->strides[dense]);
    if (plan->add_rows != NULL && at.size >= least_added_row_size) {
      add_rows(plan, &at);
    } else {
      plan->move(&at);
    }
  } while (advance(&place, 1));
}

void lutra_run_indexed_loops(const struct lutra_indexed_loops* plan, char* const addresses[],
                             pthreadpool_t threadpool) {
  const struct job job = {plan, addresses};
  if (plan->shared == plan->loops.rank) {
    lutra_parallelize(NULL, run_range, &job, 1, 1, 1);
    return;
  }
  const size_t steps = plan->loops.extents[plan->shared];
  const size_t elements = count_iterations(&plan->loops) / steps;
  const size_t element_cost = has_items(plan) ? 2 * plan->element_size : lutra_index_cost;
  // Only a size_t of 32 bits could overflow.
  const size_t step_cost = size_min(elements, SIZE_MAX / element_cost) * element_cost;
  lutra_parallelize(threadpool, run_range, &job, steps, granule_of(plan, plan->shared), step_cost);
}
