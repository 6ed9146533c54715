#include "src/operators/ordering/row.h"

#include "src/engine/stage.h"
#include "src/operators/ordering/key_format.h"

static struct lutra_wide_keys choose_wide_keys(const struct lutra_target* target, int32_t flip) {
  return (struct lutra_wide_keys){
      {.flip = flip},
      (lutra_load_wide_keys_fn*)key_kernel(target, lutra_ordering_load_wide_keys)->function,
      (lutra_store_wide_keys_fn*)key_kernel(target, lutra_ordering_store_wide_keys)->function,
      (lutra_wide_range_fn*)key_kernel(target, lutra_ordering_wide_range)->function};
}

void lutra_choose_keys(struct lutra_keys* keys, const struct lutra_target* target,
                       enum lutra_datatype datatype, bool is_descending, bool merges) {
  const enum lutra_datatype bits = bits_of_size(size_of(datatype));
  keys->target = target;
  keys->element_size = size_of(datatype);
  keys->load = ordering_kernel(
      target,
      merges && is_float(datatype) ? lutra_ordering_load_keys_merged : lutra_ordering_load_keys,
      bits, lutra_datatype_int32);
  keys->store = ordering_kernel(target, lutra_ordering_store_keys, lutra_datatype_int32, bits);
  keys->kernels = (struct lutra_key_kernels){
      key_kernel(target, lutra_ordering_partition)->lanes,
      (lutra_key_range_fn*)key_kernel(target, lutra_ordering_key_range)->function,
      (lutra_collect_fn*)key_kernel(target, lutra_ordering_collect)->function,
      (lutra_tally_fn*)key_kernel(target, lutra_ordering_tally)->function,
      (lutra_partition_fn*)key_kernel(target, lutra_ordering_partition)->function,
      (lutra_sort_short_fn*)key_kernel(target, lutra_ordering_sort_short)->function,
      (lutra_argsort_short_fn*)key_kernel(target, lutra_ordering_argsort_short)->function};
  keys->params.keys = lutra_key_format_of(datatype, is_descending);
  keys->wide = is_wide(keys) ? choose_wide_keys(target, keys->params.keys.flip)
                             : (struct lutra_wide_keys){0};
}

struct lutra_index_type lutra_choose_index_type(const struct lutra_target* target,
                                                enum lutra_datatype datatype) {
  return (struct lutra_index_type){
      datatype,
      datatype == lutra_datatype_int32
          ? sized_tile_kernel(target, lutra_tile_copy, sizeof(int32_t))
          : ordering_kernel(target, lutra_ordering_store_indices, lutra_datatype_int32, datatype)};
}

const void* lutra_dense_elements(const struct lutra_keys* keys, const struct lutra_row* row,
                                 size_t first, size_t count, void* block) {
  const size_t element_size = keys->element_size;
  const size_t step = row->stride * element_size;
  if (row->stride == 1) return row->input + first * step;
  stage_in(keys->target, (struct lutra_matrix){1, count, element_size, 0, (ptrdiff_t)step},
           row->input + first * step, block, 0);
  return block;
}

void lutra_load_wide_keys(const struct lutra_wide_keys* wide, const struct lutra_row* row,
                          size_t first, size_t count, int32_t* loaded) {
  if (row->stride == 1) {
    wide->load(count, (const int64_t*)row->input + first, wide->format, loaded);
    return;
  }
  for (size_t i = 0; i < count; i++)
    loaded[i] = wide_key(wide->format, wide_element(row, first + i));
}

void lutra_load_keys(const struct lutra_keys* keys, const struct lutra_row* row, size_t first,
                     size_t count, int32_t* loaded) {
  if (is_wide(keys)) {
    lutra_load_wide_keys(&keys->wide, row, first, count, loaded);
    return;
  }
  int32_t block[lutra_row_block];
  for (size_t done = 0, step = 0; done < count; done += step) {
    step = dense_step(row, count - done);
    const void* elements = lutra_dense_elements(keys, row, first + done, step, block);
    map_dense(keys->load, step, elements, loaded + done, &keys->params);
  }
}

void lutra_sample_keys(const struct lutra_keys* keys, const struct lutra_row* row, size_t length,
                       size_t count, int32_t* samples) {
  int32_t block[lutra_row_block];
  const struct lutra_row picking = {row->input, (char*)block, NULL, 1};
  const size_t step = length / count;
  if (is_wide(keys)) {
    for (uint32_t i = 0; i < count; i++)
      samples[i] = wide_key(keys->wide.format, wide_element(row, sample_place(step, i)));
    return;
  }
  for (size_t done = 0; done < count; done += lutra_row_block) {
    const size_t taken = size_min(count - done, lutra_row_block);
    for (size_t i = 0; i < taken; i++) {
      store_value(keys->element_size, &picking, i,
                  sample_place(step, (uint32_t)(done + i)) * row->stride);
    }
    map_dense(keys->load, taken, block, samples + done, &keys->params);
  }
}

__attribute__((noinline)) static void store_strided(const struct lutra_kernel* kernel,
                                                    const struct lutra_keys* keys, char* output,
                                                    size_t step, size_t count,
                                                    const int32_t* lanes) {
  enum { block_length = lutra_row_block / 2 };
  const size_t size = size_of(kernel->key.y);
  for (size_t done = 0; done < count; done += block_length) {
    int64_t block[block_length];
    const size_t taken = size_min(count - done, block_length);
    map_dense(kernel, taken, lanes + done, block, &keys->params);
    stage_out(keys->target, (struct lutra_matrix){1, taken, size, 0, (ptrdiff_t)step},
              output + done * step, (const char*)block, 0);
  }
}

static void store_through(const struct lutra_kernel* kernel, const struct lutra_keys* keys,
                          char* output, size_t stride, size_t first, size_t count,
                          const int32_t* lanes) {
  const size_t step = stride * size_of(kernel->key.y);
  if (stride == 1) {
    map_dense(kernel, count, lanes, output + first * step, &keys->params);
  } else {
    store_strided(kernel, keys, output + first * step, step, count, lanes);
  }
}

void lutra_store_keys(const struct lutra_keys* keys, const struct lutra_row* row, size_t first,
                      size_t count, const int32_t* sorted) {
  if (!is_wide(keys)) {
    store_through(keys->store, keys, row->values, row->stride, first, count, sorted);
    return;
  }
  int64_t* values = (int64_t*)row->values + first * row->stride;
  if (row->stride == 1) {
    keys->wide.store(count, sorted, keys->wide.format, values);
    return;
  }
  for (size_t i = 0; i < count; i++)
    values[i * row->stride] = element_of_wide_key(keys->wide.format, sorted[i]);
}

void lutra_repeat_key(const struct lutra_keys* keys, const struct lutra_row* row, size_t first,
                      size_t count, int32_t key) {
  struct lutra_kernel_params params;
  params.constant = 0;
  lutra_store_keys(keys, &(struct lutra_row){.values = (char*)&params.constant, .stride = 1}, 0, 1,
                   &key);
  char* output = row->values + first * keys->element_size;
  map_dense(sized_tile_kernel(keys->target, lutra_tile_fill, keys->element_size), count, output,
            output, &params);
}

void lutra_store_indices(const struct lutra_keys* keys, const struct lutra_index_type* type,
                         const struct lutra_row* row, size_t first, size_t count,
                         const int32_t* indices) {
  if (type->store != NULL) {
    store_through(type->store, keys, row->indices, row->stride, first, count, indices);
    return;
  }
  double* output = (double*)row->indices + first * row->stride;
  for (size_t i = 0; i < count; i++) output[i * row->stride] = indices[i];
}
