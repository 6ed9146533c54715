#include "src/operators/layer/output.h"

#include "src/core/library.h"
#include "src/engine/convert_kernel.h"
#include "src/engine/gemm/floats.h"
#include "src/operators/binary/binary_step.h"
#include "src/operators/unary/unary_step.h"

// ---- Create ----

// The codes after each stage. A stage that the layer lacks changes nothing.
struct stages {
  struct lutra_quantization_params product, activated, residual, output;
};

static enum lutra_status check_stages(const struct lutra_layer* layer, struct stages* stages) {
  const enum lutra_datatype type = layer->output_datatype;
  LUTRA_RETURN_IF_ERROR(lutra_check_quantization("output_quantization", type,
                                                 layer->output_quantization, &stages->output));
  stages->activated = stages->output;
  if (layer->residual_quantization != NULL) {
    LUTRA_RETURN_IF_ERROR(lutra_check_quantization(
        "residual_quantization", type, layer->residual_quantization, &stages->residual));
    if (layer->activation_quantization != NULL) {
      LUTRA_RETURN_IF_ERROR(lutra_check_quantization(
          "activation_quantization", type, layer->activation_quantization, &stages->activated));
    }
  }
  stages->product = stages->activated;
  const bool has_activation = layer->activation != lutra_unary_convert;
  if (layer->product_quantization == NULL ||
      !(has_activation || layer->residual_quantization != NULL))
    return lutra_status_success;
  LUTRA_RETURN_IF_ERROR(lutra_check_quantization("product_quantization", type,
                                                 layer->product_quantization, &stages->product));
  if (!has_activation) stages->activated = stages->product;
  return lutra_status_success;
}

static enum lutra_status make_steps(struct lutra_layer_output* output,
                                    const struct lutra_target* target,
                                    const struct lutra_layer* layer, const struct stages* stages,
                                    uint32_t flags) {
  const enum lutra_datatype type = output->datatype;
  output->activation.kernel = output->add.kernel = NULL;
  if (layer->activation != lutra_unary_convert) {
    const struct lutra_unary unary = {
        layer->activation,  type, type, &layer->activation_params, &stages->product,
        &stages->activated, flags};
    LUTRA_RETURN_IF_ERROR(lutra_make_unary_step(&output->activation, target, &unary, SIZE_MAX));
  }
  if (is_quantized(type) && layer->residual_quantization == NULL) return lutra_status_success;
  const struct lutra_binary add = {lutra_binary_add, type, &stages->activated, &stages->residual,
                                   &stages->output,  flags};
  return lutra_make_binary_step(&output->add, target, &add, &output->adds_residual_first);
}

static enum lutra_status init_floats(struct lutra_layer_output* output,
                                     const struct lutra_layer_input* input,
                                     const struct lutra_weights_reader* reader,
                                     const struct lutra_target* target,
                                     const struct lutra_layer* layer, bool outlives_call,
                                     void** owned) {
  const size_t columns = reader->weights->columns;
  const enum lutra_finish how = input->quantize != lutra_quantize_input_rows ? lutra_finish_floats
                                : reader->operation == lutra_matmul_integer_tiles
                                    ? lutra_finish_integer_rows
                                    : lutra_finish_scaled_rows;
  output->narrow = convert_kernel(target, lutra_datatype_fp32, output->datatype, 0);
  if (how != lutra_finish_floats || layer->bias != NULL)
    output->finish = finish_kernel(target, how, lutra_datatype_fp32);
  if (layer->bias == NULL || columns == 0) return lutra_status_success;
  const struct lutra_kernel* widen =
      convert_kernel(target, layer->bias_datatype, lutra_datatype_fp32, 0);
  output->terms.bias = layer->bias;
  if (widen == NULL && !outlives_call) return lutra_status_success;
  LUTRA_RETURN_IF_ERROR(lutra_allocate(columns * sizeof(float), owned));
  if (widen != NULL) map_dense(widen, columns, layer->bias, *owned, &lutra_no_params);
  if (widen == NULL) memcpy(*owned, layer->bias, columns * sizeof(float));
  output->terms.bias = *owned;
  return lutra_status_success;
}

