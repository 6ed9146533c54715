#include "src/engine/axis.h"

#include <stdatomic.h>

#include "src/core/checks.h"
#include "src/engine/parallel.h"
#include "src/engine/tile.h"

enum { line_size = 64 };

void lutra_share_axis(struct lutra_axis* axis, struct lutra_axis_costs costs,
                      pthreadpool_t threadpool) {
  const size_t rows = axis->outer * axis->inner, length = axis->tensors[0].length;
  const size_t threads = lutra_useful_threads(threadpool, rows * length,
                                              divide_up(lutra_least_task_cost, costs.least_share));
  const size_t parts = size_min(size_min(threads, costs.most_parts), length / costs.least_part);
  const size_t affordable = size_max(rows * length / costs.least_share, 1);
  axis->parts = parts > rows ? parts : 1;
  axis->workers = axis->parts > 1 ? 1 : size_min(size_min(threads, rows), affordable);
  axis->group = 1;
  axis->is_staged = false;
}

// The bytes from one staged row to the next: an odd number of cache lines, so that the rows fall in
// different sets.
static size_t staged_pitch(const struct lutra_axis_tensor* tensor) {
  const size_t size = tensor->length * tensor->element_size;
  return size == 0 ? 0 : round_up(size, line_size) | line_size;
}

// The scratch and the staged rows.
static bool measure_worker(const struct lutra_axis* axis, size_t staged_rows, size_t scratch_size,
                           size_t* size) {
  *size = scratch_size;
  for (size_t i = 0; i < lutra_most_axis_tensors; i++) {
    const struct lutra_axis_tensor* tensor = &axis->tensors[i];
    if (!tensor->may_replace_input &&
        !size_multiply_add(staged_rows, staged_pitch(tensor), *size, size))
      return false;
  }
  return true;
}

void lutra_try_staging(struct lutra_axis* axis, size_t scratch_size) {
  enum {
    // Four lines at each visit to a page, for rows so short that as many fit the second cache.
    short_row = 2048,
    wide_group_size = 4 * line_size,
    // The limit that the docs give for a worker's memory: for each element staged, and beyond them.
    most_bytes_for_element = 16,
    spare_bytes = 240000,
  };
  const struct lutra_axis_tensor* input = &axis->tensors[0];
  const size_t width =
      (input->length <= short_row ? wide_group_size : line_size) / input->element_size;
  const size_t share = divide_up(axis->outer * axis->inner, axis->workers);
  const size_t rows = size_min(size_min(axis->inner, share), width);
  size_t size;
  if (rows == 1 || !measure_worker(axis, rows, scratch_size, &size) ||
      (size - size_min(size, spare_bytes)) / most_bytes_for_element > rows * input->length)
    return;
  axis->group = rows;
  axis->is_staged = true;
}

// A unit is a row, or a group of neighbours.
static size_t count_units(const struct lutra_axis* axis) {
  return axis->outer * divide_up(axis->inner, axis->group);
}

enum lutra_status lutra_size_axis_workspace(struct lutra_axis* axis, size_t scratch_size,
                                            size_t* workspace_size) {
  axis->workers = size_min(axis->workers, count_units(axis));
  if (measure_worker(axis, axis->is_staged ? axis->group : 0, scratch_size, &axis->worker_size) &&
      size_multiply_add(axis->workers, axis->worker_size,
                        axis->worker_size == 0 ? 0 : line_size - 1, workspace_size))
    return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "the size of the workspace overflows: the axis has %zu elements",
                    axis->tensors[0].length);
}

struct job {
  const struct lutra_axis* axis;
  const struct lutra_target* target;
  char* const* addresses;
  char* workspace;
  lutra_axis_fn* function;
  const void* job;
  pthreadpool_t threadpool_for_parts;
  size_t units, batch;
  atomic_size_t* next_unit;
};

static inline void locate_rows(const struct job* job, size_t outer, size_t inner,
                               struct lutra_axis_rows* rows) {
  const struct lutra_axis* axis = job->axis;
  rows->first = outer * axis->inner + inner;
  rows->stride = axis->inner;
  for (size_t i = 0; i < lutra_most_axis_tensors; i++) {
    const struct lutra_axis_tensor* tensor = &axis->tensors[i];
    const size_t stride =
        tensor->outer_stride != 0 ? tensor->outer_stride : tensor->length * axis->inner;
    char* address = job->addresses[i];
    rows->data[i] =
        address == NULL ? NULL : address + (outer * stride + inner) * tensor->element_size;
    rows->pitches[i] = (axis->inner == 1 ? stride : 1) * tensor->element_size;
  }
}

