#include "src/operators/movement/pad_plan.h"

void lutra_plan_pad(const struct lutra_mover* mover, size_t element_size,
                    const struct lutra_shape* input, const size_t before[], const size_t after[],
                    struct lutra_pad_plan* plan) {
  struct lutra_view* rows = &plan->rows;
  loop_over_shape(&rows->loops, input);
  plan->input_size = element_size * count_iterations(&rows->loops);
  plan->output_size = plan->row_size = element_size;
  plan->first_offset = 0;
  for (size_t d = input->rank; d-- != 0;) {
    rows->strides[input->rank - 1 - d] = (ptrdiff_t)plan->output_size;
    plan->first_offset += before[d] * plan->output_size;
    plan->output_size *= before[d] + input->extents[d] + after[d];
  }
  merge_dimensions(&rows->loops, 1, &rows->strides);
  if (rows->strides[0] == (ptrdiff_t)element_size) {
    plan->row_size *= rows->loops.extents[0];
    remove_dimension(&rows->loops, 1, &rows->strides, 0);
  }
  if (rows->loops.rank == 0) begin_view(rows, 1, plan->output_size);
  plan->distance = distance_of(mover, plan->input_size, plan->output_size);
}

struct job {
  const struct lutra_mover* mover;
  const struct lutra_pad_plan* plan;
  const char* input;
  char* output;
};

// The first byte of the input that goes to this offset of the output or after it.
static size_t find_input_offset(const struct lutra_pad_plan* plan, size_t offset) {
  if (offset <= plan->first_offset) return 0;
  size_t rest = offset - plan->first_offset, row = 0;
  for (size_t d = plan->rows.loops.rank; d-- != 0;) {
    const size_t extent = plan->rows.loops.extents[d], stride = (size_t)plan->rows.strides[d];
    // An index that equals the extent stands for the padding after the last one.
    const size_t index = size_min(rest / stride, extent);
    rest = index == extent ? 0 : rest - index * stride;
    row = row * extent + index;
  }
  return row * plan->row_size + size_min(rest, plan->row_size);
}

// The range is in bytes of the output.
static void pad_range(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  const struct lutra_pad_plan* plan = job->plan;
  const size_t row_size = plan->row_size, pitch = (size_t)plan->rows.strides[0];
  struct lutra_padded_rows rows = {
      .gap = pitch - row_size, .padding = plan->padding, .distance = plan->distance};
  size_t from = plan->input_size == 0 ? 0 : find_input_offset(plan, begin);
  const size_t first_row = from == 0 ? 0 : from / row_size;
  struct lutra_iterator row;
  begin_iterating(&row, &plan->rows.loops, 0, first_row);
  for (size_t column = from - first_row * row_size; from < plan->input_size; column = 0) {
    const size_t to = plan->first_offset + iterator_offset(&row, plan->rows.strides) + column;
    if (to >= end) break;
    const size_t room = end - to;
    rows.lead = to - begin;
    rows.row_size = size_min(row_size - column, room);
    rows.rows = rows.row_size == row_size ? steps_left(&row) : 1;
    if ((rows.rows - 1) * pitch > room - rows.row_size) rows.rows = (room - row_size) / pitch + 1;
    job->mover->pad_rows(&rows, job->input + from, job->output + begin);
    from += rows.rows * rows.row_size;
    begin = to + (rows.rows - 1) * pitch + rows.row_size;
    if (!advance(&row, rows.rows)) break;
  }
  rows.lead = end - begin;
  rows.rows = rows.row_size = 0;
  if (begin != end) job->mover->pad_rows(&rows, job->input, job->output + begin);
  finish_stores(plan->distance);
}

void lutra_run_pad(const struct lutra_mover* mover, const struct lutra_pad_plan* plan,
                   const char* input, char* output, pthreadpool_t threadpool) {
  const struct job job = {mover, plan, input, output};
  lutra_parallelize(threadpool, pad_range, &job, plan->output_size, lutra_line_size, 1);
}
