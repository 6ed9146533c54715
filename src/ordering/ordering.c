// Chooses the method for the rows, and takes them to it on the pool's threads.
#include "src/ordering/ordering.h"

#include <stdatomic.h>

#include "src/checks.h"
#include "src/datatype.h"
#include "src/parallel.h"

enum {
  // The row lengths from which counting beats comparing.
  least_counted_bytes = 400,
  least_counted_halves = 50000,
  // Here, looking for few values adds 1% to a row that has many.
  least_tallied = 4096,
  // A longer row is selected from where it is, so that the workspace stays bounded.
  most_staged_selection = 16384,
};

static const struct lutra_row_method* choose_method(const struct lutra_ordering* ordering) {
  const size_t length = ordering->plan.length, kept = ordering->plan.kept;
  const size_t size = ordering->keys.element_size;
  if (length <= network_capacity()) return &lutra_network_sort;
  if (ordering->is_stable) {
    const bool keeps_few = kept <= lutra_most_selected && length >= size_max(32 * kept, 1024);
    return keeps_few ? &lutra_selection : &lutra_quicksort;
  }
  const bool counts = size < 4 && (uint64_t)length >> 32 == 0 &&
                      length >= (size == 1 ? least_counted_bytes : least_counted_halves);
  return counts ? &lutra_counting_sort : &lutra_quicksort;
}

// How many elements make it worth waking a thread.
static size_t least_share(const struct lutra_ordering_plan* plan, bool splits_rows) {
  if (plan->method == &lutra_selection) return 131072;
  if (plan->method == &lutra_counting_sort) return splits_rows ? 131072 : 8192;
  return splits_rows ? 16384 : 2048;
}

// The bytes from one staged row to the next, in the input and the two outputs. A sort is in place.
struct pitches {
  size_t input, values, indices;
};

// An odd number of cache lines, so that the rows fall in different sets.
static size_t pitch(size_t size) { return size == 0 ? 0 : round_up(size, 64) | 64; }

static struct pitches staging_pitches(const struct lutra_ordering* ordering) {
  const size_t size = ordering->keys.element_size, kept = ordering->plan.kept;
  return (struct pitches){pitch(ordering->plan.length * size),
                          ordering->is_stable && ordering->has_values ? pitch(kept * size) : 0,
                          pitch(kept * size_of(ordering->index_datatype))};
}

// Staging reads each cache line once for all the rows in it, where one row at a time would not.
static void plan_staging(struct lutra_ordering* ordering, size_t rows_per_worker) {
  struct lutra_ordering_plan* plan = &ordering->plan;
  // Four lines at each visit to a page, if so many rows fit the second cache.
  const size_t width = (plan->length <= 2048 ? 256 : 64) / ordering->keys.element_size;
  const size_t rows = size_min(size_min(plan->inner, rows_per_worker), width);
  if (rows == 1 || (plan->method == &lutra_selection && plan->length > most_staged_selection))
    return;
  const struct pitches pitches = staging_pitches(ordering);
  size_t size;
  if (size_multiply_add(rows, pitches.input + pitches.values + pitches.indices, plan->worker_size,
                        &size) &&
      size / 16 <= rows * plan->length + 15000) {
    plan->staged_rows = rows;
    plan->worker_size = size;
  }
}

static size_t count_units(const struct lutra_ordering_plan* plan) {
  return plan->outer * divide_up(plan->inner, plan->staged_rows);
}

enum lutra_status lutra_plan_ordering(struct lutra_ordering* ordering, pthreadpool_t threadpool) {
  struct lutra_ordering_plan* plan = &ordering->plan;
  const size_t rows = plan->outer * plan->inner;
  plan->method = choose_method(ordering);
  if (plan->method != &lutra_selection && ordering->is_stable && plan->length > INT32_MAX) {
    return LUTRA_FAIL(unsupported_parameter,
                      "the axis has %zu elements; it must have fewer than 2^31, except for topk "
                      "with k up to %d",
                      plan->length, lutra_most_selected);
  }
  const size_t threads = lutra_useful_threads(threadpool, rows * plan->length,
                                              lutra_least_task_cost / least_share(plan, false));
  const size_t parts =
      size_min(size_min(threads, lutra_most_parts), plan->length / least_share(plan, true));
  plan->parts = parts > rows ? parts : 1;
  const size_t affordable = size_max(rows * plan->length / least_share(plan, false), 1);
  plan->workers = plan->parts > 1 ? 1 : size_min(size_min(threads, rows), affordable);
  plan->staged_rows = 1;
  if (plan->method == &lutra_selection || plan->length <= PTRDIFF_MAX / 20) {
    plan->worker_size = plan->method->size(ordering);
    plan_staging(ordering, divide_up(rows, plan->workers));
    plan->workers = size_min(plan->workers, count_units(plan));
    if (size_multiply_add(plan->workers, plan->worker_size, 63, &plan->workspace_size))
      return lutra_status_success;
  }
  return LUTRA_FAIL(invalid_parameter,
                    "the size of the workspace overflows: the axis has %zu elements", plan->length);
}