static void run_staged(const struct job* job, const struct lutra_axis_rows* rows) {
  const struct lutra_axis_tensor* tensors = job->axis->tensors;
  lutra_transpose_fn* transpose = transpose_of(job->target);
  struct lutra_axis_rows staged = *rows;
  staged.stride = 1;
  for (size_t i = 0; i < lutra_most_axis_tensors; i++) {
    if (rows->data[i] == NULL) continue;
    const size_t size = tensors[i].element_size;
    staged.pitches[i] = staged_pitch(&tensors[i]);
    staged.data[i] = tensors[i].may_replace_input ? staged.data[0] : staged.scratch;
    if (!tensors[i].may_replace_input) staged.scratch += rows->count * staged.pitches[i];
    if (tensors[i].is_output) continue;
    transpose(rows->count, tensors[i].length, size, rows->data[i],
              (struct lutra_strides){size, rows->stride * size}, staged.data[i],
              (struct lutra_strides){staged.pitches[i], size});
  }
  job->function(job->job, &staged);
  for (size_t i = 0; i < lutra_most_axis_tensors; i++) {
    if (rows->data[i] == NULL || !tensors[i].is_output) continue;
    const size_t size = tensors[i].element_size;
    transpose(rows->count, tensors[i].length, size, staged.data[i],
              (struct lutra_strides){staged.pitches[i], size}, rows->data[i],
              (struct lutra_strides){size, rows->stride * size});
  }
}

static void run_units(const struct job* job, size_t first, size_t count, char* memory) {
  const struct lutra_axis* axis = job->axis;
  struct lutra_axis_rows rows;
  rows.scratch = memory;
  rows.threadpool = job->threadpool_for_parts;
  if (axis->inner == 1) {
    rows.count = count;
    locate_rows(job, first, 0, &rows);
    job->function(job->job, &rows);
    return;
  }
  const size_t groups = divide_up(axis->inner, axis->group);
  for (size_t outer = first / groups, inner = first % groups * axis->group; count != 0; count--) {
    rows.count = size_min(axis->group, axis->inner - inner);
    locate_rows(job, outer, inner, &rows);
    if (axis->is_staged && rows.count > 1) {
      run_staged(job, &rows);
    } else {
      job->function(job->job, &rows);
    }
    inner += rows.count;
    if (inner == axis->inner) inner = 0, outer++;
  }
}

static void work(const void* context, size_t worker) {
  const struct job* job = context;
  const size_t size = job->axis->worker_size;
  char* memory = size == 0 ? NULL : job->workspace + worker * size;
  if (job->axis->workers == 1) {
    run_units(job, 0, job->units, memory);
    return;
  }
  for (size_t first; (first = atomic_fetch_add(job->next_unit, job->batch)) < job->units;)
    run_units(job, first, size_min(job->batch, job->units - first), memory);
}

void lutra_run_axis(const struct lutra_axis* axis, const struct lutra_target* target,
                    char* const addresses[lutra_most_axis_tensors], void* workspace,
                    lutra_axis_fn* function, const void* job, pthreadpool_t threadpool) {
  // More than one, so that a worker that is late or slow has its share taken over.
  enum { batches_for_worker = 16 };
  const size_t units = count_units(axis), misfit = (0 - (uintptr_t)workspace) % line_size;
  atomic_size_t next_unit = 0;
  const struct job whole = {
      .axis = axis,
      .target = target,
      .addresses = addresses,
      .workspace = axis->worker_size == 0 ? NULL : (char*)workspace + misfit,
      .function = function,
      .job = job,
      .threadpool_for_parts = axis->workers == 1 ? threadpool : NULL,
      .units = units,
      .batch = axis->workers == 1 ? units : divide_up(units, batches_for_worker * axis->workers),
      .next_unit = &next_unit};
  lutra_run_tasks(threadpool, work, &whole, axis->workers);
}
