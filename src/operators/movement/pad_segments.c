#include "src/operators/movement/pad_segments.h"

static size_t outputs_of(const struct lutra_pad_axis* axis) {
  return axis->before + axis->kept + axis->after;
}

static bool is_unchanged(const struct lutra_pad_axis* axis) {
  return axis->kept == axis->extent && (axis->before | axis->after) == 0;
}

void lutra_plan_segmented_pad(enum lutra_pad_mode mode, size_t element_size, uint64_t padding,
                              size_t rank, const struct lutra_pad_axis axes[],
                              struct lutra_segmented_pad* plan) {
  *plan = (struct lutra_segmented_pad){
      .mode = mode, .padding = padding, .element_size = element_size, .item_size = element_size};
  for (size_t d = rank; d-- != 0;) {
    if (is_unchanged(&axes[d]) && plan->rank == 0) {
      plan->item_size *= axes[d].extent;
    } else if (is_unchanged(&axes[d]) && is_unchanged(&plan->axes[plan->rank - 1])) {
      struct lutra_pad_axis* last = &plan->axes[plan->rank - 1];
      last->kept = last->extent *= axes[d].extent;
    } else {
      plan->axes[plan->rank++] = axes[d];
    }
  }
  if (plan->rank == 1) plan->axes[plan->rank++] = (struct lutra_pad_axis){.extent = 1, .kept = 1};
}

struct segment {
  size_t count;
  bool is_filled;
  // The input's first index, and what is added to it: -1, 0 or 1.
  size_t source;
  ptrdiff_t step;
};

// Of a place that is this far before or after the start of a period.
static size_t phase_of(bool is_before, size_t distance, size_t period) {
  const size_t rest = distance < period ? distance : distance % period;
  return is_before && rest != 0 ? period - rest : rest;
}

// The segment that starts at this index of the output. It may reach beyond the end.
static struct segment segment_at(enum lutra_pad_mode mode, const struct lutra_pad_axis* axis,
                                 size_t index) {
  const bool is_before = index < axis->before;
  const size_t distance = is_before ? axis->before - index : index - axis->before;
  if (!is_before && distance < axis->kept)
    return (struct segment){axis->kept - distance, false, axis->first + distance, 1};
  const size_t count = is_before ? distance : SIZE_MAX, last = axis->extent - 1;
  if (mode == lutra_pad_mode_constant) return (struct segment){count, true, 0, 0};
  if (mode == lutra_pad_mode_wrap) {
    const size_t phase = phase_of(is_before, distance, axis->kept);
    if (axis->kept == 1) return (struct segment){count, false, axis->first, 0};
    return (struct segment){axis->kept - phase, false, axis->first + phase, 1};
  }
  if (mode == lutra_pad_mode_edge || last == 0)
    return (struct segment){count, false, is_before ? 0 : last, 0};
  // Padding before the input means that nothing is cut from its start.
  const size_t phase = phase_of(is_before, axis->first + distance, 2 * last);
  if (phase < last) return (struct segment){last - phase, false, phase, 1};
  return (struct segment){2 * last - phase, false, 2 * last - phase, -1};
}

struct job {
  const struct lutra_mover* mover;
  const struct lutra_segmented_pad* plan;
  const char* input;
  char* output;
};

// Rows of the output that come from evenly spaced rows of the input.
struct rows {
  size_t count;
  // NULL if the value fills them.
  const char* source;
  ptrdiff_t source_stride;
  char* destination;
  ptrdiff_t destination_stride;
};

