#include "src/engine/reduction/reduction.h"

#include "src/engine/reduction/columns.h"

enum {
  // The outputs of one step, whose results stay in L1 until they are finished.
  most_outputs = 2048,
  // The bytes of rows in one step, so that a kernel with a second pass finds them in the cache.
  step_size = 32768,
  // A gathered chunk is long enough to outweigh its calls, and leaves room for its neighbours,
  // which may share its cache lines.
  gathered_chunk_length = 1024,
  // With this many units or chunks for each thread, the threads' shares differ little. Chunks are
  // powers of two, so there may be only half as many.
  least_units_for_thread = 4,
  chunks_for_thread = 16,
  // The least bytes of each row that a thread should have, if others have the next ones.
  least_cut_size = 1024,
  // A chunk this long makes the time of the second stage negligible.
  least_shared_chunk_length = 1024,
  // A float sum's second stage must take the lanes of this many chunks.
  most_chunks = lutra_longest_float_row / lutra_sum_lanes,
  // The time for an output, where copying a byte takes 1.
  output_cost = 16,
};

static size_t power_of_two_within(size_t x) { return (size_t)1 << (bit_width(x | 1) - 1); }

static void describe_layout(const struct lutra_shape* shape, uint32_t axes, size_t size,
                            struct lutra_reduction* plan) {
  struct lutra_view *kept = &plan->kept, *reduced = &plan->reduced;
  kept->loops.rank = reduced->loops.rank = 0;
  plan->width = 1;
  for (size_t d = shape->rank, stride = size; d-- != 0; stride *= shape->extents[d]) {
    struct lutra_view* view = axes >> d & 1 ? reduced : kept;
    if (view == kept && stride == plan->width * size) {
      plan->width *= shape->extents[d];
    } else {
      add_to_view(view, shape->extents[d], stride);
    }
  }
  merge_dimensions(&kept->loops, 1, &kept->strides);
  merge_dimensions(&reduced->loops, 1, &reduced->strides);
  plan->items = count_iterations(&kept->loops);
  plan->length = count_iterations(&reduced->loops);
}

// Dense columns can go as rows that are 32 times as wide, with a partial result for each lane. That
// fills the vectors where the columns are few, and gives each band enough to do. A float sum also
// takes every 32nd row in turn, which memory serves slowly unless a row is many cache lines.
static bool gains_by_lanes(const struct lutra_method* method, const struct lutra_reduction* plan) {
  const struct lutra_reducer* reducer = &method->reducer;
  const size_t row_size = plan->width * reducer->size;
  if (plan->reduced.loops.rank != 1) return false;
  if (method->merge != NULL) return plan->width < reducer->vector_columns && plan->length >= 1024;
  return row_size < least_cut_size && plan->length >= size_max(128, row_size);
}

// The most units that an item's columns can be cut into, each wide enough for a thread of its own.
static size_t most_cuts(const struct lutra_method* method, const struct lutra_reduction* plan) {
  return size_max(plan->width * method->reducer.size / least_cut_size, 1);
}

static bool are_too_few(size_t units, size_t workers) {
  return units < least_units_for_thread * workers && units % workers != 0;
}

// How many chunks each row should have if the workers are to share them, and otherwise 1.
static size_t count_shared_chunks(const struct lutra_method* method,
                                  const struct lutra_reduction* plan) {
  const struct lutra_reducer* reducer = &method->reducer;
  if (plan->length <= least_shared_chunk_length ||
      !are_too_few(plan->items * most_cuts(method, plan), plan->workspace.workers))
    return 1;
  // All the rows' partial results are kept at once. Each worker has room for a little over two
  // rows.
  const size_t outputs = divide_up(plan->items * plan->width, plan->workspace.workers);
  // NOLINTNEXTLINE(clang-analyzer-core.*): an empty tensor is not planned.
  const size_t room = (plan->length * reducer->size + 3 * step_size / 2) / outputs;
  const size_t partials = room / reducer->result_size * 2;
  if (plan->width > 1 && plan->length / reducer->longest_column >= partials) return 1;
  return size_max(size_min(divide_up(chunks_for_thread * plan->workspace.workers, plan->items),
                           partials / lutra_sum_lanes),
                  1);
}

static void choose_chunks(const struct lutra_method* method, struct lutra_reduction* plan) {
  const struct lutra_reducer* reducer = &method->reducer;
  const bool has_lanes = plan->width > 1 && gains_by_lanes(method, plan);
  size_t longest = plan->width > 1 ? reducer->longest_column : reducer->longest_row;
  if (has_lanes && longest <= lutra_longest_narrow_row) longest *= lutra_sum_lanes;
  if (gathers_rows(plan)) {
    const size_t needed = power_of_two_within(plan->length / most_chunks) * 2;
    longest = size_min(longest, size_max(gathered_chunk_length, needed));
  }
  const size_t shared_chunks = count_shared_chunks(method, plan);
  plan->shares_rows = shared_chunks > 1;
  if (plan->shares_rows) {
    const size_t share = 2 * power_of_two_within((plan->length - 1) / shared_chunks);
    longest = size_min(longest, size_max(least_shared_chunk_length, share));
  }
  // NOLINTNEXTLINE(clang-analyzer-core.*): a reducer's limits are not 0.
  plan->chunks = plan->length <= longest ? 1 : (plan->length - 1) / longest + 1;
  plan->chunk_length = size_min(longest, plan->length);
  plan->lanes = has_lanes || (reducer->is_ordered && plan->chunks > 1) ? lutra_sum_lanes : 1;
}

