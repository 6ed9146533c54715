// The first k of a long row, in about the time that it takes to read it, whatever its order.
//
// One pass without branches finds the least key in each lane of each group of vectors. The k-th
// least of those minima is a limit that k keys meet, so only the few groups that have a minimum
// within it are read again. To share a row, each thread selects from one stretch of it.
#include "src/operators/ordering/selection.h"
#include "src/operators/ordering/sorter.h"

enum { most_minima = 8192, chunk_length = most_minima * lutra_group_vectors };

_Static_assert(lutra_row_block % (lutra_group_vectors * lutra_most_lanes) == 0, "whole groups");

static size_t group_length(const struct lutra_ordering* ordering) {
  return lutra_group_vectors * ordering->keys.kernels.lanes;
}

// In the row's order among equal keys.
struct candidates {
  int32_t* keys;
  size_t* indices;
  size_t count;
};

struct selection {
  const struct lutra_ordering* ordering;
  const struct lutra_row* row;
  struct candidates found, spare;
  // No key above this can be among the first k. It may be below every key.
  int64_t limit;
  int32_t* minima;
  // Where each minimum was, once those past the limit are dropped.
  int32_t* places;
  struct lutra_sorter minima_sorter, candidate_sorter;
};

static size_t lay_out(const struct lutra_ordering* ordering, char* memory,
                      struct selection* selection) {
  const struct lutra_ordering_plan* plan = &ordering->plan;
  const struct lutra_key_kernels* kernels = &ordering->keys.kernels;
  const size_t capacity =
      most_candidates(plan->kept) + size_max(group_length(ordering), plan->kept);
  const size_t minima = size_min(plan->length, chunk_length) / lutra_group_vectors;
  const size_t slack = lutra_slack_vectors * kernels->lanes;
  size_t used = 0;
  selection->found.keys = carve_from(memory, &used, capacity + slack, sizeof(int32_t));
  selection->found.indices = carve_from(memory, &used, capacity, sizeof(size_t));
  selection->spare.keys = carve_from(memory, &used, plan->kept, sizeof(int32_t));
  selection->spare.indices = carve_from(memory, &used, plan->kept, sizeof(size_t));
  selection->minima = carve_from(memory, &used, minima + slack, sizeof(int32_t));
  selection->places = carve_from(memory, &used, minima + slack, sizeof(int32_t));
  char* minima_memory =
      carve_from(memory, &used, lutra_sorter_size(kernels, minima, lutra_sorter_plain), 1);
  char* candidate_memory =
      carve_from(memory, &used, lutra_sorter_size(kernels, capacity, lutra_sorter_indexed), 1);
  if (memory != NULL) {
    selection->minima_sorter =
        lutra_make_sorter(kernels, minima_memory, minima, lutra_sorter_plain);
    selection->candidate_sorter =
        lutra_make_sorter(kernels, candidate_memory, capacity, lutra_sorter_indexed);
  }
  return used;
}

static size_t selection_size(const struct lutra_ordering* ordering) {
  struct selection unused;
  return ordering->plan.parts * lay_out(ordering, NULL, &unused);
}

// Keeps the first k candidates, in order. A later element must then be below the last of them.
static void prune(struct selection* selection) {
  struct candidates *found = &selection->found, *spare = &selection->spare;
  struct lutra_sorter* sorter = &selection->candidate_sorter;
  const size_t k = selection->ordering->plan.kept;
  memcpy(sorter->arrays.keys, found->keys, found->count * sizeof *found->keys);
  lutra_count_up(0, found->count, sorter->arrays.indices);
  lutra_start_sorter(sorter, found->count, k);
  const int32_t* run;
  for (size_t kept = 0, length; (length = lutra_next_run(sorter, &run)) != 0;) {
    for (size_t i = 0; i < length; i++, kept++) {
      spare->keys[kept] = found->keys[run[i]];
      spare->indices[kept] = found->indices[run[i]];
    }
  }
  memcpy(found->keys, spare->keys, k * sizeof *found->keys);
  memcpy(found->indices, spare->indices, k * sizeof *found->indices);
  found->count = k;
  if (found->keys[k - 1] <= selection->limit) selection->limit = (int64_t)found->keys[k - 1] - 1;
}

static size_t collect_within_limit(const struct selection* selection, size_t count,
                                   const int32_t* keys, struct lutra_keyed to) {
  if (selection->limit < INT32_MIN) return 0;
  const struct lutra_key_range range = {INT32_MIN, (int32_t)selection->limit};
  return selection->ordering->keys.kernels.collect(count, keys, 0, range, to);
}

// Up to one group of elements, `spacing` apart.
static void visit(struct selection* selection, size_t first, size_t count, size_t spacing) {
  struct candidates* found = &selection->found;
  // Between prunings the sorter is free, and it has room for a group.
  const struct lutra_keyed block = selection->candidate_sorter.arrays;
  const struct lutra_keys* keys = &selection->ordering->keys;
  const struct lutra_row* row = selection->row;
  const struct lutra_row spaced = {.input = row->input + first * row->stride * keys->element_size,
                                   .stride = row->stride * spacing};
  lutra_load_keys(keys, &spaced, 0, count, block.keys);
  const size_t kept =
      collect_within_limit(selection, count, block.keys,
                           (struct lutra_keyed){found->keys + found->count, block.indices});
  for (size_t i = 0; i < kept; i++)
    found->indices[found->count + i] = first + (size_t)block.indices[i] * spacing;
  found->count += kept;
  if (found->count > most_candidates(selection->ordering->plan.kept)) prune(selection);
}

