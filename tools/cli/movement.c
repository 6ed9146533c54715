// The operators of `lutra run` that move elements of any datatype.
#include <stdlib.h>

#include "tools/cli/die.h"
#include "tools/cli/inputs.h"
#include "tools/cli/number.h"
#include "tools/cli/operators.h"
#include "tools/cli/slice.h"

struct results run_select(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const struct tensor condition =
      read_operand(options->inputs[0], lutra_datatype_invalid, lutra_datatype_bool);
  if (condition.datatype != lutra_datatype_bool) {
    die("%s: it holds %s, but select's first input is the condition, which is bool",
        options->inputs[0], lutra_datatype_name(condition.datatype));
  }
  struct tensor sides[2];
  read_alike(options, options->inputs + 1, 2, sides);
  const struct lutra_layout layouts[] = {tensor_layout(&condition), tensor_layout(&sides[0]),
                                         tensor_layout(&sides[1])};
  lutra_operator_t op;
  die_unless_success(lutra_create_select_nd(sides[0].datatype, 0, &op));
  die_unless_success(lutra_reshape_select_nd(op, layouts, pool));
  const struct tensor output = allocate_output(op, sides[0].datatype);
  die_unless_success(
      lutra_setup_select_nd(op, condition.data, sides[0].data, sides[1].data, output.data));
  run_and_delete(op, pool);
  free(condition.data);
  free(sides[0].data);
  free(sides[1].data);
  return (struct results){.output = output};
}

struct results run_slice(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const char* text = text_option(options, option_slice);
  if (text == NULL) die("slice needs --slice, such as --slice 0,1:5,::-1");
  const struct tensor input = read_data(options);
  const struct slice slice = parse_slice(text, &input);
  const struct tensor output = tensor_allocate(input.datatype, slice.rank, slice.shape);
  const size_t size = lutra_datatype_size(input.datatype);
  die_unless_success(lutra_run_copy_nd(size, 0, slice.rank, slice.shape, slice.strides, NULL,
                                       (const char*)input.data + slice.start * size, output.data,
                                       pool));
  free(input.data);
  return (struct results){.output = output};
}

static void permutation_option(struct options* options, size_t rank, size_t* permutation) {
  const struct integers axes =
      integers_option(options, option_permutation, -(int64_t)rank, (int64_t)rank - 1);
  if (axes.is_given && axes.count != rank)
    die("--permutation names %zu axes, but the input has %zu", axes.count, rank);
  for (size_t i = 0; i < rank; i++)
    permutation[i] = axes.is_given ? (size_t)(axes.each[i] + (int64_t)rank) % rank : rank - 1 - i;
}

struct results run_transpose(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const struct tensor input = read_data(options);
  size_t permutation[tensor_max_rank] = {0};
  permutation_option(options, input.rank, permutation);
  lutra_operator_t op;
  die_unless_success(lutra_create_transpose_nd(lutra_datatype_size(input.datatype), 0, &op));
  die_unless_success(lutra_reshape_transpose_nd(op, input.rank, input.shape, permutation, pool));
  const struct tensor output = allocate_output(op, input.datatype);
  die_unless_success(lutra_setup_transpose_nd(op, input.data, output.data));
  run_and_delete(op, pool);
  free(input.data);
  return (struct results){.output = output};
}

struct results run_pad(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const struct tensor input = read_data(options);
  size_t before[tensor_max_rank] = {0}, after[tensor_max_rank] = {0};
  if (!padding_options(options, input.rank, before, after))
    die("pad needs --padding, --padding-before or --padding-after");
  const char* text = text_option(options, option_value);
  if (text != NULL && !is_number(text))
    die("--value is \"%s\"; it must be a number such as -1.5, true or false", text);
  const struct tensor value = number_tensor(text == NULL ? "0" : text, input.datatype);
  lutra_operator_t op;
  die_unless_success(lutra_create_constant_pad_nd(tensor_size(&value), value.data, 0, &op));
  die_unless_success(
      lutra_reshape_constant_pad_nd(op, input.rank, input.shape, before, after, pool));
  const struct tensor output = allocate_output(op, input.datatype);
  die_unless_success(lutra_setup_constant_pad_nd(op, input.data, output.data));
  run_and_delete(op, pool);
  free(value.data);
  free(input.data);
  return (struct results){.output = output};
}

struct results run_concatenate(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const size_t count = options->input_count;
  struct tensor* inputs = allocate_or_die(count * sizeof *inputs);
  struct lutra_layout* layouts = allocate_or_die(count * sizeof *layouts);
  const void** data = allocate_or_die(count * sizeof *data);
  read_alike(options, options->inputs, count, inputs);
  for (size_t i = 0; i < count; i++) {
    layouts[i] = tensor_layout(&inputs[i]);
    data[i] = inputs[i].data;
  }
  lutra_operator_t op;
  die_unless_success(
      lutra_create_concatenate_nd(lutra_datatype_size(inputs[0].datatype), 0, count, &op));
  die_unless_success(lutra_reshape_concatenate_nd(op, layouts, axis_option(options, 0), pool));
  const struct tensor output = allocate_output(op, inputs[0].datatype);
  die_unless_success(lutra_setup_concatenate_nd(op, data, output.data));
  run_and_delete(op, pool);
  for (size_t i = 0; i < count; i++) free(inputs[i].data);
  free(data);
  free(layouts);
  free(inputs);
  return (struct results){.output = output};
}
