// Carries out a plan of copy_plan.c.
#include "src/operators/movement/copy_plan.h"

struct job {
  const struct lutra_mover* mover;
  const struct lutra_copy_plan* plan;
  const char* source;
  char* destination;
};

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
  const struct lutra_copy_view *inner = &plan->inner, *outer = &plan->outer;
  struct lutra_iterator item;
  begin_iterating(&item, &outer->loops, 0, begin);
  struct lutra_iterator step;
  begin_iterating(&step, &inner->loops, 0, 0);
  for (size_t count; begin < end; begin += count) {
    count = size_min(size_min(steps_left(&item), end - begin), plan->chunk);
    const char* source = job->source + iterator_offset(&item, outer->strides[lutra_copy_source]);
    char* destination =
        job->destination + iterator_offset(&item, outer->strides[lutra_copy_destination]);
    do {
      call_kernel(job, count, source + iterator_offset(&step, inner->strides[lutra_copy_source]),
                  destination + iterator_offset(&step, inner->strides[lutra_copy_destination]));
    } while (advance(&step, 1));
    advance(&item, count);
  }
  finish_stores(plan->distance);
}

void lutra_run_copy(const struct lutra_mover* mover, const struct lutra_copy_plan* plan,
                    const char* source, char* destination, pthreadpool_t threadpool) {
  // A task then has whole vectors and cache lines along the cut dimension, unless items are large.
  enum { granule = 128, large_item_size = 4096 };
  const struct job job = {mover, plan, source + plan->offsets[lutra_copy_source],
                          destination + plan->offsets[lutra_copy_destination]};
  const bool has_large_items =
      plan->strategy != lutra_copy_by_transposing && plan->item_size >= large_item_size;
  lutra_parallelize(threadpool, copy_items, &job, plan->items, has_large_items ? 1 : granule,
                    plan->item_size);
}