static lutra_least_keys_fn* least_keys_of(const struct lutra_keys* keys, size_t element_size) {
  return (lutra_least_keys_fn*)ordering_kernel(keys->target, lutra_ordering_least_keys,
                                               bits_of_size(element_size), lutra_datatype_invalid)
      ->function;
}

// Not inlined, so that its block is off the stack when the sorter runs.
__attribute__((noinline)) static void find_minima(const struct selection* selection, size_t first,
                                                  size_t length) {
  const struct lutra_keys* keys = &selection->ordering->keys;
  int32_t block[lutra_row_block];
  for (size_t done = 0, step = 0; done < length; done += step) {
    step = dense_step(selection->row, length - done);
    least_keys_of(keys, keys->element_size)(
        step / group_length(selection->ordering),
        lutra_dense_elements(keys, selection->row, first + done, step, block), &keys->params.keys,
        selection->minima + done / lutra_group_vectors);
  }
}

// Visits the groups that have a minimum within the limit, among `count` minima from `start` on.
// Returns the first minimum of the next group after those.
static size_t visit_hits(struct selection* selection, size_t first, size_t start, size_t count,
                         size_t unvisited) {
  const struct lutra_sorter* idle = &selection->minima_sorter;
  const struct lutra_keyed hits = {idle->arrays.keys, idle->arrays.keys + idle->second_stack};
  const size_t found = collect_within_limit(selection, count, selection->minima + start, hits);
  const size_t lanes = selection->ordering->keys.kernels.lanes;
  for (size_t i = 0; i < found; i++) {
    const int32_t* place = selection->places + start + hits.indices[i];
    if (hits.keys[i] > selection->limit || (size_t)*place < unvisited) continue;
    const size_t lane = (size_t)*place & (lanes - 1), first_lane = (size_t)*place - lane;
    const size_t group = first + first_lane * lutra_group_vectors;
    unvisited = first_lane + lanes;
    // Most often no other lane of the group has a hit.
    if ((size_t)place[1] >= unvisited) {
      visit(selection, group + lane, lutra_group_vectors, lanes);
    } else {
      visit(selection, group, group_length(selection->ordering), 1);
    }
  }
  return unvisited;
}

// By the k-th of the keys in the sorter, each of which is another element's.
static void lower_limit(struct selection* selection, size_t count) {
  lutra_start_sorter(&selection->minima_sorter, count, selection->ordering->plan.kept);
  const int32_t key = lutra_last_wanted_key(&selection->minima_sorter);
  if (key < selection->limit) selection->limit = key;
}

// Of whole groups.
static void select_from_chunk(struct selection* selection, size_t first, size_t length) {
  static const struct lutra_key_format as_they_are = {.nan_key = INT32_MAX};
  int32_t* const sorted = selection->minima_sorter.arrays.keys;
  const size_t k = selection->ordering->plan.kept, minima = length / lutra_group_vectors;
  find_minima(selection, first, length);
  // The minima of the minima give a first limit much more quickly.
  const size_t lanes = selection->ordering->keys.kernels.lanes;
  const size_t groups = minima / group_length(selection->ordering);
  if (groups * lanes >= 2 * k) {
    least_keys_of(&selection->ordering->keys, sizeof(int32_t))(groups, selection->minima,
                                                               &as_they_are, sorted);
    lower_limit(selection, groups * lanes);
  }
  const size_t within =
      collect_within_limit(selection, minima, selection->minima,
                           (struct lutra_keyed){selection->minima, selection->places});
  selection->places[within] = INT32_MAX;
  if (within > k + k / 2) {
    memcpy(sorted, selection->minima, within * sizeof *sorted);
    lower_limit(selection, within);
  }
  // A block at a time, so that a limit that falls on the way lets later blocks be skipped.
  for (size_t done = 0, unvisited = 0; done < within; done += lutra_row_block)
    unvisited =
        visit_hits(selection, first, done, size_min(within - done, lutra_row_block), unvisited);
}

static void select_from_part(const void* context, size_t part) {
  struct selection* selection = ((struct selection* const*)context)[0] + part;
  const struct lutra_range range = part_of_row(&selection->ordering->plan, part);
  const size_t groups_end = range.end & ~(group_length(selection->ordering) - 1);
  for (size_t first = range.begin; first < groups_end; first += chunk_length)
    select_from_chunk(selection, first, size_min(groups_end - first, chunk_length));
  visit(selection, groups_end, range.end - groups_end, 1);
  prune(selection);
}

static void select_first(const struct lutra_ordering* ordering, const struct lutra_row* row,
                         char* memory, pthreadpool_t threadpool) {
  const size_t k = ordering->plan.kept;
  struct selection parts[lutra_most_parts];
  struct selection* const best = parts;
  size_t part = 0;
  do {
    memory += lay_out(ordering, memory, &parts[part]);
    parts[part].ordering = ordering;
    parts[part].row = row;
    parts[part].found.count = 0;
    parts[part].limit = INT32_MAX;
  } while (++part < ordering->plan.parts);
  lutra_run_tasks(threadpool, select_from_part, &best, ordering->plan.parts);
  for (part = 1; part < ordering->plan.parts; part++) {
    memcpy(best->found.keys + k, parts[part].found.keys, k * sizeof(int32_t));
    memcpy(best->found.indices + k, parts[part].found.indices, k * sizeof(size_t));
    best->found.count = 2 * k;
    prune(best);
  }
  store_selected(ordering, row, best->found.indices);
}

const struct lutra_row_method lutra_selection = {
    selection_size,
    select_first,
    {.least_share = 131072, .least_part = 131072, .most_parts = lutra_most_parts}};
