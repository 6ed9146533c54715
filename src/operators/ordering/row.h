// One row along an axis, and how its elements become keys and its results get back to it.
#pragma once

#include "microkernels/ordering/registry.h"
#include "src/core/datatype.h"
#include "src/engine/tile.h"

enum { lutra_ordered_types = lutra_floats | lutra_integers | lutra_byte_codes | DATATYPE(qint16) };

static inline const struct lutra_kernel* ordering_kernel(const struct lutra_target* target,
                                                         enum lutra_ordering_operation operation,
                                                         enum lutra_datatype input,
                                                         enum lutra_datatype output) {
  return find_ordering_kernel(
      target->features, (struct lutra_kernel_key){.operation = operation, .a = input, .y = output});
}

// One that is the same for every datatype that it serves.
static inline const struct lutra_kernel* key_kernel(const struct lutra_target* target,
                                                    enum lutra_ordering_operation operation) {
  return ordering_kernel(target, operation, lutra_datatype_invalid, lutra_datatype_invalid);
}

// The kernels that work on keys alone, and the lanes of their vectors.
struct lutra_key_kernels {
  size_t lanes;
  lutra_key_range_fn* key_range;
  lutra_collect_fn* collect;
  lutra_tally_fn* tally;
  lutra_partition_fn* partition;
  lutra_sort_short_fn* sort_short;
  lutra_argsort_short_fn* argsort_short;
};

// How int64 elements become keys: see wide.h. The format is fitted to each row.
struct lutra_wide_keys {
  struct lutra_wide_format format;
  lutra_load_wide_keys_fn* load;
  lutra_store_wide_keys_fn* store;
  lutra_wide_range_fn* range;
};

// A datatype's elements in one order.
struct lutra_keys {
  const struct lutra_target* target;
  size_t element_size;
  // For int64 these are NULL, and `wide` serves in their place.
  const struct lutra_kernel *load, *store;
  struct lutra_wide_keys wide;
  struct lutra_key_kernels kernels;
  struct lutra_kernel_params params;
};

static inline bool is_wide(const struct lutra_keys* keys) {
  // NOLINTNEXTLINE(clang-analyzer-core.*): lutra_choose_keys has set it.
  return keys->element_size == sizeof(int64_t);
}

// With `merges`, equal values get equal keys, which then no longer tell the elements' bits.
void lutra_choose_keys(struct lutra_keys* keys, const struct lutra_target* target,
                       enum lutra_datatype datatype, bool is_descending, bool merges);

struct lutra_index_type {
  enum lutra_datatype datatype;
  // From int32. NULL for fp64.
  const struct lutra_kernel* store;
};

struct lutra_index_type lutra_choose_index_type(const struct lutra_target* target,
                                                enum lutra_datatype datatype);

struct lutra_row {
  const char* input;
  // NULL where they are not wanted.
  char* values;
  char* indices;
  // In elements, for all three.
  size_t stride;
};

static inline int64_t wide_element(const struct lutra_row* row, size_t index) {
  return ((const int64_t*)row->input)[index * row->stride];
}

enum {
  // How many elements go through the stack at a time.
  lutra_row_block = 512,
  lutra_most_slack = lutra_slack_vectors * lutra_most_lanes,
};

// For the kernels that convert 32-bit elements: NULL if they are their own keys.
static inline const struct lutra_key_format* word_format(const struct lutra_keys* keys) {
  const struct lutra_key_format* format = &keys->params.keys;
  return format->fold == 0 && format->flip == 0 ? NULL : format;
}

static inline size_t network_capacity(const struct lutra_key_kernels* kernels) {
  return lutra_network_vectors * kernels->lanes;
}

// How many of `count` elements lutra_dense_elements can give at a time.
static inline size_t dense_step(const struct lutra_row* row, size_t count) {
  return row->stride == 1 ? count : size_min(count, lutra_row_block);
}

// The elements with no gaps: where they are, or else copied to a `block` of lutra_row_block.
const void* lutra_dense_elements(const struct lutra_keys* keys, const struct lutra_row* row,
                                 size_t first, size_t count, void* block);

void lutra_load_keys(const struct lutra_keys* keys, const struct lutra_row* row, size_t first,
                     size_t count, int32_t* loaded);

// The same for int64.
void lutra_load_wide_keys(const struct lutra_wide_keys* wide, const struct lutra_row* row,
                          size_t first, size_t count, int32_t* loaded);

// Where to take a sample, with one in every `step` elements. They are unevenly spaced, so that a
// periodic row does not give the same value each time.
static inline size_t sample_place(size_t step, uint32_t number) {
  const uint64_t fraction = (number + 1) * (number + 3) * 40503u & 0xFFFF;
  return number * step + (size_t)(fraction * step >> 16);
}

// The keys of `count` elements from all along a row of `length`.
void lutra_sample_keys(const struct lutra_keys* keys, const struct lutra_row* row, size_t length,
                       size_t count, int32_t* samples);

// Writes the values that these unmerged keys stand for.
void lutra_store_keys(const struct lutra_keys* keys, const struct lutra_row* row, size_t first,
                      size_t count, const int32_t* sorted);

// The same for one key again and again, in a row of adjacent elements.
void lutra_repeat_key(const struct lutra_keys* keys, const struct lutra_row* row, size_t first,
                      size_t count, int32_t key);

void lutra_store_indices(const struct lutra_keys* keys, const struct lutra_index_type* type,
                         const struct lutra_row* row, size_t first, size_t count,
                         const int32_t* indices);

static inline void store_index(enum lutra_datatype datatype, const struct lutra_row* row,
                               size_t place, size_t index) {
  const size_t offset = place * row->stride;
  if (datatype == lutra_datatype_int32) ((int32_t*)row->indices)[offset] = (int32_t)index;
  if (datatype == lutra_datatype_int64) ((int64_t*)row->indices)[offset] = (int64_t)index;
  if (datatype == lutra_datatype_fp32) ((float*)row->indices)[offset] = (float)index;
  if (datatype == lutra_datatype_fp64) ((double*)row->indices)[offset] = (double)index;
}

// Copies the input's element at `index` to the values.
static inline void store_value(size_t element_size, const struct lutra_row* row, size_t place,
                               size_t index) {
  const size_t to = place * row->stride, from = index * row->stride;
  if (element_size == 1) row->values[to] = row->input[from];
  if (element_size == 2) ((any16*)row->values)[to] = ((const any16*)row->input)[from];
  if (element_size == 4) ((any32*)row->values)[to] = ((const any32*)row->input)[from];
  if (element_size == 8) ((any64*)row->values)[to] = ((const any64*)row->input)[from];
}
