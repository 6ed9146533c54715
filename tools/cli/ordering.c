// The ordering and indexing operators of `lutra run`.
#include <stdlib.h>

#include "tools/cli/die.h"
#include "tools/cli/inputs.h"
#include "tools/cli/operators.h"

static const char* order_name(int value) { return lutra_order_name(value); }
static const char* side_name(int value) { return lutra_side_name(value); }
static const char* mode_name(int value) { return lutra_take_mode_name(value); }

static enum lutra_order order_option(struct options* options, enum lutra_order otherwise) {
  return enumerator_option(options, option_order, order_name, (int)otherwise);
}

static struct tensor allocate_indices(struct options* options, size_t rank, const size_t* shape) {
  return tensor_allocate(datatype_option(options, option_index_type, lutra_datatype_int64), rank,
                         shape);
}

struct results run_sort(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const struct tensor x = read_input(options, 0);
  die_unless_success(lutra_run_sort_nd(x.datatype, order_option(options, lutra_order_ascending), 0,
                                       x.rank, x.shape, axis_option(options, -1), x.data, x.data,
                                       pool));
  return (struct results){.output = x};
}

struct results run_argsort(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const struct tensor x = read_input(options, 0),
                      indices = allocate_indices(options, x.rank, x.shape);
  die_unless_success(lutra_run_argsort_nd(
      x.datatype, indices.datatype, order_option(options, lutra_order_ascending), 0, x.rank,
      x.shape, axis_option(options, -1), x.data, indices.data, pool));
  free(x.data);
  return (struct results){.output = indices};
}

struct results run_topk(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  if (text_option(options, option_k) == NULL) die("topk needs --k; 0 means the whole axis");
  const struct tensor x = read_input(options, 0);
  const bool has_indices = text_option(options, option_indices) != NULL;
  const enum lutra_datatype index_type =
      has_indices ? datatype_option(options, option_index_type, lutra_datatype_int64)
                  : lutra_datatype_invalid;
  const uint32_t flags =
      switch_option(options, option_zero_k_is_empty) ? LUTRA_FLAG_ZERO_K_IS_EMPTY : 0;
  lutra_operator_t op;
  size_t size;
  die_unless_success(lutra_create_topk_nd(
      x.datatype, index_type, order_option(options, lutra_order_descending), flags, &op));
  die_unless_success(lutra_reshape_topk_nd(
      op, x.rank, x.shape, axis_option(options, -1),
      (size_t)integer_option(options, option_k, 0, 0, INT32_MAX), &size, pool));
  struct results results = {0};
  if (text_option(options, option_output) != NULL) results.output = allocate_output(op, x.datatype);
  if (has_indices) results.second = allocate_output(op, index_type);
  void* workspace = allocate_or_die(size);
  die_unless_success(
      lutra_setup_topk_nd(op, workspace, x.data, results.output.data, results.second.data));
  run_and_delete(op, pool);
  free(workspace);
  free(x.data);
  return results;
}

struct results run_searchsorted(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  struct tensor sequence, values;
  read_two_inputs(options, &sequence, &values);
  const struct tensor indices = allocate_indices(options, values.rank, values.shape);
  const int side = enumerator_option(options, option_side, side_name, lutra_side_left);
  die_unless_success(lutra_run_searchsorted_nd(
      values.datatype, indices.datatype, side, 0, sequence.rank, sequence.shape, values.rank,
      values.shape, sequence.data, values.data, indices.data, pool));
  free(sequence.data);
  free(values.data);
  return (struct results){.output = indices};
}

struct results run_take(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const struct tensor data = read_data(options);
  const struct tensor indices =
      read_operand(options->inputs[1], lutra_datatype_invalid, lutra_datatype_int64);
  lutra_operator_t op;
  die_unless_success(lutra_create_take_nd(
      data.datatype, indices.datatype,
      enumerator_option(options, option_mode, mode_name, lutra_take_mode_checked), 0, &op));
  die_unless_success(lutra_reshape_take_nd(
      op, data.rank, data.shape, indices.rank, indices.shape, axis_option(options, 0),
      (size_t)integer_option(options, option_batch_dims, 0, 0, LUTRA_MAX_DIMS), pool));
  const struct tensor output = allocate_output(op, data.datatype);
  die_unless_success(lutra_setup_take_nd(op, data.data, indices.data, output.data));
  run_and_delete(op, pool);
  free(data.data);
  free(indices.data);
  return (struct results){.output = output};
}
