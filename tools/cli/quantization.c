// The operators of `lutra run` that have many scales, or choose them.
#include <math.h>
#include <stdlib.h>

#include "tools/cli/die.h"
#include "tools/cli/inputs.h"
#include "tools/cli/npy.h"
#include "tools/cli/operators.h"

// Quantization parameters in a file are fp32 rows of a scale and a zero point.
static struct lutra_quantization_params* read_quantization(const char* path, size_t* count) {
  const struct tensor pairs = npy_read(path, lutra_datatype_fp32);
  if (pairs.rank != 2 || pairs.shape[1] != 2)
    die("%s: its shape must be [channels, 2]: a scale and a zero point for each", path);
  *count = pairs.shape[0];
  struct lutra_quantization_params* channels = allocate_or_die(*count * sizeof *channels);
  for (size_t i = 0; i < *count; i++) {
    const float* pair = (const float*)pairs.data + 2 * i;
    if (!(fabsf(pair[1]) <= 0x1p24f) || pair[1] != floorf(pair[1]))
      die("%s: row %zu has %g for a zero point, which is no code", path, i, pair[1]);
    channels[i] =
        (struct lutra_quantization_params){.scale = pair[0], .zero_point = (int32_t)pair[1]};
  }
  free(pairs.data);
  return channels;
}

static struct tensor allocate_pairs(size_t rows) {
  return tensor_allocate(lutra_datatype_fp32, 2, (const size_t[]){rows, 2});
}

static void set_pair(const struct tensor* pairs, size_t row, float scale, int32_t zero_point) {
  ((float*)pairs->data)[2 * row] = scale;
  ((float*)pairs->data)[2 * row + 1] = (float)zero_point;
}

static struct tensor allocate_converted(struct options* options, const struct tensor* input,
                                        enum lutra_datatype usual) {
  return tensor_allocate(datatype_option(options, option_output_type, usual), input->rank,
                         input->shape);
}

struct results run_per_channel(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const struct tensor input = read_input(options, 0);
  const struct tensor output = allocate_converted(options, &input, lutra_datatype_fp32);
  size_t count;
  struct lutra_quantization_params* channels = read_quantization(options->inputs[1], &count);
  if (text_option(options, option_axis) == NULL) die("convert_per_channel needs --axis");
  const int32_t axis = axis_option(options, 0);
  const uint32_t flags = arithmetic_option(options) | saturation_option(options, output.datatype);
  pack_elements(&input);
  die_unless_success(lutra_run_convert_per_channel_nd(input.datatype, output.datatype, count,
                                                      channels, flags, input.rank, input.shape,
                                                      axis, input.data, output.data, pool));
  unpack_elements(&output);
  free(channels);
  free(input.data);
  return (struct results){.output = output};
}

struct results run_blockwise(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const struct tensor input = read_input(options, 0);
  const struct tensor output = allocate_converted(options, &input, lutra_datatype_fp32);
  const bool quantizes = is_wide_float(input.datatype);
  const enum lutra_datatype floats = quantizes ? input.datatype : output.datatype;
  const struct tensor scales =
      is_given(options, option_scale_type)
          ? npy_read(options->inputs[1], datatype_option(options, option_scale_type, floats))
          : npy_read_preferring(options->inputs[1],
                                floats == lutra_datatype_bf16 ? floats : lutra_datatype_fp32);
  if (!is_given(options, option_block_size)) die("convert_blockwise needs --block-size");
  const size_t block_size = (size_t)integer_option(options, option_block_size, 0, 1, INT32_MAX);
  const int32_t axis = axis_option(options, -1);
  const uint32_t flags = arithmetic_option(options) | saturation_option(options, output.datatype);
  lutra_operator_t op;
  die_unless_success(lutra_create_convert_blockwise_nd(input.datatype, output.datatype,
                                                       scales.datatype, block_size, flags, &op));
  die_unless_success(lutra_reshape_convert_blockwise_nd(op, input.rank, input.shape, axis, pool));

  struct tensor blocks = input, zero_points = {0};
  size_t* extent = &blocks.shape[axis < 0 ? input.rank - (size_t)-axis : (size_t)axis];
  *extent = (*extent + block_size - 1) / block_size;
  check_shape(options->inputs[1], &scales, blocks.rank, blocks.shape, "a scale for each block");
  const char* path = text_option(options, option_zero_points);
  if (path != NULL) {
    zero_points = npy_read(path, quantizes ? output.datatype : input.datatype);
    check_shape(path, &zero_points, blocks.rank, blocks.shape, "a zero point for each block");
    pack_elements(&zero_points);
  }
  pack_elements(&input);
  die_unless_success(
      lutra_setup_convert_blockwise_nd(op, input.data, scales.data, zero_points.data, output.data));
  run_and_delete(op, pool);
  unpack_elements(&output);
  free(zero_points.data);
  free(scales.data);
  free(input.data);
  return (struct results){.output = output};
}

