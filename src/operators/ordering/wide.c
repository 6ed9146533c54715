#include "src/operators/ordering/wide.h"

#include "src/operators/ordering/results.h"

struct lutra_wide_range lutra_find_wide_range(const struct lutra_keys* keys,
                                              const struct lutra_row* row, size_t first,
                                              size_t count) {
  if (row->stride == 1) return keys->wide.range(count, (const int64_t*)row->input + first);
  struct lutra_wide_range range = {INT64_MAX, INT64_MIN};
  for (size_t i = 0; i < count; i++) range = widen_range(range, wide_element(row, first + i));
  return range;
}

void lutra_pick_second_keys(const struct lutra_keys* keys, const struct lutra_row* row,
                            size_t count, const int32_t* indices, int32_t* second_keys) {
  const struct lutra_wide_format format = second_keys_of(keys).format;
  for (size_t i = 0; i < count; i++)
    // NOLINTNEXTLINE(clang-analyzer-core.*): wide keys come with indices.
    second_keys[i] = wide_key(format, wide_element(row, (uint32_t)indices[i]));
}

// A segment that the sorter has divided as far as it can.
struct leaf {
  size_t count;
  // Its keys, with indices or for a sort second keys; and as much room again.
  struct lutra_keyed own, spare;
};

static void get_second_keys(const struct lutra_ordering* ordering, const struct lutra_row* row,
                            const struct leaf* leaf, int32_t* second_keys) {
  if (ordering->is_stable) {
    lutra_pick_second_keys(&ordering->keys, row, leaf->count, leaf->own.indices, second_keys);
  } else {
    // NOLINTNEXTLINE(clang-analyzer-core.*): wide keys come with indices.
    memcpy(second_keys, leaf->own.indices, leaf->count * sizeof *second_keys);
  }
}

// Leaves a short leaf's positions in spare.keys, in the order of their keys.
static void order_by_keys(const struct lutra_ordering* ordering, const struct leaf* leaf) {
  memcpy(leaf->spare.keys, leaf->own.keys, leaf->count * sizeof(int32_t));
  ordering->keys.kernels.argsort_short(leaf->count, leaf->spare.keys, NULL);
}

// The same as in a radix sort: by the second keys, and then stably by the first. A stable ordering
// gets the indices in place of the positions.
static void order_by_both_keys(const struct lutra_ordering* ordering, const struct lutra_row* row,
                               const struct leaf* leaf) {
  int32_t* positions = leaf->spare.indices;
  get_second_keys(ordering, row, leaf, positions);
  ordering->keys.kernels.argsort_short(leaf->count, positions, NULL);
  for (size_t i = 0; i < leaf->count; i++) leaf->spare.keys[i] = leaf->own.keys[positions[i]];
  for (size_t i = 0; ordering->is_stable && i < leaf->count; i++)
    positions[i] = leaf->own.indices[positions[i]];
  ordering->keys.kernels.argsort_short(leaf->count, leaf->spare.keys, positions);
}

// Returns whether any two of the keys are equal.
static bool replace_positions_by_indices(struct leaf leaf) {
  uint32_t previous = ~(uint32_t)leaf.own.keys[leaf.spare.keys[0]];
  size_t ties = 0;
  _Pragma("GCC unroll 4") for (size_t i = 0; i < leaf.count; i++) {
    const uint32_t position = (uint32_t)leaf.spare.keys[i], key = (uint32_t)leaf.own.keys[position];
    // NOLINTNEXTLINE(clang-analyzer-core.*): wide keys come with indices.
    leaf.spare.keys[i] = leaf.own.indices[position];
    ties += key == previous;
    previous = key;
  }
  return ties != 0;
}

static bool is_in_order(const struct lutra_row* row, int32_t flip, size_t count,
                        const int32_t* indices) {
  int64_t previous = INT64_MIN;
  size_t falls = 0;
  for (size_t i = 0; i < count; i++) {
    const int64_t rank = wide_rank(wide_element(row, (uint32_t)indices[i]), flip);
    falls += rank < previous;
    previous = rank;
  }
  return falls == 0;
}

