// The public calls of searchsorted.
#include <stdalign.h>

#include "src/core/operator.h"
#include "src/engine/map.h"
#include "src/engine/parallel.h"
#include "src/operators/ordering/index_type.h"
#include "src/operators/ordering/row.h"

enum { sequence_tensor, values_tensor, indices_tensor, tensor_count };

struct search {
  struct lutra_operator base;
  struct lutra_keys keys;
  // A lutra_search_fn, or for int64 a lutra_wide_search_fn.
  const struct lutra_kernel* kernel;
  struct lutra_index_type index_type;
  // Each of the sequence's rows has `length` elements, and row_values values to place.
  size_t length, row_values, values;
};

static const struct lutra_tensor_role roles[tensor_count] = {
    {.name = "sequence"}, {.name = "values"}, {"indices", .is_output = true}};

static const struct lutra_family family = {
    "a searchsorted", sizeof(struct search), {tensor_count, roles, NULL}};

static const char* const side_names[] = {[lutra_side_left] = "left", [lutra_side_right] = "right"};

const char* lutra_side_name(enum lutra_side side) {
  return name_among(LUTRA_NAMES(side_names), side);
}

static enum lutra_status init(struct search* op, enum lutra_datatype datatype,
                              enum lutra_datatype index_datatype, enum lutra_side side,
                              uint32_t flags) {
  const struct lutra_target* target = &op->base.target;
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", datatype, lutra_ordered_types));
  LUTRA_RETURN_IF_ERROR(check_datatype("index_datatype", index_datatype, lutra_index_types));
  LUTRA_RETURN_IF_ERROR(lutra_check_enumerator("side", side, LUTRA_NAMES(side_names)));
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  // Flipped keys make the kernel count the elements that are not above a value.
  lutra_choose_keys(&op->keys, target, datatype, side == lutra_side_right, true);
  op->index_type = lutra_choose_index_type(target, index_datatype);
  op->kernel = is_wide(&op->keys)
                   ? key_kernel(target, lutra_ordering_wide_search)
                   : ordering_kernel(target, lutra_ordering_search, bits_of_size(size_of(datatype)),
                                     lutra_datatype_invalid);
  op->base.kernel_name = op->kernel->name;
  return lutra_status_success;
}

// The values from `first` on, which lie in one row. Unless they are int64, `keys` has theirs.
static void search_row(const struct search* op, size_t row, size_t first, size_t count,
                       const int32_t* keys, int32_t* counts) {
  const size_t row_size = op->length * op->keys.element_size;
  const void* sequence =
      row_size == 0 ? NULL : op->base.addresses[sequence_tensor] + row * row_size;
  const struct lutra_key_format* format = &op->keys.params.keys;
  if (is_wide(&op->keys)) {
    const int64_t* values = (const int64_t*)op->base.addresses[values_tensor] + first;
    ((lutra_wide_search_fn*)op->kernel->function)(count, values, op->length, sequence,
                                                  format->flip != 0, counts);
  } else {
    memset(counts, 0, count * sizeof *counts);
    ((lutra_search_fn*)op->kernel->function)(count, keys, op->length, sequence, format, counts);
  }
}

// A few values would leave a search's vectors nearly empty, so then several rows share them.
static bool searches_across_rows(const struct search* op) {
  enum { few_values = 32 };
  return op->row_values < few_values && op->row_values != op->values && !is_wide(&op->keys) &&
         op->length != 0 && op->length < INT32_MAX / lutra_row_block;
}

static void search_across_rows(const struct search* op, size_t first, size_t count,
                               const int32_t* keys, int32_t* counts) {
  int32_t starts[lutra_row_block];
  for (size_t i = 0, place = first % op->row_values, start = 0; i < count; i++) {
    counts[i] = starts[i] = (int32_t)start;
    if (++place == op->row_values) place = 0, start += op->length;
  }
  const char* rows = op->base.addresses[sequence_tensor] +
                     first / op->row_values * op->length * op->keys.element_size;
  ((lutra_search_fn*)op->kernel->function)(count, keys, op->length, rows, &op->keys.params.keys,
                                           counts);
  for (size_t i = 0; i < count; i++) counts[i] -= starts[i];
}

