#include "src/engine/axis.h"

#include "src/engine/parallel.h"
#include "src/engine/stage.h"
#include "src/platform/stack.h"

enum { line_size = 64 };

void lutra_share_axis(struct lutra_axis* axis, struct lutra_axis_costs costs,
                      pthreadpool_t threadpool) {
  axis->workers = axis->parts = axis->group = 1;
  axis->staging = lutra_axis_unstaged;
  if (threadpool == NULL) return;
  const size_t rows = axis->outer * axis->inner, length = axis->tensors[0].length;
  const size_t threads = lutra_useful_threads(threadpool, rows * length,
                                              divide_up(lutra_least_task_cost, costs.least_share));
  const size_t parts = size_min(size_min(threads, costs.most_parts), length / costs.least_part);
  const size_t affordable = size_max(rows * length / costs.least_share, 1);
  axis->parts = parts > rows ? parts : 1;
  axis->workers = axis->parts > 1 ? 1 : size_min(size_min(threads, rows), affordable);
}

static size_t staged_pitch(const struct lutra_axis* axis, size_t tensor) {
  const size_t size = axis->tensors[tensor].length * axis->tensors[tensor].element_size;
  if (size == 0 || axis->staging == lutra_axis_staged_densely) return size;
  return round_up(size, line_size) | line_size;
}

static void lay_out_worker(struct lutra_axis* axis, size_t scratch_size) {
  axis->worker_size = scratch_size;
  for (size_t i = 0; axis->staging != lutra_axis_unstaged && i < lutra_most_axis_tensors; i++) {
    axis->staged_offsets[i] = axis->tensors[i].may_replace_input
                                  ? axis->staged_offsets[0]
                                  : carve(&axis->worker_size, axis->group, staged_pitch(axis, i));
  }
}

void lutra_try_staging(struct lutra_axis* axis, size_t scratch_size) {
  enum {
    // A group is one cache line wide, or four for rows so short that they still fit L2.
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
  if (rows == 1) return;
  struct lutra_axis staged = *axis;
  staged.group = rows;
  staged.staging = lutra_axis_staged_apart;
  lay_out_worker(&staged, scratch_size);
  const size_t excess = staged.worker_size - size_min(staged.worker_size, spare_bytes);
  if (excess / most_bytes_for_element <= rows * input->length) *axis = staged;
}

// A unit is a row, or a group of neighbours.
static size_t count_units(const struct lutra_axis* axis) {
  return axis->outer * (axis->group == 1 ? axis->inner : divide_up(axis->inner, axis->group));
}

static struct lutra_workspace workspace_of(const struct lutra_axis* axis) {
  const bool is_on_stack = axis->worker_size <= axis->most_on_stack;
  return (struct lutra_workspace){axis->workers, 0, is_on_stack ? 0 : axis->worker_size};
}

enum lutra_status lutra_size_axis_workspace(struct lutra_axis* axis, size_t scratch_size,
                                            size_t* workspace_size) {
  axis->workers = size_min(axis->workers, count_units(axis));
  lay_out_worker(axis, scratch_size);
  const struct lutra_workspace layout = workspace_of(axis);
  return size_workspace(&layout, workspace_size);
}

struct job {
  const struct lutra_axis* axis;
  const struct lutra_target* target;
  char* const* addresses;
  void* workspace;
  lutra_axis_fn* function;
  const void* job;
  pthreadpool_t threadpool_for_parts;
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
    char* address = tensor->element_size == 0 ? NULL : job->addresses[i];
    rows->data[i] =
        address == NULL ? NULL : address + (outer * stride + inner) * tensor->element_size;
    rows->pitches[i] = (axis->inner == 1 ? stride : 1) * tensor->element_size;
  }
}

static struct lutra_matrix matrix_of(const struct lutra_axis_tensor* tensor,
                                     const struct lutra_axis_rows* rows) {
  const size_t size = tensor->element_size;
  return (struct lutra_matrix){rows->count, tensor->length, size, (ptrdiff_t)size,
                               (ptrdiff_t)(rows->stride * size)};
}

static void run_staged(const struct job* job, const struct lutra_axis_rows* rows) {
  const struct lutra_axis_tensor* tensors = job->axis->tensors;
  struct lutra_axis_rows staged = *rows;
  staged.stride = 1;
  for (size_t i = 0; i < lutra_most_axis_tensors; i++) {
    if (rows->data[i] == NULL) continue;
    staged.data[i] = rows->scratch + job->axis->staged_offsets[i];
    staged.pitches[i] = staged_pitch(job->axis, i);
    if (tensors[i].is_output) continue;
    stage_in(job->target, matrix_of(&tensors[i], rows), rows->data[i], staged.data[i],
             staged.pitches[i]);
  }
  job->function(job->job, &staged);
  for (size_t i = 0; i < lutra_most_axis_tensors; i++) {
    if (rows->data[i] == NULL || !tensors[i].is_output) continue;
    stage_out(job->target, matrix_of(&tensors[i], rows), rows->data[i], staged.data[i],
              staged.pitches[i]);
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
    if (axis->staging != lutra_axis_unstaged) {
      run_staged(job, &rows);
    } else {
      job->function(job->job, &rows);
    }
    inner += rows.count;
    if (inner == axis->inner) inner = 0, outer++;
  }
}

static void run_task(const void* context, const struct lutra_task* task) {
  const struct job* job = context;
  const struct lutra_workspace layout = workspace_of(job->axis);
  const size_t stack_size = job->axis->worker_size - layout.worker_size;
  _Alignas(lutra_piece_alignment) char stack[stack_array_length(stack_size)];
  touch_stack_pages(stack, sizeof stack);
  run_units(job, task->rows.begin, task->rows.end - task->rows.begin,
            stack_size != 0 ? stack : worker_memory(&layout, job->workspace, task->worker));
}

void lutra_run_axis(const struct lutra_axis* axis, const struct lutra_target* target,
                    char* const addresses[lutra_most_axis_tensors], void* workspace,
                    lutra_axis_fn* function, const void* job, pthreadpool_t threadpool) {
  // Rows may differ much in how long they take.
  enum { tasks_per_worker = 2 * lutra_usual_tasks_per_worker };
  const struct lutra_partition partition =
      partition_1d(axis->workers, tasks_per_worker, count_units(axis), 1);
  const struct job whole = {
      axis, target, addresses, workspace, function, job, axis->workers == 1 ? threadpool : NULL};
  lutra_run_partition(threadpool, &partition, run_task, &whole);
}