// Rebuilds a sort's elements from their two keys. Returns whether they are in order.
static bool store_joined(struct lutra_wide_format format, const struct lutra_row* row, size_t first,
                         const struct leaf* leaf) {
  const struct leaf at = *leaf;
  const size_t stride = row->stride;
  int64_t *values = (int64_t*)row->values + first * stride, previous = INT64_MIN;
  size_t falls = 0;
  _Pragma("GCC unroll 4") for (size_t i = 0; i < at.count; i++) {
    const uint32_t position = (uint32_t)at.spare.keys[i];
    const uint64_t high = (uint32_t)at.own.keys[position] ^ word_flip(format);
    // NOLINTNEXTLINE(clang-analyzer-core.*): wide keys come with indices.
    const uint64_t low = (uint32_t)at.own.indices[position] ^ word_flip(format);
    // Where the two words overlap, they agree.
    const int64_t element = (int64_t)((high << format.dropped_bits | low) + format.least);
    values[i * stride] = element;
    falls += wide_rank(element, format.flip) < previous;
    previous = wide_rank(element, format.flip);
  }
  return falls == 0;
}

// Equal keys mostly come from equal elements, and then the first keys are enough. If they are not,
// this returns false, and the results are still to be written.
static bool store_by_keys(const struct lutra_ordering* ordering, const struct lutra_row* row,
                          const struct leaf* leaf, size_t first, size_t wanted) {
  const struct lutra_wide_format format = ordering->keys.wide.format;
  order_by_keys(ordering, leaf);
  if (!ordering->is_stable) return store_joined(format, row, first, leaf);
  if (replace_positions_by_indices(*leaf) &&
      !is_in_order(row, format.flip, leaf->count, leaf->spare.keys))
    return false;
  store_run(ordering, row, first, wanted, leaf->spare.keys);
  return true;
}

static void store_by_both_keys(const struct lutra_ordering* ordering, const struct lutra_row* row,
                               const struct leaf* leaf, size_t first, size_t wanted) {
  order_by_both_keys(ordering, row, leaf);
  if (ordering->is_stable) {
    store_run(ordering, row, first, wanted, leaf->spare.keys);
  } else {
    store_joined(ordering->keys.wide.format, row, first, leaf);
  }
}

// All its keys are equal, so it is a row of its own whose second keys drop no bits.
static void store_long_leaf(const struct lutra_ordering* ordering, const struct lutra_row* row,
                            const struct leaf* leaf, struct lutra_sorter nested, size_t first) {
  struct lutra_ordering exact = *ordering;
  struct lutra_wide_format* format = &exact.keys.wide.format;
  const uint64_t high = (uint32_t)leaf->own.keys[0] ^ word_flip(*format);
  format->least += high << format->dropped_bits & ~(uint64_t)UINT32_MAX;
  get_second_keys(ordering, row, leaf, leaf->own.keys);
  format->dropped_bits = 0;
  if (!ordering->is_stable) nested.arrays.indices = NULL;
  store_sorted(&exact, row, &nested, first);
}

void lutra_break_ties_and_store(const struct lutra_ordering* ordering, const struct lutra_row* row,
                                struct lutra_sorter* sorter, size_t first) {
  // After a leaf that needed its second keys, this many more use both keys at once. A row with many
  // ties then wastes few tries of the first keys alone, and one chance tie costs little.
  enum { backoff_leaves = 8 };
  size_t backoff = 0;
  while (sorter->wanted != 0) {
    const struct lutra_segment segment = lutra_next_leaf(sorter);
    const struct leaf leaf = {segment.count, arrays_at(sorter, segment.start),
                              arrays_at(sorter, segment.spare)};
    const size_t wanted = size_min(segment.count, sorter->wanted);
    if (segment.count > network_capacity(sorter->kernels)) {
      store_long_leaf(ordering, row, &leaf, lutra_nest_sorter(sorter, segment, wanted), first);
    } else if (backoff != 0 || !store_by_keys(ordering, row, &leaf, first, wanted)) {
      backoff = backoff != 0 ? backoff - 1 : backoff_leaves;
      store_by_both_keys(ordering, row, &leaf, first, wanted);
    }
    sorter->wanted -= wanted;
    first += wanted;
  }
}
