#include "src/operators/movement/join.h"

struct job {
  const struct lutra_mover* mover;
  const struct lutra_joined_rows* joined;
  char* output;
};

// The bytes of one row from `begin` to `end`.
static void join_part_of_row(const struct job* job, size_t row, size_t begin, size_t end) {
  const struct lutra_joined_rows* joined = job->joined;
  size_t start = 0;
  for (const struct lutra_part* part = joined->parts; start < end; start += part++->size) {
    const size_t first = size_max(begin, start), last = size_min(end, start + part->size);
    if (first >= last) continue;
    job->mover->copy_rows(&(struct lutra_move){
        .rows = 1,
        .row_size = last - first,
        .element_size = 1,
        .source = part->source + (ptrdiff_t)row * part->stride + (first - start),
        .destination = job->output + row * joined->row_size + first,
        .distance = joined->distance});
  }
}

// The range is in bytes of the output.
static void join_range(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  const size_t row_size = job->joined->row_size;
  size_t row = begin / row_size;
  if (begin != row * row_size) {
    join_part_of_row(job, row, begin - row * row_size, size_min(end - row * row_size, row_size));
    row++;
  }
  const size_t end_row = end / row_size;
  if (row < end_row)
    job->mover->join_rows(job->joined, row, end_row - row, job->output + row * row_size);
  if (row <= end_row) join_part_of_row(job, end_row, 0, end - end_row * row_size);
  finish_stores(job->joined->distance);
}

void lutra_run_join(const struct lutra_mover* mover, const struct lutra_joined_rows* joined,
                    size_t rows, char* output, pthreadpool_t threadpool) {
  const struct job job = {mover, joined, output};
  lutra_parallelize(threadpool, join_range, &job, rows * joined->row_size, lutra_line_size, 1);
}
