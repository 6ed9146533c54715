#include "src/ordering/row.h"

#include "src/datatype.h"

static uint32_t infinity_in_top_bits(enum lutra_datatype datatype) {
  if (datatype == lutra_datatype_fp16) return 0x7C000000;
  return datatype == lutra_datatype_fp32 || datatype == lutra_datatype_bf16 ? 0x7F800000 : 0;
}

void lutra_choose_keys(struct lutra_keys* keys, enum lutra_datatype datatype, bool is_descending,
                       bool merges) {
  const size_t size = size_of(datatype);
  const uint32_t infinity = infinity_in_top_bits(datatype);
  struct lutra_key_format* format = &keys->params.keys;
  keys->element_size = size;
  keys->load = &best_kernels()->load_keys[merges && infinity != 0][size / 2];
  *format = (struct lutra_key_format){.offset = datatype == lutra_datatype_quint8 ? 0x80000000 : 0,
                                      .flip = is_descending ? -1 : 0,
                                      .nan_key = INT32_MAX};
  if (infinity == 0) return;
  // Folding orders the floats but leaves the negative NaNs at the bottom. The offset makes -inf the
  // least key, and so wraps them round to the top.
  const unsigned spare_bits = 32 - 8 * (unsigned)size;
  format->fold = (uint32_t)INT32_MAX >> spare_bits << spare_bits;
  format->offset = format->fold - infinity;
  format->zero_keys[1] = -(int32_t)(format->offset >> spare_bits);
  format->zero_keys[0] = format->zero_keys[1] - 1;
  format->nan_key = format->zero_keys[1] + (int32_t)(infinity >> spare_bits) + 1;
}

const void* lutra_dense_elements(const struct lutra_row* row, size_t element_size, size_t first,
                                 size_t count, void* block) {
  const size_t step = row->stride * element_size;
  if (row->stride == 1) return row->input + first * step;
  best_kernels()->transpose.transpose(1, count, element_size, row->input + first * step,
                                      (struct lutra_strides){0, step}, block,
                                      (struct lutra_strides){0, element_size});
  return block;
}

void lutra_load_keys(const struct lutra_keys* keys, const struct lutra_row* row, size_t first,
                     size_t count, int32_t* loaded) {
  int32_t block[lutra_row_block];
  for (size_t done = 0, step = 0; done < count; done += step) {
    step = dense_step(row, count - done);
    const void* elements = lutra_dense_elements(row, keys->element_size, first + done, step, block);
    keys->load->elementwise(step, elements, NULL, loaded + done, &keys->params, &lutra_one_row);
  }
}

void lutra_sample_keys(const struct lutra_keys* keys, const struct lutra_row* row, size_t length,
                       size_t count, int32_t* samples) {
  int32_t block[lutra_row_block];
  const struct lutra_row picking = {row->input, (char*)block, NULL, 1};
  const size_t step = length / count;
  for (size_t done = 0; done < count; done += lutra_row_block) {
    const size_t taken = size_min(count - done, lutra_row_block);
    for (size_t i = 0; i < taken; i++) {
      store_value(keys->element_size, &picking, i,
                  sample_place(step, (uint32_t)(done + i)) * row->stride);
    }
    keys->load->elementwise(taken, block, NULL, samples + done, &keys->params, &lutra_one_row);
  }
}

static void store_through(const struct lutra_kernel* kernel,
                          const struct lutra_kernel_params* params, char* output, size_t stride,
                          size_t first, size_t count, const int32_t* lanes) {
  const size_t size = kernel->y_size, step = stride * size;
  if (stride == 1) {
    kernel->elementwise(count, lanes, NULL, output + first * step, params, &lutra_one_row);
    return;
  }
  for (size_t done = 0; done < count; done += lutra_row_block) {
    int64_t block[lutra_row_block];
    const size_t taken = size_min(count - done, lutra_row_block);
    kernel->elementwise(taken, lanes + done, NULL, block, params, &lutra_one_row);
    best_kernels()->transpose.transpose(1, taken, size, block, (struct lutra_strides){0, size},
                                        output + (first + done) * step,
                                        (struct lutra_strides){0, step});
  }
}

void lutra_store_keys(const struct lutra_keys* keys, const struct lutra_row* row, size_t first,
                      size_t count, const int32_t* sorted) {
  store_through(&best_kernels()->store_keys[keys->element_size / 2], &keys->params, row->values,
                row->stride, first, count, sorted);
}

void lutra_repeat_key(const struct lutra_keys* keys, const struct lutra_row* row, size_t first,
                      size_t count, int32_t key) {
  struct lutra_kernel_params params;
  params.constant = 0;
  lutra_store_keys(keys, &(struct lutra_row){.values = (char*)&params.constant, .stride = 1}, 0, 1,
                   &key);
  char* output = row->values + first * keys->element_size;
  best_kernels()->fill[keys->element_size / 2].elementwise(count, output, NULL, output, &params,
                                                           &lutra_one_row);
}

void lutra_store_indices(enum lutra_datatype datatype, const struct lutra_row* row, size_t first,
                         size_t count, const int32_t* indices) {
  if (datatype == lutra_datatype_fp64) {
    double* output = (double*)row->indices + first * row->stride;
    for (size_t i = 0; i < count; i++) output[i * row->stride] = indices[i];
    return;
  }
  const struct lutra_kernel* kernel = datatype == lutra_datatype_int64
                                          ? &best_kernels()->widen_indices
                                          : convert_kernel(lutra_datatype_int32, datatype);
  store_through(kernel, &lutra_no_params, row->indices, row->stride, first, count, indices);
}
