#include "src/operators/movement/copy_plan.h"

#include "src/operators/movement/block_shuffle.h"

static const struct lutra_copy_dimension single = {1, 0, 0};

static struct lutra_copy_dimension take_dimension(struct lutra_copy_view* view, size_t d) {
  if (d >= view->loops.rank) return single;
  const struct lutra_copy_dimension taken = dimension_of(view, d);
  remove_dimension(&view->loops, lutra_copy_operands, view->strides, d);
  return taken;
}

// The same elements, from the last to the first.
static void reverse(struct lutra_copy_view* view, size_t d, struct lutra_copy_plan* plan) {
  for (size_t i = 0; i < lutra_copy_operands; i++) {
    plan->offsets[i] += (ptrdiff_t)(view->loops.extents[d] - 1) * view->strides[i][d];
    view->strides[i][d] = -view->strides[i][d];
  }
}

// Goes through the destination from its lowest address up, in as few dimensions as possible.
static void simplify(struct lutra_copy_view* view, struct lutra_copy_plan* plan) {
  for (size_t d = 0; d < view->loops.rank; d++) {
    if (dimension_of(view, d).to < 0) reverse(view, d, plan);
  }
  sort_dimensions(&view->loops, lutra_copy_operands, view->strides, lutra_copy_destination);
  merge_dimensions(&view->loops, lutra_copy_operands, view->strides);
  const ptrdiff_t size = (ptrdiff_t)view->element_size;
  if (view->loops.rank == 0) add_dimension(view, (struct lutra_copy_dimension){1, size, size});
}

static bool has_adjacent_columns(const struct lutra_copy_view* view) {
  const ptrdiff_t size = (ptrdiff_t)view->element_size;
  return dimension_of(view, 0).from == size && dimension_of(view, 0).to == size;
}

// A row of 2, 4 or 8 bytes is one element. It may be misaligned, which only filling cannot take.
static void widen_elements(struct lutra_copy_view* view) {
  const size_t size = view->loops.extents[0] * view->element_size;
  if (view->loops.rank == 1 || !has_adjacent_columns(view) || dimension_of(view, 1).from == 0)
    return;
  if (size != 2 && size != 4 && size != 8) return;
  view->element_size = size;
  take_dimension(view, 0);
}

// The innermost dimension that gives a call of the kernel enough to do, or else the longest.
static size_t choose_rows(const struct lutra_copy_view* view, size_t columns) {
  enum { enough_rows = 32, enough_columns = 256 };
  size_t longest = 0;
  for (size_t d = 0; d < view->loops.rank && columns < enough_columns; d++) {
    if (view->loops.extents[d] >= enough_rows) return d;
    if (view->loops.extents[d] > view->loops.extents[longest]) longest = d;
  }
  return longest;
}

static void plan_rows(struct lutra_copy_view* view, enum lutra_copy_strategy strategy,
                      struct lutra_copy_plan* plan) {
  // Threads can share a row this long, and a call for each costs nothing.
  enum { least_cut_row_size = 131072 };
  plan->strategy = strategy;
  plan->columns = take_dimension(view, 0);
  plan->cuts_columns = plan->columns.extent * view->element_size >= least_cut_row_size;
  // Elements that go one by one gain from a second dimension, whose cache lines they may share.
  const bool needs_rows = !plan->cuts_columns || strategy == lutra_copy_by_elements;
  plan->rows = needs_rows ? take_dimension(view, choose_rows(view, plan->columns.extent)) : single;
}

// Small inner dimensions that are dense in the destination, within a long one. With no small
// dimension, this reverses a row.
static bool try_shuffling(const struct lutra_mover* mover, struct lutra_copy_view* view,
                          size_t total_size, struct lutra_copy_plan* plan) {
  // A smaller copy would spend too long on planning, or leave most blocks to the kernel's last,
  // scalar loop.
  enum { least_total_size = 512, least_blocks = 8, least_run_segments = 4 };
  const size_t segment = mover->segment_size;
  if (segment == 0 || total_size < least_total_size) return false;
  if (has_adjacent_columns(view) && view->loops.extents[0] * view->element_size >= segment)
    return false;
  size_t dense = 0;
  for (size_t size = view->element_size; dense < view->loops.rank &&
                                         size <= lutra_most_block_size &&
                                         dimension_of(view, dense).to == (ptrdiff_t)size;)
    size *= view->loops.extents[dense++];
  while (dense-- != 0) {
    const struct lutra_copy_dimension run = dimension_of(view, dense);
    if (run.extent < least_blocks || run.extent * (size_t)run.to < least_run_segments * segment ||
        !lutra_plan_block_shuffle(view, dense, segment, &plan->shuffle))
      continue;
    for (size_t d = 0; d <= dense; d++) take_dimension(view, 0);
    plan->strategy = lutra_copy_by_shuffling;
    plan->columns = (struct lutra_copy_dimension){(size_t)run.to / view->element_size, 0, 0};
    plan->rows = run;
    plan->cuts_columns = false;
    return true;
  }
  return false;
}

