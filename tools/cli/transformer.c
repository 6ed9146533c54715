// Softmax, the norms, RoPE and sampling in `lutra run`.
#include <stdlib.h>

#include "tools/cli/die.h"
#include "tools/cli/inputs.h"
#include "tools/cli/npy.h"
#include "tools/cli/operators.h"

struct results run_softmax(struct options* options, int type, pthreadpool_t pool) {
  const struct tensor input = read_input(options, 0);
  const struct tensor output = tensor_allocate(
      datatype_option(options, option_output_type, input.datatype), input.rank, input.shape);
  const char* mask_path = text_option(options, option_mask);
  struct tensor mask = {0};
  if (mask_path != NULL) {
    mask = npy_read_preferring(
        mask_path, input.datatype == lutra_datatype_bf16 ? input.datatype : lutra_datatype_fp32);
  }
  const struct lutra_layout mask_layout = tensor_layout(&mask);
  const struct lutra_quantization_params from =
      quantization_option(options, option_input_quantization, 0, input.datatype);
  const struct lutra_quantization_params to =
      quantization_option(options, option_output_quantization, 0, output.datatype);
  uint32_t flags = (uint32_t)type;
  if (switch_option(options, option_causal)) flags |= LUTRA_FLAG_CAUSAL;
  if (switch_option(options, option_masked_rows_zero)) flags |= LUTRA_FLAG_MASKED_ROWS_ZERO;
  die_unless_success(lutra_run_softmax_nd(
      input.datatype, output.datatype, mask.datatype, float_option(options, option_scale, 1), &from,
      &to, flags, input.rank, input.shape, axis_option(options, -1),
      mask_path == NULL ? NULL : &mask_layout, input.data, mask.data, output.data, pool));
  free(mask.data);
  free(input.data);
  return (struct results){.output = output};
}

// The input as rows along its last axis.
struct rows {
  struct tensor tensor;
  size_t count, channels;
};

static struct rows read_rows(struct options* options) {
  struct rows rows = {.tensor = read_input(options, 0), .count = 1};
  if (rows.tensor.rank == 0) {
    die("%s: it has no dimensions, but %s works along the last one", options->inputs[0],
        options->operator_name);
  }
  for (size_t i = 0; i + 1 < rows.tensor.rank; i++) rows.count *= rows.tensor.shape[i];
  rows.channels = rows.tensor.shape[rows.tensor.rank - 1];
  return rows;
}

// The option's file, which has the shape of the input's last `rank` dimensions. If the option is
// not given, the tensor has no data and the input's datatype.
static struct tensor read_norm_operand(struct options* options, enum option_id id,
                                       const struct tensor* input, size_t rank) {
  const char* path = text_option(options, id);
  if (path == NULL) return (struct tensor){.datatype = input->datatype};
  const struct tensor operand = npy_read_preferring(
      path, datatype_option(options, option_input_type, lutra_datatype_invalid));
  if (id == option_residual || !is_wide_float(operand.datatype))
    check_same_datatype(options->inputs[0], input, path, &operand);
  check_shape(path, &operand, rank, input->shape + input->rank - rank,
              id == option_residual ? "the input's" : "one element for each channel");
  return operand;
}

struct results run_norm(struct options* options, int type, pthreadpool_t pool) {
  const struct rows rows = read_rows(options);
  const struct tensor* x = &rows.tensor;
  void* residual = read_norm_operand(options, option_residual, x, x->rank).data;
  struct tensor weight = read_norm_operand(options, option_weight, x, 1),
                bias = read_norm_operand(options, option_bias, x, 1);
  // The library takes both in the input's datatype, or both in fp32.
  const bool is_mixed = weight.datatype != x->datatype || bias.datatype != x->datatype;
  if (is_mixed && weight.rank != 0) convert_tensor(&weight, lutra_datatype_fp32, 0, pool);
  if (is_mixed && bias.rank != 0) convert_tensor(&bias, lutra_datatype_fp32, 0, pool);
  struct results results = {.output = *x};
  if (text_option(options, option_sum) != NULL)
    results.second = tensor_allocate(x->datatype, x->rank, x->shape);
  // The defaults of PyTorch's normalize and layer_norm.
  const float epsilon =
      float_option(options, option_epsilon, type == lutra_norm_l2 ? 1e-12f : 1e-5f);
  die_unless_success(
      lutra_run_normalize_nc(type, x->datatype, epsilon, is_mixed ? LUTRA_FLAG_FP32_WEIGHTS : 0,
                             rows.count, rows.channels, rows.channels, rows.channels, x->data,
                             residual, weight.data, bias.data, results.second.data, x->data, pool));
  free(residual);
  free(weight.data);
  free(bias.data);
  return results;
}

