// The elementwise operators of `lutra run`.
#include <math.h>
#include <stdlib.h>

#include "tools/cli/die.h"
#include "tools/cli/inputs.h"
#include "tools/cli/integers.h"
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

// The library does not truncate to codes, so this goes through int32.
static struct tensor truncate_to_small_integers(struct tensor tensor, enum lutra_datatype datatype,
                                                pthreadpool_t pool) {
  const uint32_t flags = is_code_datatype(tensor.datatype) ? 0 : LUTRA_FLAG_TRUNCATE;
  convert_tensor(&tensor, lutra_datatype_int32, flags, pool);
  convert_tensor(&tensor, datatype, 0, pool);
  return tensor;
}

// Takes over the input's memory.
static struct tensor apply_unary(struct options* options, enum lutra_unary_operator type,
                                 struct tensor input, enum lutra_datatype datatype,
                                 pthreadpool_t pool) {
  if (type == lutra_unary_clamp && datatype == input.datatype &&
      (datatype == lutra_datatype_int32 || datatype == lutra_datatype_int64)) {
    clamp_integers(options, &input, pool);
    return input;
  }
  const struct tensor output = tensor_allocate(datatype, input.rank, input.shape);
  uint32_t flags = arithmetic_option(options);
  if (type == lutra_unary_convert && switch_option(options, option_truncate))
    flags |= LUTRA_FLAG_TRUNCATE;
  if (type == lutra_unary_convert) flags |= saturation_option(options, output.datatype);
  const union lutra_unary_params params = unary_params(options, type);
  const struct lutra_quantization_params from =
      quantization_option(options, option_input_quantization, 0, input.datatype);
  const struct lutra_quantization_params to =
      quantization_option(options, option_output_quantization, 0, output.datatype);
  const size_t n = tensor_elements(&input);
  pack_elements(&input);
  die_unless_success(lutra_run_unary_elementwise_nc(type, input.datatype, output.datatype, &params,
                                                    &from, &to, flags, 1, n, n, n, pool, input.data,
                                                    output.data));
  unpack_elements(&output);
  free(input.data);
  return output;
}

static struct tensor apply_unary_to_small_integers(struct options* options,
                                                   enum lutra_unary_operator type,
                                                   struct tensor input, pthreadpool_t pool) {
  const enum lutra_datatype datatype = input.datatype;
  const bool counts_zeros = type == lutra_unary_count_leading_zeros;
  widen_small_integers(&input, counts_zeros || type == lutra_unary_popcount);
  struct tensor output = apply_unary(options, type, input, lutra_datatype_int32, pool);
  for (size_t i = counts_zeros ? tensor_elements(&output) : 0; i-- > 0;)
    ((int32_t*)output.data)[i] -= 32 - (int32_t)lutra_datatype_bits(datatype);
  // A bound beyond the datatype's range saturates, as it does for int32.
  if (type == lutra_unary_clamp) {
    convert_tensor(&output, datatype, 0, pool);
  } else {
    narrow_to_small_integers(&output, datatype);
  }
  return output;
}

struct results run_unary(struct options* options, int type, pthreadpool_t pool) {
  const struct tensor input =
      type == lutra_unary_convert ? read_data(options) : read_input(options, 0);
  const bool gives_bool = type == lutra_unary_is_nan || type == lutra_unary_is_finite;
  const enum lutra_datatype datatype = datatype_option(
      options, option_output_type, gives_bool ? lutra_datatype_bool : input.datatype);
  const bool gives_small_integers = is_small_integer(options, datatype);
  if (gives_small_integers && type == lutra_unary_convert &&
      (!is_code_datatype(input.datatype) || is_small_integer(options, input.datatype)) &&
      lutra_datatype_bits(input.datatype) != 4 && switch_option(options, option_truncate))
    return (struct results){.output = truncate_to_small_integers(input, datatype, pool)};
  if (gives_small_integers && datatype == input.datatype && unary_takes_small_integers(type))
    return (struct results){.output = apply_unary_to_small_integers(options, type, input, pool)};
  return (struct results){.output = apply_unary(options, type, input, datatype, pool)};
}