// One dimension is adjacent in the destination, and another in the source.
static bool try_transposing(struct lutra_copy_view* view, struct lutra_copy_plan* plan) {
  // With fewer, a call costs more than going along a longer dimension one element at a time.
  enum { least_elements = 16 };
  if (dimension_of(view, 0).to != (ptrdiff_t)view->element_size) return false;
  for (size_t d = 1; d < view->loops.rank; d++) {
    const struct lutra_copy_dimension dimension = dimension_of(view, d);
    if (magnitude(dimension.from) != view->element_size ||
        dimension.extent * view->loops.extents[0] < least_elements)
      continue;
    if (dimension.from < 0) reverse(view, d, plan);
    plan->strategy = lutra_copy_by_transposing;
    plan->columns = take_dimension(view, d);
    plan->rows = take_dimension(view, 0);
    plan->cuts_columns = plan->columns.extent > plan->rows.extent;
    return true;
  }
  return false;
}

static void choose_strategy(const struct lutra_mover* mover, struct lutra_copy_view* view,
                            size_t total_size, struct lutra_copy_plan* plan) {
  if (try_shuffling(mover, view, total_size, plan)) return;
  const struct lutra_copy_dimension innermost = dimension_of(view, 0);
  if (has_adjacent_columns(view)) {
    plan_rows(view, lutra_copy_by_rows, plan);
  } else if (innermost.from == 0 && innermost.to == (ptrdiff_t)view->element_size) {
    plan_rows(view, lutra_copy_by_filling, plan);
  } else if (!try_transposing(view, plan)) {
    plan_rows(view, lutra_copy_by_elements, plan);
  }
}

// A short loop whose steps fall between those of the cut dimension goes inside it, so that each
// stretch of the destination is finished while it is in the cache.
static void plan_loops(const struct lutra_copy_view* view, struct lutra_copy_plan* plan) {
  enum { most_inner_steps = 64, most_inner_size = 16384, chunk_size = 16384, least_chunk = 64 };
  const struct lutra_copy_dimension cut = plan->cuts_columns ? plan->columns : plan->rows;
  const size_t whole = (plan->cuts_columns ? plan->rows : plan->columns).extent;
  size_t steps = 1;
  plan->inner.loops.rank = plan->outer.loops.rank = 0;
  add_dimension(&plan->outer, cut);
  for (size_t d = 0; d < view->loops.rank; d++) {
    const struct lutra_copy_dimension loop = dimension_of(view, d);
    const bool is_inner = magnitude(loop.to) < magnitude(cut.to) &&
                          plan->strategy != lutra_copy_by_transposing &&
                          steps * loop.extent <= most_inner_steps &&
                          steps * loop.extent * whole * view->element_size <= most_inner_size;
    if (is_inner) steps *= loop.extent;
    add_dimension(is_inner ? &plan->inner : &plan->outer, loop);
  }
  plan->item_size = steps * whole * view->element_size;
  plan->chunk = steps == 1 ? cut.extent : size_max(chunk_size / plan->item_size, least_chunk);
  plan->items = count_iterations(&plan->outer.loops);
}

void lutra_plan_copy(const struct lutra_mover* mover, const struct lutra_copy_view* view,
                     struct lutra_copy_plan* plan) {
  size_t input_size = view->element_size, output_size = view->element_size;
  for (size_t d = 0; d < view->loops.rank; d++) {
    if (dimension_of(view, d).from != 0) input_size *= view->loops.extents[d];
    output_size *= view->loops.extents[d];
  }
  plan->distance = distance_of(mover, input_size, output_size);
  plan->offsets[lutra_copy_source] = plan->offsets[lutra_copy_destination] = 0;
  struct lutra_copy_view rest = *view;
  simplify(&rest, plan);
  widen_elements(&rest);
  plan->element_size = rest.element_size;
  choose_strategy(mover, &rest, output_size, plan);
  plan_loops(&rest, plan);
}
