// The public calls of searchsorted.
#include <stdalign.h>

#include "src/datatype.h"
#include "src/operator.h"
#include "src/ordering/index_type.h"
#include "src/parallel.h"

enum { sequence_tensor, values_tensor, indices_tensor, tensor_count };

static const struct lutra_kernel* kernel_of(const struct lutra_search* search) {
  return &best_kernels()->search[search->keys.element_size / 2];
}

static enum lutra_status init(struct lutra_operator* op, enum lutra_datatype datatype,
                              enum lutra_datatype index_datatype, enum lutra_side side,
                              uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(begin_operator(op, lutra_family_searchsorted));
  LUTRA_RETURN_IF_ERROR(check_element_type("datatype", datatype));
  LUTRA_RETURN_IF_ERROR(check_index_type(index_datatype));
  if (side != lutra_side_left && side != lutra_side_right)
    return LUTRA_FAIL(invalid_parameter, "side is %d; it must be left or right", (int)side);
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  // Flipped keys make the kernel count the elements that are not above a value.
  lutra_choose_keys(&op->search.keys, datatype, side == lutra_side_right, true);
  op->search.index_datatype = index_datatype;
  op->kernel_name = kernel_of(&op->search)->name;
  return lutra_status_success;
}

static void search_values(const void* context, size_t begin, size_t end) {
  const struct lutra_operator* op = context;
  const struct lutra_search* search = &op->search;
  const struct lutra_row all = {op->addresses[values_tensor], NULL, op->addresses[indices_tensor],
                                1};
  const char* sequence = op->addresses[sequence_tensor];
  const size_t row_size = search->length * search->keys.element_size;
  alignas(64) int32_t keys[lutra_row_block + lutra_most_slack];
  alignas(64) int32_t counts[lutra_row_block + lutra_most_slack];
  size_t row = begin / search->row_values, row_end = (row + 1) * search->row_values;
  for (size_t first = begin; first < end; first += lutra_row_block) {
    const size_t count = size_min(end - first, lutra_row_block);
    lutra_load_keys(&search->keys, &all, first, count, keys);
    for (size_t done = 0, taken; done < count; done += taken) {
      if (first + done == row_end) row++, row_end += search->row_values;
      taken = size_min(count - done, row_end - first - done);
      kernel_of(search)->search(taken, keys + done, search->length,
                                row_size == 0 ? NULL : sequence + row * row_size,
                                &search->keys.params.keys, counts + done);
    }
    lutra_store_indices(search->index_datatype, &all, first, count, counts);
  }
}

static enum lutra_status run(const struct lutra_operator* op, pthreadpool_t threadpool) {
  enum { probe_cost = 16 };
  if (op->footprints[indices_tensor].span != 0) {
    lutra_parallelize(threadpool, search_values, op, op->search.values, lutra_whole_block,
                      probe_cost * ((size_t)bit_width(op->search.length) + 1));
  }
  return lutra_status_success;
}

static enum lutra_status check_rows(const struct lutra_shape* sequence,
                                    const struct lutra_shape* values) {
  if (sequence->rank == 0)
    return LUTRA_FAIL(invalid_parameter, "num_sequence_dims is 0; it must be at least 1");
  if (sequence->rank == 1) return lutra_status_success;
  if (values->rank == sequence->rank && have_same_start(sequence, values, sequence->rank - 1))
    return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "sequence_shape is [%s] and values_shape [%s]; unless the sequence has one "
                    "dimension, they may differ only in the last",
                    lutra_describe_shape(sequence).text, lutra_describe_shape(values).text);
}

static enum lutra_status reshape(struct lutra_operator* op, size_t num_sequence_dims,
                                 const size_t* sequence_shape, size_t num_values_dims,
                                 const size_t* values_shape) {
  struct lutra_search* search = &op->search;
  struct lutra_shape sequence, values;
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_sequence_dims", "sequence_shape", num_sequence_dims,
                                          sequence_shape, &sequence));
  LUTRA_RETURN_IF_ERROR(
      lutra_check_shape("num_values_dims", "values_shape", num_values_dims, values_shape, &values));
  LUTRA_RETURN_IF_ERROR(check_rows(&sequence, &values));
  struct lutra_footprint footprints[tensor_count];
  const size_t size = search->keys.element_size, length = extent_from_end(&sequence, 0);
  LUTRA_RETURN_IF_ERROR(
      lutra_dense_footprint("sequence", size, &sequence, &footprints[sequence_tensor]));
  LUTRA_RETURN_IF_ERROR(lutra_dense_footprint("values", size, &values, &footprints[values_tensor]));
  LUTRA_RETURN_IF_ERROR(lutra_dense_footprint("indices", size_of(search->index_datatype), &values,
                                              &footprints[indices_tensor]));
  LUTRA_RETURN_IF_ERROR(check_index_range(search->index_datatype, length));
  if (length > INT32_MAX) {
    return LUTRA_FAIL(unsupported_parameter,
                      "the sequence's rows have %zu elements; they must have fewer than 2^31",
                      length);
  }
  search->length = length;
  search->values = count_elements(&values, 0, values.rank);
  search->row_values = sequence.rank == 1 ? search->values : extent_from_end(&values, 0);
  commit_reshape(op, tensor_count, footprints, &values, run);
  return lutra_status_success;
}

enum lutra_status lutra_create_searchsorted_nd(enum lutra_datatype datatype,
                                               enum lutra_datatype index_datatype,
                                               enum lutra_side side, uint32_t flags,
                                               lutra_operator_t* op_out) {
  struct lutra_operator op;
  LUTRA_RETURN_IF_ERROR(init(&op, datatype, index_datatype, side, flags));
  return lutra_publish_operator(&op, op_out);
}

enum lutra_status lutra_reshape_searchsorted_nd(lutra_operator_t op, size_t num_sequence_dims,
                                                const size_t* sequence_shape,
                                                size_t num_values_dims, const size_t* values_shape,
                                                pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, lutra_family_searchsorted));
  return reshape(op, num_sequence_dims, sequence_shape, num_values_dims, values_shape);
}

enum lutra_status lutra_setup_searchsorted_nd(lutra_operator_t op, const void* sequence,
                                              const void* values, void* indices) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, lutra_family_searchsorted));
  return lutra_setup_lookup(op, sequence, values, indices);
}

enum lutra_status lutra_run_searchsorted_nd(enum lutra_datatype datatype,
                                            enum lutra_datatype index_datatype,
                                            enum lutra_side side, uint32_t flags,
                                            size_t num_sequence_dims, const size_t* sequence_shape,
                                            size_t num_values_dims, const size_t* values_shape,
                                            const void* sequence, const void* values, void* indices,
                                            pthreadpool_t threadpool) {
  struct lutra_operator op;
  LUTRA_RETURN_IF_ERROR(init(&op, datatype, index_datatype, side, flags));
  LUTRA_RETURN_IF_ERROR(
      reshape(&op, num_sequence_dims, sequence_shape, num_values_dims, values_shape));
  LUTRA_RETURN_IF_ERROR(lutra_setup_lookup(&op, sequence, values, indices));
  return run(&op, threadpool);
}