static void write_block(const struct job* job, const struct rows* rows, struct segment columns,
                        size_t first_column) {
  const struct lutra_segmented_pad* plan = job->plan;
  const size_t size = plan->item_size;
  struct lutra_move move = {.rows = rows->count,
                            .row_size = columns.count * size,
                            .element_size = plan->element_size,
                            .source = (const char*)&plan->padding,
                            .destination = rows->destination + first_column * size,
                            .destination_stride = rows->destination_stride};
  if (columns.is_filled) {
    job->mover->fill_rows(&move);
    return;
  }
  move.source = rows->source + columns.source * size;
  move.source_stride = rows->source_stride;
  if (columns.step == 1 || columns.count == 1) {
    job->mover->copy_rows(&move);
    return;
  }
  // The items go one by one, and each call takes the longer side of the block.
  size_t calls = columns.count;
  ptrdiff_t from = columns.step * (ptrdiff_t)size, to = (ptrdiff_t)size;
  if (columns.count > rows->count) {
    move.rows = columns.count, move.source_stride = from, move.destination_stride = to;
    calls = rows->count, from = rows->source_stride, to = rows->destination_stride;
  }
  move.row_size = size;
  for (job->mover->copy_rows(&move); --calls != 0; job->mover->copy_rows(&move))
    move.source += from, move.destination += to;
}

static void write_rows(const struct job* job, const struct rows* rows, struct lutra_range columns) {
  for (size_t column = columns.begin; column < columns.end;) {
    struct segment segment = rows->source == NULL
                                 ? (struct segment){SIZE_MAX, true, 0, 0}
                                 : segment_at(job->plan->mode, &job->plan->axes[0], column);
    segment.count = size_min(segment.count, columns.end - column);
    write_block(job, rows, segment, column);
    column += segment.count;
  }
}

// The input's matrix for one of the output's, or NULL if the value fills that.
static const char* find_matrix(const struct job* job, size_t matrix) {
  const struct lutra_segmented_pad* plan = job->plan;
  size_t offset = 0, stride = plan->item_size * plan->axes[0].extent * plan->axes[1].extent;
  for (size_t d = 2; d < plan->rank; d++) {
    const struct lutra_pad_axis* axis = &plan->axes[d];
    const struct segment segment = segment_at(plan->mode, axis, matrix % outputs_of(axis));
    if (segment.is_filled) return NULL;
    offset += segment.source * stride;
    stride *= axis->extent;
    matrix /= outputs_of(axis);
  }
  // An empty input may be NULL, and its output is all padding.
  return stride == 0 ? NULL : job->input + offset;
}

static void pad_task(const void* context, const struct lutra_task* task) {
  // The rows that are written together stay in L1 from their first segment to their last.
  enum { batch_size = 8192 };
  const struct job* job = context;
  const struct lutra_segmented_pad* plan = job->plan;
  const size_t height = outputs_of(&plan->axes[1]);
  const size_t input_pitch = plan->axes[0].extent * plan->item_size;
  const size_t output_pitch = outputs_of(&plan->axes[0]) * plan->item_size;
  const size_t most_rows = divide_up(batch_size, output_pitch);
  for (size_t row = task->rows.begin; row < task->rows.end;) {
    const char* matrix = find_matrix(job, row / height);
    const size_t top = row - row % height, end = size_min(top + height, task->rows.end);
    while (row < end) {
      const struct segment segment = segment_at(plan->mode, &plan->axes[1], row - top);
      const bool is_filled = matrix == NULL || segment.is_filled;
      const struct rows rows = {size_min(size_min(segment.count, end - row), most_rows),
                                is_filled ? NULL : matrix + segment.source * input_pitch,
                                segment.step * (ptrdiff_t)input_pitch,
                                job->output + row * output_pitch, (ptrdiff_t)output_pitch};
      write_rows(job, &rows, task->columns);
      row += rows.count;
    }
  }
}

void lutra_run_segmented_pad(const struct lutra_mover* mover,
                             const struct lutra_segmented_pad* plan, const char* input,
                             char* output, pthreadpool_t threadpool) {
  // Threads share a row only in pieces of this many bytes.
  enum { least_piece_size = 16384 };
  const size_t columns = outputs_of(&plan->axes[0]);
  size_t rows = 1;
  for (size_t d = 1; d < plan->rank; d++) rows *= outputs_of(&plan->axes[d]);
  const struct lutra_partition partition = lutra_partition_2d(
      lutra_count_workers(threadpool, rows * columns, plan->item_size),
      lutra_usual_tasks_per_worker, rows, 1, columns, divide_up(least_piece_size, plan->item_size));
  lutra_run_partition(threadpool, &partition, pad_task, &(struct job){mover, plan, input, output});
}
