// The reductions, cumsum and pooling of `lutra run`.
#include <stdlib.h>

#include "tools/cli/die.h"
#include "tools/cli/inputs.h"
#include "tools/cli/operators.h"

// An operator that only picks among codes gives the same ones under any quantization.
static struct lutra_quantization_params input_quantization(struct options* options,
                                                           enum lutra_datatype datatype,
                                                           bool only_picks) {
  if (only_picks && !is_given(options, option_input_quantization))
    return (struct lutra_quantization_params){.scale = 1};
  return quantization_option(options, option_input_quantization, 0, datatype);
}

// As in NumPy, int32 and bool add up as int64.
static enum lutra_datatype sum_datatype(struct options* options, enum lutra_datatype input) {
  const bool widens = input == lutra_datatype_int32 || input == lutra_datatype_bool;
  return datatype_option(options, option_output_type, widens ? lutra_datatype_int64 : input);
}

static bool is_sum(int type) {
  return type == lutra_reduce_sum || type == lutra_reduce_sum_squared;
}

static enum lutra_datatype reduced_datatype(struct options* options, int type,
                                            enum lutra_datatype input) {
  if (type == lutra_reduce_argmax || type == lutra_reduce_argmin)
    return datatype_option(options, option_index_type, lutra_datatype_int64);
  if (type == lutra_reduce_any || type == lutra_reduce_all) return lutra_datatype_bool;
  if (is_sum(type)) return sum_datatype(options, input);
  return datatype_option(options, option_output_type, input);
}

// Fills in the axes to reduce, and returns their count. Without --axis, they are all the input's.
static size_t axes_option(struct options* options, size_t rank, int32_t axes[tensor_max_rank]) {
  const struct integers given = integers_option(options, option_axis, INT32_MIN, INT32_MAX);
  // NumPy lets a scalar be reduced along axis 0 or -1.
  if (rank == 0 && given.count == 1 && (given.each[0] == 0 || given.each[0] == -1)) return 0;
  const size_t count = given.is_given ? given.count : rank;
  for (size_t i = 0; i < count; i++) axes[i] = given.is_given ? (int32_t)given.each[i] : (int32_t)i;
  return count;
}

static void drop_axes(struct tensor* tensor, size_t count, const int32_t* axes) {
  bool is_dropped[tensor_max_rank] = {false};
  for (size_t i = 0; i < count; i++)
    is_dropped[axes[i] < 0 ? axes[i] + (int32_t)tensor->rank : axes[i]] = true;
  size_t kept = 0;
  for (size_t i = 0; i < tensor->rank; i++) {
    if (!is_dropped[i]) tensor->shape[kept++] = tensor->shape[i];
  }
  tensor->rank = kept;
}

struct results run_reduce(struct options* options, int type, pthreadpool_t pool) {
  struct tensor input = read_input(options, 0);
  const enum lutra_datatype datatype = reduced_datatype(options, type, input.datatype);
  if (is_sum(type) && input.datatype == lutra_datatype_int32 && datatype == lutra_datatype_int64)
    convert_tensor(&input, datatype, 0, pool);
  const bool gives_element = (type == lutra_reduce_max || type == lutra_reduce_min) &&
                             datatype == input.datatype &&
                             !is_given(options, option_output_quantization);
  const struct lutra_quantization_params from = input_quantization(
      options, input.datatype,
      gives_element || type == lutra_reduce_argmax || type == lutra_reduce_argmin);
  const struct lutra_quantization_params to =
      gives_element ? from : quantization_option(options, option_output_quantization, 0, datatype);
  int32_t axes[tensor_max_rank] = {0};
  const size_t axis_count = axes_option(options, input.rank, axes);
  lutra_operator_t op;
  size_t size;
  die_unless_success(lutra_create_reduce_nd(type, input.datatype, datatype, &from, &to, 0, &op));
  die_unless_success(
      lutra_reshape_reduce_nd(op, input.rank, input.shape, axis_count, axes, &size, pool));
  struct tensor output = allocate_output(op, datatype);
  void* workspace = allocate_or_die(size);
  die_unless_success(lutra_setup_reduce_nd(op, workspace, input.data, output.data));
  run_and_delete(op, pool);
  if (!switch_option(options, option_keep_dims)) drop_axes(&output, axis_count, axes);
  free(workspace);
  free(input.data);
  return (struct results){.output = output};
}

struct results run_cumsum(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  struct tensor input = read_input(options, 0);
  if (input.datatype == lutra_datatype_int32 || input.datatype == lutra_datatype_bool) {
    const enum lutra_datatype datatype = sum_datatype(options, input.datatype);
    if (datatype != lutra_datatype_int32 && datatype != lutra_datatype_int64)
      die("--output-type must be int32 or int64, for a cumsum of integers");
    convert_tensor(&input, datatype, 0, pool);
  }
  // As in NumPy, a scalar is a row of one.
  if (input.rank == 0) input.shape[input.rank++] = 1;
  const struct tensor output = tensor_allocate(input.datatype, input.rank, input.shape);
  die_unless_success(lutra_run_cumsum_nd(input.datatype, 0, input.rank, input.shape,
                                         axis_option(options, -1), input.data, output.data, pool));
  free(input.data);
  return (struct results){.output = output};
}

static struct lutra_window window_options(struct options* options) {
  struct lutra_window window = {.dilation = {1, 1}};
  if (!sizes_option(options, option_window, 2, window.size))
    die("%s needs --window, such as --window 3 or --window 3,2", options->operator_name);
  for (size_t i = 0; i < 2; i++) window.stride[i] = window.size[i];
  sizes_option(options, option_stride, 2, window.stride);
  sizes_option(options, option_dilation, 2, window.dilation);
  padding_options(options, 2, window.padding_before, window.padding_after);
  return window;
}

struct results run_pooling(struct options* options, int type, pthreadpool_t pool) {
  const struct lutra_window window = window_options(options);
  const struct tensor input = read_input(options, 0);
  if (input.rank != 4) {
    die("%s: it has %zu dimensions, but must be [batch, height, width, channels]",
        options->inputs[0], input.rank);
  }
  const struct lutra_quantization_params quantization =
      input_quantization(options, input.datatype, type == lutra_pooling_max);
  uint32_t flags = switch_option(options, option_ceil_mode) ? LUTRA_FLAG_CEIL_MODE : 0;
  if (type == lutra_pooling_average && switch_option(options, option_count_padding))
    flags |= LUTRA_FLAG_COUNT_PADDING;
  if (type == lutra_pooling_average) flags |= arithmetic_option(options);
  lutra_operator_t op;
  size_t size;
  die_unless_success(
      lutra_create_pooling2d_nhwc(type, input.datatype, &quantization, &window, flags, &op));
  die_unless_success(lutra_reshape_pooling2d_nhwc(op, input.shape[0], input.shape[1],
                                                  input.shape[2], input.shape[3], &size, pool));
  const struct tensor output = allocate_output(op, input.datatype);
  void* workspace = allocate_or_die(size);
  die_unless_success(lutra_setup_pooling2d_nhwc(op, workspace, input.data, output.data));
  run_and_delete(op, pool);
  free(workspace);
  free(input.data);
  return (struct results){.output = output};
}