static bool is_byte_code(enum lutra_datatype datatype) {
  return datatype == lutra_datatype_qint8 || datatype == lutra_datatype_quint8;
}

struct results run_lut(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  struct tensor codes = read_input(options, 0);
  const struct tensor table = npy_read(options->inputs[1], lutra_datatype_invalid);
  if (!is_byte_code(codes.datatype)) die("%s: lut takes int8 or uint8", options->inputs[0]);
  if (!is_byte_code(table.datatype) || tensor_elements(&table) != 256) {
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

// Small integers are compared as codes with a scale of 1, so that a number may be a fraction.
static struct lutra_quantization_params operand_quantization(struct options* options,
                                                             enum lutra_binary_operator type,
                                                             size_t input,
                                                             enum lutra_datatype datatype) {
  if (is_small_integer(options, datatype) &&
      (is_comparison(type) || binary_takes_small_integers(type)))
    return (struct lutra_quantization_params){.scale = 1};
  return quantization_option(options, option_input_quantization, input, datatype);
}

static bool computes_in_int32(const struct options* options, enum lutra_binary_operator type,
                              enum lutra_datatype datatype) {
  return is_small_integer(options, datatype) && binary_takes_small_integers(type);
}

// Beside an array of codes, a number is a real value, and brings its own quantization.
static struct operands read_array_and_number(struct options* options,
                                             enum lutra_binary_operator type, size_t array,
                                             size_t number) {
  struct operands operands = {0};
  operands.tensors[array] = read_input(options, array);
  const enum lutra_datatype datatype = operands.tensors[array].datatype;
  const char* word = options->inputs[number];
  operands.quantization[array] = operand_quantization(options, type, 0, datatype);
  if (options->values[option_input_quantization][1] != NULL)
    die("--input-quantization is given twice, but %s is a real value and needs none", word);
  operands.tensors[number] =
      is_code_datatype(datatype) && !computes_in_int32(options, type, datatype)
          ? quantized_number(word, datatype, &operands.quantization[number])
          : number_tensor(word, datatype);
  return operands;
}

static struct operands read_operands(struct options* options, enum lutra_binary_operator type) {
  const bool is_a_number = stands_for_number(options->inputs[0]);
  if (is_a_number != stands_for_number(options->inputs[1]))
    return read_array_and_number(options, type, is_a_number, !is_a_number);
  struct operands operands;
  read_two_inputs(options, &operands.tensors[0], &operands.tensors[1]);
  for (size_t i = 0; i < 2; i++)
    operands.quantization[i] = operand_quantization(options, type, i, operands.tensors[i].datatype);
  return operands;
}

struct results run_binary(struct options* options, int type, pthreadpool_t pool) {
  struct operands operands = read_operands(options, type);
  struct tensor *a = &operands.tensors[0], *b = &operands.tensors[1];
  const enum lutra_datatype given = a->datatype;
  const bool is_widened = computes_in_int32(options, type, given);
  if (is_widened) {
    widen_small_integers(a, type == lutra_binary_shift_right_logical);
    widen_small_integers(b, false);
  }
  const enum lutra_datatype datatype = is_comparison(type) ? lutra_datatype_bool : a->datatype;
  const struct lutra_quantization_params to =
      quantization_option(options, option_output_quantization, 0, datatype);
  lutra_operator_t op;
  die_unless_success(lutra_create_binary_elementwise_nd(
      type, a->datatype, &operands.quantization[0], &operands.quantization[1], &to,
      arithmetic_option(options), &op));
  die_unless_success(
      lutra_reshape_binary_elementwise_nd(op, a->rank, a->shape, b->rank, b->shape, pool));
  struct tensor output = allocate_output(op, datatype);
  die_unless_success(lutra_setup_binary_elementwise_nd(op, a->data, b->data, output.data));
  run_and_delete(op, pool);
  if (is_widened) narrow_to_small_integers(&output, given);
  free(a->data);
  free(b->data);
  return (struct results){.output = output};
}