static bool may_overflow(const struct lutra_layer_output* output, int32_t bias) {
  return bias > INT32_MAX - output->most_sum || bias < INT32_MIN + output->most_sum;
}

static enum lutra_status init_codes(struct lutra_layer_output* output, float input_scale,
                                    int32_t zero_point, const struct lutra_weights* weights,
                                    const int32_t* bias, void** owned) {
  struct lutra_column_terms* terms = &output->terms;
  const size_t padded = round_up(weights->columns, lutra_strip_columns);
  if (padded == 0) return lutra_status_success;
  LUTRA_RETURN_IF_ERROR(lutra_allocate(padded * (sizeof(double) + 3 * sizeof(int32_t)), owned));
  double* exact_multipliers = *owned;
  float* multipliers = (float*)(exact_multipliers + padded);
  int32_t *starts = (int32_t*)(multipliers + padded), *given = starts + padded;
  output->most_sum = (int32_t)weights->depth * 255 * weights->most_steps;
  for (size_t i = 0; i < padded; i++) {
    if (terms->scales[i] < 0) {
      return LUTRA_FAIL(
          unsupported_parameter,
          "the weights' scale %zu is %g; an output of codes takes none that is negative", i,
          terms->scales[i]);
    }
    const double exact = (double)input_scale * terms->scales[i] / terms->output.scale;
    exact_multipliers[i] = exact;
    // Beyond these, every sum but 0 saturates, or every sum rounds to 0.
    multipliers[i] = (float)(exact > 0x1p10 ? 0x1p10 : exact < 0x1p-40 ? 0x1p-40 : exact);
    given[i] = bias != NULL && i < weights->columns ? bias[i] : 0;
    starts[i] =
        (int32_t)((uint32_t)given[i] - (uint32_t)zero_point * ((const uint32_t*)terms->sums)[i]);
    if (may_overflow(output, given[i])) output->large_bias = given;
  }
  terms->exact_multipliers = exact_multipliers;
  terms->multipliers = multipliers;
  terms->bias = (const char*)starts;
  return lutra_status_success;
}

enum lutra_status lutra_init_layer_output(struct lutra_layer_output* output,
                                          const struct lutra_layer_input* input,
                                          const struct lutra_weights_reader* reader,
                                          const struct lutra_target* target,
                                          const struct lutra_layer* layer, uint32_t flags,
                                          bool outlives_call, void** owned) {
  const struct lutra_weights* weights = reader->weights;
  const bool gives_codes = is_quantized(input->datatype);
  LUTRA_RETURN_IF_ERROR(check_datatype("output_datatype", layer->output_datatype,
                                       gives_codes ? lutra_byte_codes : lutra_floats));
  if (flags != 0 && (flags != LUTRA_FLAG_ARITHMETIC_TFLITE || !gives_codes)) {
    return LUTRA_FAIL(invalid_parameter,
                      "flags is 0x%" PRIx32
                      "; a layer takes only LUTRA_FLAG_ARITHMETIC_TFLITE, and that only for codes",
                      flags);
  }
  if (layer->bias != NULL) {
    LUTRA_RETURN_IF_ERROR(check_datatype("bias_datatype", layer->bias_datatype,
                                         gives_codes ? DATATYPE(int32) : lutra_floats));
    LUTRA_RETURN_IF_ERROR(check_aligned("bias", layer->bias, size_of(layer->bias_datatype)));
  }
  struct stages stages = {0};
  if (gives_codes) LUTRA_RETURN_IF_ERROR(check_stages(layer, &stages));
  output->datatype = layer->output_datatype;
  output->finish = NULL;
  output->large_bias = NULL;
  output->narrow = NULL;
  output->terms = (struct lutra_column_terms){
      .sums = weights->sums,
      .scales = (const float*)weights->terms.scales.floats,
      .zero_points = is_by_channel(weights) ? weights->terms.zero_points : NULL,
      .center = weights->terms.center,
      .output = stages.product};
  LUTRA_RETURN_IF_ERROR(make_steps(output, target, layer, &stages, flags));
  if (!gives_codes) return init_floats(output, input, reader, target, layer, outlives_call, owned);
  output->finish = finish_kernel(
      target, flags != 0 ? lutra_finish_codes_as_double : lutra_finish_codes, output->datatype);
  return init_codes(output, input->terms.scale,
                    zero_point_after_tiles(reader, input->terms.zero_point), weights, layer->bias,
                    owned);
}

