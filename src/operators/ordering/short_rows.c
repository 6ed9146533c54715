// Orders rows of a few elements a batch at a time, since each kernel call costs more than a row.
#include "src/operators/ordering/wide.h"

enum {
  batch_length = 512,
  longest_row = 32,
  // With fewer rows, preparing a batch does not pay.
  least_rows = 4,
  padded_length = batch_length + lutra_most_slack,
};

struct batch {
  // The keys start after a margin of longest_row.
  _Alignas(64) int32_t keys[longest_row + padded_length];
  int32_t positions[padded_length], places[padded_length];
  // Each result's key, or if the ordering is stable its index.
  int32_t results[padded_length];
};

size_t lutra_short_rows_size(const struct lutra_ordering* ordering) {
  const size_t lanes = ordering->keys.kernels.lanes, length = ordering->plan.length;
  // A network sorts 32-bit elements where they are, in one call.
  const bool is_one_call = !ordering->is_stable && ordering->keys.element_size == sizeof(int32_t);
  const size_t longest = is_one_call ? size_max(lanes * 3 / 4, 6) : size_max(lanes + 4, 10);
  const bool suits = length <= size_min(longest, longest_row) &&
                     ordering->axis.outer * ordering->axis.inner >= least_rows;
  return suits ? sizeof(struct batch) : 0;
}

// Returns false if int64 elements are too far apart for keys.
static bool try_fitting_keys(struct lutra_keys* keys, const struct lutra_row* rows, size_t count) {
  if (!is_wide(keys)) return true;
  const struct lutra_wide_range range = keys->wide.range(count, (const int64_t*)rows->input);
  keys->wide.format.least = (uint64_t)range.low;
  return ((uint64_t)range.high - (uint64_t)range.low) >> 32 == 0;
}

// For int64 elements whose keys would drop bits.
static void rank_wide_rows(size_t count, size_t length, const int64_t* x, int32_t flip,
                           int32_t* places) {
  for (size_t first = 0; first < count; first += length) {
    for (size_t i = first; i < first + length; i++) {
      const int64_t own = wide_rank(x[i], flip);
      size_t place = first;
      for (size_t j = first; j < i; j++) place += wide_rank(x[j], flip) <= own;
      for (size_t j = i + 1; j < first + length; j++) place += wide_rank(x[j], flip) < own;
      places[i] = (int32_t)place;
    }
  }
}

// A sort may be in place, so it reads each row before it writes it.
static void place_wide_values(size_t count, size_t length, const struct lutra_row* rows,
                              const int32_t* places) {
  for (size_t first = 0; first < count; first += length) {
    int64_t row[longest_row];
    memcpy(row, (const int64_t*)rows->input + first, length * sizeof *row);
    for (size_t i = 0; i < length; i++) ((int64_t*)rows->values)[places[first + i]] = row[i];
  }
}

// Closes up the indices that are kept, and copies their elements unless `size` is 0.
ALWAYS_INLINE void keep_first(size_t size, struct lutra_ordering_plan plan, size_t count,
                              struct lutra_row rows, int32_t* indices) {
  for (size_t first = 0, to = 0; first < count; first += plan.length) {
    for (size_t i = 0; i < plan.kept; i++, to++) {
      const int32_t index = indices[to] = indices[first + i];
      store_value(size, &rows, to, first + (size_t)index);
    }
  }
}

static void store_stable(const struct lutra_ordering* ordering, const struct lutra_row* given,
                         size_t row_count, int32_t* indices) {
  const struct lutra_ordering_plan plan = ordering->plan;
  const struct lutra_row rows = {given->input, given->values, NULL, 1};
  const size_t size = rows.values == NULL ? 0 : ordering->keys.element_size;
  const size_t count = row_count * plan.length;
  if (size == 0 && plan.kept != plan.length) keep_first(0, plan, count, rows, indices);
  if (size == 1) keep_first(1, plan, count, rows, indices);
  if (size == 2) keep_first(2, plan, count, rows, indices);
  if (size == 4) keep_first(4, plan, count, rows, indices);
  if (size == 8) keep_first(8, plan, count, rows, indices);
  if (given->indices == NULL) return;
  lutra_store_indices(&ordering->keys, &ordering->index_type, given, 0, row_count * plan.kept,
                      indices);
}

// `rows` is all of the batch, as one row.
static void order_batch(const struct lutra_ordering* ordering, struct lutra_keys* keys,
                        const struct lutra_row* rows, size_t row_count, struct batch* batch) {
  const size_t length = ordering->plan.length, count = row_count * length;
  int32_t* loaded = batch->keys + longest_row;
  if (try_fitting_keys(keys, rows, count)) {
    lutra_load_keys(keys, rows, 0, count, loaded);
    ((lutra_rank_rows_fn*)key_kernel(keys->target, lutra_ordering_rank_rows)->function)(
        count, length, loaded, batch->positions, batch->places);
  } else {
    rank_wide_rows(count, length, (const int64_t*)rows->input, keys->wide.format.flip,
                   batch->places);
    if (!ordering->is_stable) {
      place_wide_values(count, length, rows, batch->places);
      return;
    }
  }
  const int32_t* moved = ordering->is_stable ? batch->positions : loaded;
  _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) batch->results[batch->places[i]] =
      moved[i];
  if (ordering->is_stable) {
    store_stable(ordering, rows, row_count, batch->results);
  } else {
    lutra_store_keys(keys, rows, 0, count, batch->results);
  }
}

bool lutra_try_short_rows(const struct lutra_ordering* ordering,
                          const struct lutra_axis_rows* rows) {
  if (rows->count < least_rows || rows->stride != 1 || lutra_short_rows_size(ordering) == 0)
    return false;
  const size_t length = ordering->plan.length, step = size_min(batch_length / length, rows->count);
  struct batch* batch = (struct batch*)rows->scratch;
  // The kernel reads past the keys, though it ignores what is there.
  memset(batch->keys, 0, (longest_row + step * length + lutra_most_slack) * sizeof(int32_t));
  for (size_t i = 0, position = 0; i < step * length + lutra_most_lanes; i++) {
    batch->positions[i] = (int32_t)position;
    position = position + 1 == length ? 0 : position + 1;
  }
  struct lutra_keys keys = ordering->keys;
  for (size_t done = 0; done < rows->count; done += step) {
    struct lutra_row first = first_row(rows);
    skip_rows(&first, rows, done);
    order_batch(ordering, &keys, &first, size_min(step, rows->count - done), batch);
  }
  return true;
}