static struct lutra_row row_at(const struct lutra_ordering* ordering, size_t outer, size_t inner) {
  const struct lutra_ordering_plan* plan = &ordering->plan;
  const size_t size = ordering->keys.element_size;
  const size_t output = outer * plan->kept * plan->inner + inner;
  struct lutra_row row = ordering->tensors;
  row.input += (outer * plan->length * plan->inner + inner) * size;
  if (row.values != NULL) row.values += output * size;
  if (row.indices != NULL) row.indices += output * size_of(ordering->index_datatype);
  return row;
}

static inline void order_row(const struct lutra_ordering* ordering, const struct lutra_row* row,
                             char* memory, pthreadpool_t threadpool) {
  const bool may_tally =
      ordering->plan.length >= least_tallied && !ordering->is_stable && row->stride == 1;
  if (!may_tally || !lutra_try_tally(ordering, row, threadpool))
    ordering->plan.method->order(ordering, row, memory, threadpool);
}

static void unstage(const struct lutra_ordering_plan* plan, size_t rows, size_t size,
                    const char* staged, size_t staged_pitch, char* output) {
  if (output == NULL) return;
  best_kernels()->transpose.transpose(rows, plan->kept, size, staged,
                                      (struct lutra_strides){staged_pitch, size}, output,
                                      (struct lutra_strides){size, plan->inner * size});
}

static void order_staged(const struct lutra_ordering* ordering, const struct lutra_row* first,
                         size_t rows, char* memory, pthreadpool_t threadpool) {
  const struct lutra_ordering_plan* plan = &ordering->plan;
  const size_t size = ordering->keys.element_size;
  const struct pitches pitches = staging_pitches(ordering);
  char* indices = memory + rows * pitches.input;
  char* separate_values = indices + rows * pitches.indices;
  char* values = ordering->is_stable ? separate_values : memory;
  const size_t values_pitch = ordering->is_stable ? pitches.values : pitches.input;
  best_kernels()->transpose.transpose(rows, plan->length, size, first->input,
                                      (struct lutra_strides){size, plan->inner * size}, memory,
                                      (struct lutra_strides){pitches.input, size});
  for (size_t i = 0; i < rows; i++) {
    const struct lutra_row row = {memory + i * pitches.input,
                                  first->values ? values + i * values_pitch : NULL,
                                  first->indices ? indices + i * pitches.indices : NULL, 1};
    order_row(ordering, &row, separate_values + rows * pitches.values, threadpool);
  }
  unstage(plan, rows, size, values, values_pitch, first->values);
  unstage(plan, rows, size_of(ordering->index_datatype), indices, pitches.indices, first->indices);
}

struct job {
  const struct lutra_ordering* ordering;
  // For the parts of a row, and NULL if the workers are on it.
  pthreadpool_t threadpool;
  // A unit is a row, or the rows that are staged together.
  size_t units, batch;
  atomic_size_t* next_unit;
};

// A short row takes so little time that finding it would count.
static void order_adjacent_rows(const struct job* job, size_t first, size_t count, char* memory) {
  const struct lutra_ordering* ordering = job->ordering;
  const size_t size = ordering->keys.element_size, kept = ordering->plan.kept;
  const size_t input_step = ordering->plan.length * size,
               index_step = kept * size_of(ordering->index_datatype);
  for (struct lutra_row row = row_at(ordering, first, 0); count != 0; count--) {
    order_row(ordering, &row, memory, job->threadpool);
    row.input += input_step;
    if (row.values != NULL) row.values += kept * size;
    if (row.indices != NULL) row.indices += index_step;
  }
}

static void order_units(const struct job* job, size_t first, size_t count, char* memory) {
  const struct lutra_ordering_plan* plan = &job->ordering->plan;
  if (plan->inner == 1) {
    order_adjacent_rows(job, first, count, memory);
    return;
  }
  const size_t groups = divide_up(plan->inner, plan->staged_rows);
  size_t outer = first / groups, inner = first % groups * plan->staged_rows;
  for (; count != 0; count--) {
    const struct lutra_row row = row_at(job->ordering, outer, inner);
    const size_t rows = size_min(plan->staged_rows, plan->inner - inner);
    if (rows == 1) {
      order_row(job->ordering, &row, memory, job->threadpool);
    } else {
      order_staged(job->ordering, &row, rows, memory, job->threadpool);
    }
    inner += rows;
    if (inner == plan->inner) inner = 0, outer++;
  }
}

static void work(const void* context, size_t worker) {
  const struct job* job = context;
  char* memory = job->ordering->workspace + worker * job->ordering->plan.worker_size;
  for (size_t first; (first = atomic_fetch_add(job->next_unit, job->batch)) < job->units;)
    order_units(job, first, size_min(job->batch, job->units - first), memory);
}

void lutra_run_ordering(const struct lutra_ordering* ordering, pthreadpool_t threadpool) {
  const size_t workers = ordering->plan.workers, units = count_units(&ordering->plan);
  atomic_size_t next_unit = 0;
  const struct job job = {ordering, workers == 1 ? threadpool : NULL, units,
                          divide_up(units, 16 * workers), &next_unit};
  if (workers == 1) {
    order_units(&job, 0, units, ordering->workspace);
  } else {
    lutra_run_tasks(threadpool, work, &job, workers);
  }
}
