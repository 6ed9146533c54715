// The elementwise and quantizing operators of `lutra run`.
#include <math.h>
#include <stdlib.h>

#include "tools/cli/die.h"
#include "tools/cli/inputs.h"
#include "tools/cli/npy.h"
#include "tools/cli/number.h"
#include "tools/cli/operators.h"

static union lutra_unary_params unary_params(struct options* options,
                                             enum lutra_unary_operator type) {
  union lutra_unary_params params = {{0, 0}};
  if (type == lutra_unary_clamp) {
    params.clamp.min = float_option(options, option_min, -INFINITY);
    params.clamp.max = float_option(options, option_max, INFINITY);
  }
  if (type == lutra_unary_elu) params.elu.alpha = float_option(options, option_alpha, 1);
  if (type == lutra_unary_leaky_relu) {
    params.leaky_relu.negative_slope = float_option(options, option_negative_slope, 0.01f);
  }
  return params;
}

struct results run_unary(struct options* options, int type, pthreadpool_t pool) {
  const struct tensor input = read_input(options, 0);
  const bool gives_bool = type == lutra_unary_is_nan || type == lutra_unary_is_finite;
  const struct tensor output =
      tensor_allocate(datatype_option(options, option_output_type,
                                      gives_bool ? lutra_datatype_bool : input.datatype),
                      input.rank, input.shape);
  uint32_t flags = arithmetic_option(options);
  if (type == lutra_unary_convert && switch_option(options, option_truncate))
    flags |= LUTRA_FLAG_TRUNCATE;
  const union lutra_unary_params params = unary_params(options, type);
  const struct lutra_quantization_params from =
      quantization_option(options, option_input_quantization, 0, input.datatype);
  const struct lutra_quantization_params to =
      quantization_option(options, option_output_quantization, 0, output.datatype);
  const size_t n = tensor_elements(&input);
  die_unless_success(lutra_run_unary_elementwise_nc(type, input.datatype, output.datatype, &params,
                                                    &from, &to, flags, 1, n, n, n, pool, input.data,
                                                    output.data));
  free(input.data);
  return (struct results){.output = output};
}

struct results run_lut(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  struct tensor codes = read_input(options, 0);
  const struct tensor table = npy_read(options->inputs[1], lutra_datatype_invalid);
  if (!is_code_datatype(codes.datatype)) die("%s: lut takes int8 or uint8", options->inputs[0]);
  if (!is_code_datatype(table.datatype) || tensor_elements(&table) != 256) {
    die("%s: a table is 256 elements of int8 or uint8", options->inputs[1]);
  }
  const size_t n = tensor_elements(&codes);
  die_unless_success(lutra_run_lut_nc(table.data, 0, 1, n, n, n, pool, codes.data, codes.data));
  codes.datatype = table.datatype;
  free(table.data);
  return (struct results){.output = codes};
}

static bool is_comparison(enum lutra_binary_operator type) {
  return type == lutra_binary_equal || type == lutra_binary_not_equal ||
         type == lutra_binary_less || type == lutra_binary_less_equal ||
         type == lutra_binary_greater || type == lutra_binary_greater_equal;
}

struct operands {
  struct tensor tensors[2];
  struct lutra_quantization_params quantization[2];
};

// Beside an array of codes, a number is a real value, and brings its own quantization.
static struct operands read_array_and_number(struct options* options, size_t array, size_t number) {
  struct operands operands = {0};
  operands.tensors[array] = read_input(options, array);
  const enum lutra_datatype datatype = operands.tensors[array].datatype;
  const char* word = options->inputs[number];
  operands.quantization[array] =
      quantization_option(options, option_input_quantization, 0, datatype);
  if (options->values[option_input_quantization][1] != NULL)
    die("--input-quantization is given twice, but %s is a real value and needs none", word);
  operands.tensors[number] = is_code_datatype(datatype)
                                 ? quantized_number(word, datatype, &operands.quantization[number])
                                 : number_tensor(word, datatype);
  return operands;
}

static struct operands read_operands(struct options* options) {
  const bool is_a_number = stands_for_number(options->inputs[0]);
  if (is_a_number != stands_for_number(options->inputs[1]))
    return read_array_and_number(options, is_a_number, !is_a_number);
  struct operands operands;
  read_two_inputs(options, &operands.tensors[0], &operands.tensors[1]);
  for (size_t i = 0; i < 2; i++) {
    operands.quantization[i] =
        quantization_option(options, option_input_quantization, i, operands.tensors[i].datatype);
  }
  return operands;
}