// ---- Run ----

static struct lutra_column_terms terms_from_column(struct lutra_column_terms terms, size_t column) {
  if (terms.bias != NULL) terms.bias += column * sizeof(int32_t);
  if (terms.sums != NULL) terms.sums += column * sizeof(int32_t);
  if (terms.sums != NULL) terms.scales += column;
  if (terms.zero_points != NULL) terms.zero_points += column;
  if (terms.multipliers != NULL) terms.multipliers += column;
  if (terms.multipliers != NULL) terms.exact_multipliers += column;
  return terms;
}

// The kernel's sum may have wrapped in the columns with a large bias.
static void redo_large_biases(const struct lutra_layer_output* output,
                              const struct lutra_finish_block* block, const int32_t* biases) {
  const struct lutra_column_terms* terms = &block->column_terms;
  for (size_t i = 0; i < block->columns; i++) {
    if (!may_overflow(output, biases[i])) continue;
    const int32_t shift = terms->zero_points == NULL ? 0 : terms->center - terms->zero_points[i];
    for (size_t row = 0; row < block->rows; row++) {
      const struct lutra_row_terms* own =
          (const void*)(block->row_terms + row * block->row_terms_stride);
      const uint32_t sum = ((const uint32_t*)(block->sums + row * block->sum_stride))[i] +
                           (uint32_t)shift * (uint32_t)own->sum -
                           (uint32_t)own->zero_point * ((const uint32_t*)terms->sums)[i];
      int32_t code = terms->output.zero_point +
                     steps_of_sum((int64_t)(int32_t)sum + biases[i], terms->exact_multipliers[i]);
      if (code < terms->output.quant_min) code = terms->output.quant_min;
      if (code > terms->output.quant_max) code = terms->output.quant_max;
      block->output[row * block->output_stride + i] = (char)code;
    }
  }
}

void lutra_finish_layer(const struct lutra_layer_output* output,
                        const struct lutra_weights_reader* reader,
                        const struct lutra_gemm_block* block, const char* residual, char* y,
                        size_t stride) {
  const size_t offset =
      block->rows.begin * stride + block->columns.begin * size_of(output->datatype);
  const struct lutra_block_rows last = {y + offset, stride},
                                scratch = {block->scratch, block->sum_stride / 2};
  const bool activates = output->activation.kernel != NULL;
  // Only the last stage writes the output, which may be the residual.
  const bool goes_on = activates || residual != NULL;
  struct lutra_block_rows values = sums_of(block);
  if (output->finish != NULL) {
    const struct lutra_block_rows finished = !goes_on && output->narrow == NULL ? last
                                             : is_quantized(output->datatype)   ? scratch
                                                                                : values;
    const struct lutra_finish_block sums = {block->rows.end - block->rows.begin,
                                            block->columns.end - block->columns.begin,
                                            values.data,
                                            values.stride,
                                            reader->operation == lutra_matmul_float_tiles
                                                ? NULL
                                                : block->activations + row_terms_offset(reader),
                                            block->activation_stride,
                                            terms_from_column(output->terms, block->columns.begin),
                                            finished.data,
                                            finished.stride};
    output->finish(&sums);
    if (output->large_bias != NULL)
      redo_large_biases(output, &sums, output->large_bias + block->columns.begin);
    values = finished;
  }
  if (output->narrow != NULL) {
    map_block(output->narrow, &lutra_no_params, block, values, values, goes_on ? scratch : last);
    values = goes_on ? scratch : last;
  }
  if (activates) {
    map_block(output->activation.kernel, &output->activation.params, block, values, values,
              residual != NULL ? values : last);
    values = residual != NULL ? values : last;
  }
  if (residual != NULL) {
    const struct lutra_block_rows other = {(char*)residual + offset, stride};
    map_block(output->add.kernel, &output->add.params, block,
              output->adds_residual_first ? other : values,
              output->adds_residual_first ? values : other, last);
  } else if (values.data != last.data) {
    copy_sums(block, last.data, last.stride);
  }
}