static const char* scheme_name(int value) { return lutra_scheme_name(value); }

static enum lutra_scheme scheme_option(struct options* options) {
  return enumerator_option(options, option_scheme, scheme_name, lutra_scheme_asymmetric);
}

struct results run_choose_quantization(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const struct tensor input = read_input(options, 0);
  const bool is_per_row = integer_option(options, option_axis, -1, 0, 0) == 0 && input.rank != 0;
  const size_t rows = is_per_row ? input.shape[0] : 1,
               channels = rows == 0 ? 0 : tensor_elements(&input) / rows;
  const struct tensor output = allocate_pairs(rows);
  struct lutra_quantization_params* chosen = allocate_or_die(rows * sizeof *chosen);
  die_unless_success(lutra_run_choose_quantization_nc(
      input.datatype, datatype_option(options, option_output_type, lutra_datatype_qint8),
      scheme_option(options), 0, 0, lutra_granularity_per_row, arithmetic_option(options), rows,
      channels, channels, pool, input.data, chosen));
  for (size_t i = 0; i < rows; i++) set_pair(&output, i, chosen[i].scale, chosen[i].zero_point);
  free(chosen);
  free(input.data);
  return (struct results){.output = output};
}

// A row lies along the last axis.
static size_t count_rows(const struct options* options, struct tensor tensor) {
  if (tensor.rank == 0) die("%s: it has no dimensions, and so no rows", options->inputs[0]);
  tensor.rank--;
  return tensor_size(&tensor) / lutra_datatype_size(tensor.datatype);
}

struct results run_quantize_rows(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  if (text_option(options, option_parameters) == NULL) die("quantize_rows needs --parameters FILE");
  const struct tensor input = read_input(options, 0);
  const struct tensor output = allocate_converted(options, &input, lutra_datatype_qint8);
  const size_t rows = count_rows(options, input), channels = input.shape[input.rank - 1];
  const struct tensor pairs = allocate_pairs(rows);
  struct lutra_row_quantization* chosen = allocate_or_die(rows * sizeof *chosen);
  die_unless_success(lutra_run_quantize_rows_nc(
      input.datatype, output.datatype, scheme_option(options), 0, 0, arithmetic_option(options),
      rows, channels, channels, channels, input.data, output.data, chosen, NULL, pool));
  for (size_t i = 0; i < rows; i++) set_pair(&pairs, i, chosen[i].scale, chosen[i].zero_point);
  free(chosen);
  free(input.data);
  return (struct results){output, pairs};
}

static const char* format_name(int value) { return lutra_block_format_name(value); }

static enum lutra_block_format format_option(struct options* options) {
  if (!is_given(options, option_format))
    die("%s needs --format, such as q8_0, q4_0 or mxfp4", options->operator_name);
  return enumerator_option(options, option_format, format_name, 0);
}

struct results run_quantize_blocks(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const enum lutra_block_format format = format_option(options);
  struct tensor input = read_input(options, 0);
  const size_t rows = count_rows(options, input), channels = input.shape[input.rank - 1];
  input.shape[input.rank - 1] =
      channels / lutra_block_format_elements(format) * lutra_block_format_size(format);
  const struct tensor output = tensor_allocate(lutra_datatype_quint8, input.rank, input.shape);
  die_unless_success(lutra_run_quantize_blocks_nc(format, input.datatype, 0, rows, channels,
                                                  channels, input.data, output.data, pool));
  free(input.data);
  return (struct results){.output = output};
}

struct results run_dequantize_blocks(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const enum lutra_block_format format = format_option(options);
  struct tensor input = npy_read(options->inputs[0], lutra_datatype_quint8);
  const size_t rows = count_rows(options, input), row_size = input.shape[input.rank - 1];
  const size_t block_size = lutra_block_format_size(format);
  if (row_size % block_size != 0) {
    die("%s: its rows have %zu bytes; a block of %s takes %zu", options->inputs[0], row_size,
        lutra_block_format_name(format), block_size);
  }
  const size_t channels = row_size / block_size * lutra_block_format_elements(format);
  input.shape[input.rank - 1] = channels;
  const struct tensor output = allocate_converted(options, &input, lutra_datatype_fp32);
  die_unless_success(lutra_run_dequantize_blocks_nc(format, output.datatype, 0, rows, channels,
                                                    channels, input.data, output.data, pool));
  free(input.data);
  return (struct results){.output = output};
}
