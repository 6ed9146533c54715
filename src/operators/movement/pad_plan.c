#include "src/operators/movement/pad_plan.h"

void lutra_plan_pad(const struct lutra_mover* mover, size_t element_size, uint64_t padding,
                    size_t rank, const size_t shape[], const size_t before[], const size_t after[],
                    struct lutra_pad_plan* plan) {
  plan->padding = padding;
  plan->input_size = plan->output_size = element_size;
  plan->first_offset = 0;
  plan->rank = 1;
  plan->dimensions[0].extent = element_size;
  plan->dimensions[0].output_stride = 1;
  for (size_t d = rank; d-- != 0;) {
    const size_t last = plan->rank - 1, stride = plan->output_size;
    if (shape[d] == 1 ||
        stride == plan->dimensions[last].extent * plan->dimensions[last].output_stride) {
      plan->dimensions[last].extent *= shape[d];
    } else {
      plan->dimensions[plan->rank].extent = shape[d];
      plan->dimensions[plan->rank++].output_stride = stride;
    }
    plan->first_offset += before[d] * stride;
    plan->input_size *= shape[d];
    plan->output_size *= before[d] + shape[d] + after[d];
  }
  if (plan->rank == 1) {
    plan->dimensions[1].extent = 1;
    plan->dimensions[plan->rank++].output_stride = plan->output_size;
  }
  plan->distance = distance_of(mover, plan->input_size, plan->output_size);
}

struct job {
  const struct lutra_mover* mover;
  const struct lutra_pad_plan* plan;
  const char* input;
  char* output;
};

// A byte of the input: its indices, and its offsets in both tensors.
struct position {
  size_t indices[LUTRA_MAX_DIMS + 1], from, to;
};

// The first byte of the input that goes to this offset of the output or after it.
static void seek(const struct lutra_pad_plan* plan, size_t offset, struct position* position) {
  size_t rest = offset > plan->first_offset ? offset - plan->first_offset : 0;
  size_t from = 0, to = plan->first_offset;
  for (size_t d = plan->rank; d-- != 0;) {
    const size_t extent = plan->dimensions[d].extent, stride = plan->dimensions[d].output_stride;
    // An index that equals the extent stands for the padding after the last one.
    const size_t index = rest == 0 ? 0 : size_min(rest / stride, extent);
    rest = index == extent ? 0 : rest - index * stride;
    position->indices[d] = index;
    from = from * extent + index;
    to += index * stride;
  }
  position->from = from;
  position->to = to;
}

// Takes each index that has reached its extent on to the next dimension.
static inline void carry(const struct lutra_pad_plan* plan, struct position* position) {
  for (size_t d = 0; d + 1 < plan->rank; d++) {
    if (position->indices[d] != plan->dimensions[d].extent) continue;
    position->to += plan->dimensions[d + 1].output_stride -
                    plan->dimensions[d].extent * plan->dimensions[d].output_stride;
    position->indices[d] = 0;
    position->indices[d + 1]++;
  }
}

// The range is in bytes of the output.
static void pad_range(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  const struct lutra_pad_plan* plan = job->plan;
  const size_t row_size = plan->dimensions[0].extent, pitch = plan->dimensions[1].output_stride;
  struct lutra_padded_rows rows = {
      .gap = pitch - row_size, .padding = plan->padding, .distance = plan->distance};
  struct position next = {.from = 0};
  if (plan->input_size != 0) seek(plan, begin, &next);
  while (next.from < plan->input_size) {
    carry(plan, &next);
    if (next.to >= end) break;
    const size_t room = end - next.to;
    rows.lead = next.to - begin;
    const char* source = job->input + next.from;
    if (next.indices[0] != 0 || room < row_size) {
      rows.rows = 1;
      rows.row_size = size_min(row_size - next.indices[0], room);
      next.indices[0] += rows.row_size;
      next.to += rows.row_size;
    } else {
      rows.rows = plan->dimensions[1].extent - next.indices[1];
      if ((rows.rows - 1) * pitch > room - row_size) rows.rows = (room - row_size) / pitch + 1;
      rows.row_size = row_size;
      next.indices[1] += rows.rows;
      next.to += rows.rows * pitch;
    }
    next.from += rows.rows * rows.row_size;
    job->mover->pad_rows(&rows, source, job->output + begin);
    begin += rows.lead + (rows.rows - 1) * pitch + rows.row_size;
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
