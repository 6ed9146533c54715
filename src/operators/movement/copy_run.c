// Carries out a plan of copy_plan.c.
#include "src/operators/movement/copy_plan.h"

struct job {
  const struct lutra_mover* mover;
  const struct lutra_copy_plan* plan;
  const char* source;
  char* destination;
};

// Where some of a plan's loops have got to.
struct position {
  size_t indices[LUTRA_MAX_DIMS];
  ptrdiff_t from, to;
};

static inline void seek(struct position* position, const struct lutra_copy_dimension loops[],
                        size_t count, size_t step) {
  position->from = position->to = 0;
  for (size_t d = 0; d < count; d++) {
    position->indices[d] = 0;
    if (step == 0) continue;
    position->indices[d] = step % loops[d].extent;
    step /= loops[d].extent;
    position->from += (ptrdiff_t)position->indices[d] * loops[d].from;
    position->to += (ptrdiff_t)position->indices[d] * loops[d].to;
  }
}

// Returns false after the last step, and is then back at the first.
static inline bool step_on(struct position* position, const struct lutra_copy_dimension loops[],
                           size_t count) {
  for (size_t d = 0; d < count; d++) {
    if (++position->indices[d] < loops[d].extent) {
      position->from += loops[d].from;
      position->to += loops[d].to;
      return true;
    }
    position->indices[d] = 0;
    position->from -= (ptrdiff_t)(loops[d].extent - 1) * loops[d].from;
    position->to -= (ptrdiff_t)(loops[d].extent - 1) * loops[d].to;
  }
  return false;
}

static void copy_matrix(const struct job* job, size_t rows, size_t columns, const char* source,
                        char* destination) {
  const struct lutra_copy_plan* plan = job->plan;
  const struct lutra_strides from = {(size_t)plan->rows.from, (size_t)plan->columns.from};
  const struct lutra_strides to = {(size_t)plan->rows.to, (size_t)plan->columns.to};
  job->mover->transpose(rows, columns, plan->element_size, source, from, destination, to);
}

// Streams the rows that make whole cache lines of the destination, if those are most of them.
static bool try_streaming(const struct job* job, size_t rows, size_t columns, const char* source,
                          char* destination) {
  enum { least_lines_for_each_partial = 8, least_row_size = 16 };
  const struct lutra_copy_plan* plan = job->plan;
  const size_t size = plan->element_size, line = lutra_line_size / size;
  if (plan->columns.to % lutra_line_size != 0 || (uintptr_t)destination % size != 0 ||
      columns * size < least_row_size)
    return false;
  const size_t head = size_min((0 - (uintptr_t)destination) % lutra_line_size / size, rows);
  const size_t body = (rows - head) / line * line, end = head + body;
  if (body != rows && body < least_lines_for_each_partial * line) return false;
  if (head != 0) copy_matrix(job, head, columns, source, destination);
  job->mover->stream_transposed(&(struct lutra_move){
      body, columns * size, size, source + (ptrdiff_t)head * plan->rows.from, plan->rows.from,
      destination + head * size, plan->columns.to, plan->distance});
  if (end != rows) {
    copy_matrix(job, rows - end, columns, source + (ptrdiff_t)end * plan->rows.from,
                destination + end * size);
  }
  return true;
}

// `count` indices of the cut dimension.
static inline void call_kernel(const struct job* job, size_t count, const char* source,
                               char* destination) {
  const struct lutra_copy_plan* plan = job->plan;
  const size_t rows = plan->cuts_columns ? plan->rows.extent : count;
  const size_t columns = plan->cuts_columns ? count : plan->columns.extent;
  switch (plan->strategy) {
    case lutra_copy_by_rows:
    case lutra_copy_by_filling:
      (plan->strategy == lutra_copy_by_rows ? job->mover->copy_rows : job->mover->fill_rows)(
          &(struct lutra_move){rows, columns * plan->element_size, plan->element_size, source,
                               plan->rows.from, destination, plan->rows.to, plan->distance});
      break;
    case lutra_copy_by_shuffling:
      job->mover->shuffle_blocks(&plan->shuffle, rows, source, destination);
      break;
    case lutra_copy_by_transposing:
      if (plan->distance != lutra_distance_streamed ||
          !try_streaming(job, rows, columns, source, destination))
        copy_matrix(job, rows, columns, source, destination);
      break;
    case lutra_copy_by_elements:
      copy_matrix(job, rows, columns, source, destination);
      break;
  }
}

static void copy_items(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  const struct lutra_copy_plan* plan = job->plan;
  const struct lutra_copy_dimension cut = plan->cuts_columns ? plan->columns : plan->rows;
  const size_t inner_count = plan->inner_loop_count;
  const struct lutra_copy_dimension* outer_loops = plan->loops + inner_count;
  const size_t outer_count = plan->loop_count - inner_count;
  const size_t first_step = begin == 0 ? 0 : begin / cut.extent;
  struct position inner, outer;
  seek(&inner, plan->loops, inner_count, 0);
  seek(&outer, outer_loops, outer_count, first_step);
  for (size_t index = begin - first_step * cut.extent; begin < end;) {
    const size_t count = size_min(size_min(cut.extent - index, end - begin), plan->chunk);
    const char* source = job->source + (outer.from + (ptrdiff_t)index * cut.from);
    char* destination = job->destination + (outer.to + (ptrdiff_t)index * cut.to);
    do {
      call_kernel(job, count, source + inner.from, destination + inner.to);
    } while (step_on(&inner, plan->loops, inner_count));
    begin += count;
    index += count;
    if (index == cut.extent) index = 0, step_on(&outer, outer_loops, outer_count);
  }
  finish_stores(plan->distance);
}

void lutra_run_copy(const struct lutra_mover* mover, const struct lutra_copy_plan* plan,
                    const char* source, char* destination, pthreadpool_t threadpool) {
  // A task then has whole vectors and cache lines along the cut dimension, unless items are large.
  enum { granule = 128, least_lone_item_size = 4096 };
  if (plan->items == 0) return;
  const struct job job = {mover, plan, source + plan->source_offset,
                          destination + plan->destination_offset};
  const bool is_lone =
      plan->strategy != lutra_copy_by_transposing && plan->item_size >= least_lone_item_size;
  lutra_parallelize(threadpool, copy_items, &job, plan->items, is_lone ? 1 : granule,
                    plan->item_size);
}
