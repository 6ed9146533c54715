// What the ordering kernels look like to their callers. They work on keys: int32 values that are in
// the order wanted for the elements. A kernel may read and write lutra_slack_vectors of its vectors
// past the end of any array of keys or indices, but no byte past the elements.
#pragma once

#include "microkernels/loops/map_kernel.h"

// The first four are map kernels. Each of the others has the function type of its name.
enum lutra_ordering_operation {
  lutra_ordering_load_keys,
  lutra_ordering_load_keys_merged,
  lutra_ordering_store_keys,
  lutra_ordering_store_indices,
  lutra_ordering_least_keys,
  lutra_ordering_search,
  lutra_ordering_key_range,
  lutra_ordering_collect,
  lutra_ordering_tally,
  lutra_ordering_partition,
  lutra_ordering_sort_short,
  lutra_ordering_argsort_short,
  lutra_ordering_load_wide_keys,
  lutra_ordering_store_wide_keys,
  lutra_ordering_wide_range,
  lutra_ordering_wide_search,
  lutra_ordering_rank_rows,
};

enum {
  // The most that sort_short and argsort_short take.
  lutra_network_vectors = 16,
  lutra_group_vectors = 16,
  lutra_tallied_keys = 4,
  lutra_slack_vectors = 2,
  lutra_most_lanes = 32,
};

// Both ends are included.
struct lutra_key_range {
  int32_t low, high;
};

// Keys, and the indices that travel with them unless that is NULL.
struct lutra_keyed {
  int32_t* keys;
  int32_t* indices;
};

// For each group of lutra_group_vectors vectors of elements, the least merged key in each lane.
typedef void lutra_least_keys_fn(size_t groups, const void* x,
                                 const struct lutra_key_format* format, int32_t* minima);

// There must be at least one key.
typedef struct lutra_key_range lutra_key_range_fn(size_t count, const int32_t* keys);

// Copies the keys that are in the range, and returns how many. keys[0] has first_index.
// `keys` may be to.keys.
typedef size_t lutra_collect_fn(size_t count, const int32_t* keys, int32_t first_index,
                                struct lutra_key_range range, struct lutra_keyed to);

// Adds to counts[i] how many keys equal wanted[i], for i below lutra_tallied_keys. count < 2^16.
typedef void lutra_tally_fn(size_t count, const int32_t* keys, const int32_t* wanted,
                            size_t* counts);

// Moves the keys below the pivot to `front`, closes up the rest, and returns how many it moved.
typedef size_t lutra_partition_fn(size_t count, struct lutra_keyed run, int32_t pivot,
                                  struct lutra_keyed front);

// Sorts at least one key from x into y, which may be x, and needs no slack. Either side may instead
// be 32-bit elements, by its format; that is NULL for keys.
typedef void lutra_sort_short_fn(size_t count, const void* x, const struct lutra_key_format* from,
                                 void* y, const struct lutra_key_format* to);

// Replaces at least one key with their indices, in the keys' stable order. NULL indices stand for
// 0, 1, 2 and so on.
typedef void lutra_argsort_short_fn(size_t count, int32_t* keys, const int32_t* indices);

// For `count` keys in rows of `length`, where a stable sort of each row puts them, counted from the
// first row's start. positions[i] is i % length. It also reads `length` keys on either side.
typedef void lutra_rank_rows_fn(size_t count, size_t length, const int32_t* keys,
                                const int32_t* positions, int32_t* places);

// For each merged key, how many of an ascending sequence's elements are below it. If the format
// flips, how many are not above it. That is added to the key's count, which comes in as the place
// where its own sequence starts. Those places do not descend, and each sequence ends below 2^31.
typedef void lutra_search_fn(size_t count, const int32_t* keys, size_t length, const void* sequence,
                             const struct lutra_key_format* format, int32_t* counts);

// ---- For int64 elements, which are wider than a key. These kernels need no slack. ----

// The key is 32 bits of an element's distance from `least`. It stands for one element only if no
// bits are dropped below them.
struct lutra_wide_format {
  uint64_t least;
  uint32_t dropped_bits;
  // 0 or -1, which reverses the order.
  int32_t flip;
};

// XOR with this turns the unsigned bits of a distance into a key, and back.
static inline uint32_t word_flip(struct lutra_wide_format format) {
  return (uint32_t)(format.flip ^ INT32_MIN);
}

static inline int32_t wide_key(struct lutra_wide_format format, int64_t element) {
  const uint64_t distance = (uint64_t)element - format.least;
  return (int32_t)((uint32_t)(distance >> format.dropped_bits) ^ word_flip(format));
}

// For a format that drops no bits.
static inline int64_t element_of_wide_key(struct lutra_wide_format format, int32_t key) {
  return (int64_t)(format.least + ((uint32_t)key ^ word_flip(format)));
}

// Both ends are included.
struct lutra_wide_range {
  int64_t low, high;
};

static inline struct lutra_wide_range widen_range(struct lutra_wide_range range, int64_t element) {
  return (struct lutra_wide_range){element < range.low ? element : range.low,
                                   element > range.high ? element : range.high};
}

// wide_key and element_of_wide_key, on arrays.
typedef void lutra_load_wide_keys_fn(size_t count, const int64_t* x,
                                     struct lutra_wide_format format, int32_t* keys);
typedef void lutra_store_wide_keys_fn(size_t count, const int32_t* keys,
                                      struct lutra_wide_format format, int64_t* y);

// There must be at least one element.
typedef struct lutra_wide_range lutra_wide_range_fn(size_t count, const int64_t* x);

// For each value, how many of an ascending sequence's elements are below it, or with counts_equals
// not above it. The sequence has fewer than 2^31.
typedef void lutra_wide_search_fn(size_t count, const int64_t* values, size_t length,
                                  const int64_t* sequence, bool counts_equals, int32_t* counts);