struct results run_rope(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const struct tensor x = read_input(options, 0);
  if (x.rank != 3 && x.rank != 4) {
    die("%s: it has %zu dimensions, but must be [batch, tokens, heads, channels] or "
        "[tokens, heads, channels]",
        options->inputs[0], x.rank);
  }
  const size_t tokens = x.shape[x.rank - 3], heads = x.shape[x.rank - 2],
               channels = x.shape[x.rank - 1];
  const struct tensor cosines = npy_read(options->inputs[1], lutra_datatype_fp32),
                      sines = npy_read(options->inputs[2], lutra_datatype_fp32);
  const size_t batch_size = x.rank == 4 ? x.shape[0] : 1;
  const size_t table_rank = cosines.rank == 3 ? 3 : 2;
  const bool is_per_sequence = table_rank == 3 && cosines.shape[0] != 1;
  const bool has_pairs =
      cosines.rank == table_rank && cosines.shape[table_rank - 1] <= channels / 2;
  const size_t pairs = has_pairs ? cosines.shape[table_rank - 1] : channels / 2;
  const size_t full_shape[] = {is_per_sequence ? batch_size : 1, tokens, pairs};
  const size_t* shape = full_shape + 3 - table_rank;
  check_shape(options->inputs[1], &cosines, table_rank, shape,
              "a row for each token, and a column for each pair of channels that turns");
  check_shape(options->inputs[2], &sines, table_rank, shape, "that of the cosines");
  uint32_t flags = is_per_sequence ? LUTRA_FLAG_TABLES_PER_SEQUENCE : 0;
  if (switch_option(options, option_interleaved)) flags |= LUTRA_FLAG_INTERLEAVED;
  die_unless_success(lutra_run_rope_nthc(x.datatype, flags, batch_size, tokens, heads, channels,
                                         2 * pairs, x.data, cosines.data, sines.data, x.data,
                                         pool));
  free(cosines.data);
  free(sines.data);
  return (struct results){.output = x};
}

// Returns a draw for each row. A single number serves every row.
static float* read_draws(const char* word, const struct tensor* tokens) {
  const struct tensor given = read_operand(word, lutra_datatype_fp32, lutra_datatype_fp32);
  if (given.rank != 0) {
    check_shape(word, &given, tokens->rank, tokens->shape, "one draw for each row of logits");
    return given.data;
  }
  float* draws = tensor_allocate(lutra_datatype_fp32, tokens->rank, tokens->shape).data;
  for (size_t i = 0; i < tensor_elements(tokens); i++) draws[i] = *(const float*)given.data;
  free(given.data);
  return draws;
}

struct results run_sample(struct options* options, int type, pthreadpool_t pool) {
  (void)type;
  const struct lutra_sampling sampling = {
      .temperature = float_option(options, option_temperature, 1),
      .top_p = float_option(options, option_top_p, 1),
      .min_p = float_option(options, option_min_p, 0),
      .top_k = (uint32_t)integer_option(options, option_top_k, 0, 0, UINT32_MAX),
  };
  const struct rows logits = read_rows(options);
  const struct tensor tokens =
      tensor_allocate(lutra_datatype_int32, logits.tensor.rank - 1, logits.tensor.shape);
  float* draws = read_draws(options->inputs[1], &tokens);
  die_unless_success(lutra_run_sample_nc(logits.tensor.datatype, &sampling, 0, logits.count,
                                         logits.channels, logits.channels, logits.tensor.data,
                                         draws, tokens.data, pool));
  free(draws);
  free(logits.tensor.data);
  return (struct results){.output = tokens};
}