static void search_values(const void* context, size_t begin, size_t end) {
  const struct search* op = context;
  const struct lutra_row all = {op->base.addresses[values_tensor], NULL,
                                op->base.addresses[indices_tensor], 1};
  alignas(64) int32_t keys[lutra_row_block + lutra_most_slack];
  alignas(64) int32_t counts[lutra_row_block + lutra_most_slack];
  const bool is_across_rows = searches_across_rows(op);
  size_t row = begin / op->row_values, row_end = (row + 1) * op->row_values;
  for (size_t first = begin; first < end; first += lutra_row_block) {
    const size_t count = size_min(end - first, lutra_row_block);
    if (!is_wide(&op->keys)) lutra_load_keys(&op->keys, &all, first, count, keys);
    if (is_across_rows) search_across_rows(op, first, count, keys, counts);
    for (size_t done = 0, taken; !is_across_rows && done < count; done += taken) {
      if (first + done == row_end) row++, row_end += op->row_values;
      taken = size_min(count - done, row_end - first - done);
      search_row(op, row, first + done, taken, keys + done, counts + done);
    }
    lutra_store_indices(&op->keys, &op->index_type, &all, first, count, counts);
  }
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct search* op = (const struct search*)base;
  enum { probe_cost = 16 };
  lutra_parallelize(threadpool, search_values, op, op->values, lutra_whole_block,
                    probe_cost * ((size_t)bit_width(op->length) + 1));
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

static enum lutra_status reshape(struct search* op, size_t num_sequence_dims,
                                 const size_t* sequence_shape, size_t num_values_dims,
                                 const size_t* values_shape) {
  struct lutra_shape sequence, values;
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_sequence_dims", "sequence_shape", num_sequence_dims,
                                          sequence_shape, &sequence));
  LUTRA_RETURN_IF_ERROR(
      lutra_check_shape("num_values_dims", "values_shape", num_values_dims, values_shape, &values));
  LUTRA_RETURN_IF_ERROR(check_rows(&sequence, &values));
  const size_t size = op->keys.element_size, length = extent_from_end(&sequence, 0);
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, sequence_tensor, size, &sequence));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, values_tensor, size, &values));
  LUTRA_RETURN_IF_ERROR(
      measure_dense(&next, indices_tensor, size_of(op->index_type.datatype), &values));
  LUTRA_RETURN_IF_ERROR(check_index_range(op->index_type.datatype, length));
  if (length > INT32_MAX) {
    return LUTRA_FAIL(unsupported_parameter,
                      "the sequence's rows have %zu elements; they must have fewer than 2^31",
                      length);
  }
  op->length = length;
  op->values = count_elements(&values, 0, values.rank);
  op->row_values = sequence.rank == 1 ? op->values : extent_from_end(&values, 0);
  lutra_commit_reshape(&next, &values, run);
  return lutra_status_success;
}

enum lutra_status lutra_create_searchsorted_nd(enum lutra_datatype datatype,
                                               enum lutra_datatype index_datatype,
                                               enum lutra_side side, uint32_t flags,
                                               lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init((struct search*)op, datatype, index_datatype, side, flags),
                                op_out);
}

enum lutra_status lutra_reshape_searchsorted_nd(lutra_operator_t op, size_t num_sequence_dims,
                                                const size_t* sequence_shape,
                                                size_t num_values_dims, const size_t* values_shape,
                                                pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape((struct search*)op, num_sequence_dims, sequence_shape, num_values_dims,
                 values_shape);
}

enum lutra_status lutra_setup_searchsorted_nd(lutra_operator_t op, const void* sequence,
                                              const void* values, void* indices) {
  return lutra_setup_operator(op, &family, (const void* const[]){sequence, values, indices});
}

enum lutra_status lutra_run_searchsorted_nd(enum lutra_datatype datatype,
                                            enum lutra_datatype index_datatype,
                                            enum lutra_side side, uint32_t flags,
                                            size_t num_sequence_dims, const size_t* sequence_shape,
                                            size_t num_values_dims, const size_t* values_shape,
                                            const void* sequence, const void* values, void* indices,
                                            pthreadpool_t threadpool) {
  struct search op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, datatype, index_datatype, side, flags));
  LUTRA_RETURN_IF_ERROR(
      reshape(&op, num_sequence_dims, sequence_shape, num_values_dims, values_shape));
  return lutra_run_once(&op.base, (const void*[]){sequence, values, indices}, threadpool);
}