static void choose_units(const struct lutra_method* method, struct lutra_reduction* plan) {
  const struct lutra_reducer* reducer = &method->reducer;
  const size_t output_partials = plan->chunks * plan->lanes * reducer->result_size;
  size_t outputs = most_outputs;
  if (has_two_stages(plan)) {
    // The partial results may take as much memory as two rows.
    const size_t room = size_max(step_size, 2 * plan->length * reducer->size);
    outputs = size_min(outputs, power_of_two_within(room / output_partials));
  }
  plan->cuts = 1;
  plan->unit_width = plan->width;
  if (plan->lanes == 1 && !plan->shares_rows && plan->width > 1) {
    plan->cuts = divide_up(plan->width, outputs);
    if (are_too_few(plan->items * plan->cuts, plan->workspace.workers)) {
      const size_t even = round_up(plan->cuts, plan->workspace.workers);
      plan->cuts = size_max(plan->cuts, size_min(even, most_cuts(method, plan)));
    }
    if (plan->cuts > 1) {
      plan->unit_width = round_up(divide_up(plan->width, plan->cuts), size_min(outputs, 64));
      plan->cuts = divide_up(plan->width, plan->unit_width);
    }
  }
  // NOLINTNEXTLINE(clang-analyzer-core.*): an empty tensor is not planned.
  plan->most_items = plan->cuts > 1 ? 1 : size_max(outputs / plan->width, 1);
  if (plan->width == 1) {
    // The row kernels take up to 16 rows at once.
    const size_t rows = step_size / (plan->chunk_length * reducer->size);
    const size_t fitting = gathers_rows(plan) ? size_max(rows, 1) : size_max(rows / 16, 1) * 16;
    plan->most_items = size_min(plan->most_items, fitting);
  }
  plan->most_items =
      plan->shares_rows ? 1 : size_min(plan->most_items, plan->kept.loops.extents[0]);
}

static enum lutra_status lay_out_workspace(const struct lutra_method* method,
                                           struct lutra_reduction* plan) {
  const struct lutra_reducer* reducer = &method->reducer;
  const size_t outputs = plan->most_items * plan->unit_width, partials = plan->chunks * plan->lanes;
  size_t *shared = &plan->workspace.shared_size, *own = &plan->workspace.worker_size;
  *shared = *own = 0;
  if (plan->width > 1) {
    const size_t merging =
        method->merge == NULL ? lutra_column_scratch_size(&method->merger, partials) : 0;
    carve(own, size_max(lutra_column_scratch_size(reducer, plan->chunk_length), merging), 1);
  } else if (gathers_rows(plan)) {
    carve(own, plan->most_items * plan->chunk_length, staged_size(reducer));
  }
  plan->results_offset =
      carve(own, method->finish != NULL ? outputs + lutra_result_slack : 0, reducer->result_size);
  plan->partials_offset = *own;
  if (plan->shares_rows) {
    carve(shared, plan->items * outputs, partials * reducer->result_size);
  } else if (has_two_stages(plan)) {
    carve(own, outputs, partials * reducer->result_size);
  }
  return size_workspace(&plan->workspace, &plan->workspace_size);
}

enum lutra_status lutra_plan_reduction(const struct lutra_method* method,
                                       const struct lutra_shape* shape, uint32_t axes,
                                       pthreadpool_t threadpool, struct lutra_reduction* plan) {
  const size_t size = method->reducer.size;
  describe_layout(shape, axes, size, plan);
  plan->widens = method->reducer.widen != NULL;
  plan->workspace.workers =
      lutra_count_workers(threadpool, plan->items * plan->width, plan->length * size + output_cost);
  choose_chunks(method, plan);
  if (method->reducer.is_ordered && plan->width == 1 && plan->chunks > most_chunks) {
    return LUTRA_FAIL(unsupported_parameter, "a row has %zu elements; a float sum takes up to 2^41",
                      plan->length);
  }
  choose_units(method, plan);
  const size_t pieces = plan->items * (plan->shares_rows ? plan->chunks : plan->cuts);
  plan->partition = partition_1d(plan->workspace.workers, 1, pieces, 1);
  plan->workspace.workers = plan->partition.workers;
  return lay_out_workspace(method, plan);
}