struct results run_binary(struct options* options, int type, pthreadpool_t pool) {
  const struct operands operands = read_operands(options);
  const struct tensor *a = &operands.tensors[0], *b = &operands.tensors[1];
  const enum lutra_datatype datatype = is_comparison(type) ? lutra_datatype_bool : a->datatype;
  const struct lutra_quantization_params to =
      quantization_option(options, option_output_quantization, 0, datatype);
  lutra_operator_t op;
  die_unless_success(lutra_create_binary_elementwise_nd(
      type, a->datatype, &operands.quantization[0], &operands.quantization[1], &to,
      arithmetic_option(options), &op));
  die_unless_success(
      lutra_reshape_binary_elementwise_nd(op, a->rank, a->shape, b->rank, b->shape, pool));
  const struct tensor output = allocate_output(op, datatype);
  die_unless_success(lutra_setup_binary_elementwise_nd(op, a->data, b->data, output.data));
  run_and_delete(op, pool);
  free(a->data);
  free(b->data);
  return (struct results){.output = output};
}

// Quantization parameters in a file are fp32 rows of a scale and a zero point.
static struct lutra_quantization_params* read_quantization(const char* path, size_t* count) {
  const struct tensor pairs = npy_read(path, lutra_datatype_fp32);
  if (pairs.rank != 2 || pairs.shape[1] != 2)
    die("%s: its shape must be [channels, 2]: a scale and a zero point for each", path);
  *count = pairs.shape[0];
  struct lutra_quantization_params* channels = allocate_or_die(*count * sizeof *channels);
  for (size_t i = 0; i < *count; i++) {
    const float* pair = (const float*)pairs.data + 2 * i;
    if (!(fabsf(pair[1]) <= 255) || pair[1] != floorf(pair[1]))
      die("%s: row %zu has %g for a zero point, which is no 8-bit code", path, i, pair[1]);
    channels[i] =
        (struct lutra_quantization_params){.scale = pair[0], .zero_point = (int32_t)pair[1]};
  }
  free(pairs.data);
  return channels;
}

struct results run_per_channel(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const struct tensor input = read_input(options, 0);
  const struct tensor output = tensor_allocate(
      datatype_option(options, option_output_type, lutra_datatype_fp32), input.rank, input.shape);
  size_t count;
  struct lutra_quantization_params* channels = read_quantization(options->inputs[1], &count);
  if (text_option(options, option_axis) == NULL) die("convert_per_channel needs --axis");
  const int32_t axis = axis_option(options, 0);
  die_unless_success(lutra_run_convert_per_channel_nd(
      input.datatype, output.datatype, count, channels, arithmetic_option(options), input.rank,
      input.shape, axis, input.data, output.data, pool));
  free(channels);
  free(input.data);
  return (struct results){.output = output};
}

static const struct choice schemes[] = {
    {"asymmetric", lutra_scheme_asymmetric}, {"symmetric", lutra_scheme_symmetric}, {0}};

struct results run_choose_quantization(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const struct tensor input = read_input(options, 0);
  const bool is_per_row = integer_option(options, option_axis, -1, 0, 0) == 0 && input.rank != 0;
  const size_t rows = is_per_row ? input.shape[0] : 1,
               channels = rows == 0 ? 0 : tensor_elements(&input) / rows;
  const struct tensor output = tensor_allocate(lutra_datatype_fp32, 2, (const size_t[]){rows, 2});
  struct lutra_quantization_params* chosen = allocate_or_die(rows * sizeof *chosen);
  die_unless_success(lutra_run_choose_quantization_nc(
      input.datatype, datatype_option(options, option_output_type, lutra_datatype_qint8),
      choice_option(options, option_scheme, schemes, lutra_scheme_asymmetric), 0, 0,
      lutra_granularity_per_row, 0, rows, channels, channels, pool, input.data, chosen));
  for (size_t i = 0; i < rows; i++) {
    ((float*)output.data)[2 * i] = chosen[i].scale;
    ((float*)output.data)[2 * i + 1] = (float)chosen[i].zero_point;
  }
  free(chosen);
  free(input.data);
  return (struct results){.output = output};
}
