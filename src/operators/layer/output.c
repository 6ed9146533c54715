#include "src/operators/layer/output.h"

#include "src/engine/convert_kernel.h"
#include "src/engine/gemm/floats.h"
#include "src/operators/binary/binary_step.h"
#include "src/operators/elementwise/framework.h"
#include "src/operators/elementwise/unary_kernel.h"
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

// An activation that only limits the codes becomes part of their rounding.
static void set_output_codes(struct lutra_layer_output* output, const struct lutra_target* target,
                             struct lutra_quantization_params codes) {
  if (output->activation.kernel == unary_kernel(target, lutra_unary_clamp, output->datatype)) {
    codes.quant_min = limit_code(codes.quant_min, &output->activation.params.y);
    codes.quant_max = limit_code(codes.quant_max, &output->activation.params.y);
    output->activation.kernel = NULL;
  }
  const uint8_t flip = output->datatype == lutra_datatype_quint8 ? 0x80 : 0;
  output->terms.output = (struct lutra_quantization_params){
      codes.zero_point - flip, codes.scale, codes.quant_min - flip, codes.quant_max - flip};
  output->terms.flip = flip;
  output->terms.is_limited_or_flipped = flip != 0 || codes.quant_max - codes.quant_min != UINT8_MAX;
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
  if (layer->activation == lutra_unary_clamp && type == lutra_datatype_fp32) {
    output->terms.clamps = true;
    memcpy(output->terms.bounds, output->activation.params.clamp.bits32,
           sizeof output->terms.bounds);
    output->activation.kernel = NULL;
  }
  if (is_quantized(type) && layer->residual_quantization == NULL) return lutra_status_success;
  const struct lutra_binary add = {lutra_binary_add, type, &stages->activated, &stages->residual,
                                   &stages->output,  flags};
  return lutra_make_binary_step(&output->add, target, &add, &output->adds_residual_first);
}

static void choose_finish(struct lutra_layer_output* output, const struct lutra_layer_input* input,
                          const struct lutra_weights_reader* reader,
                          const struct lutra_target* target, enum lutra_finish for_codes) {
  const bool gives_codes = is_quantized(output->datatype);
  output->how = gives_codes                                       ? for_codes
                : input->quantize != lutra_quantize_input_rows    ? lutra_finish_floats
                : reader->operation == lutra_matmul_integer_tiles ? lutra_finish_integer_rows
                                                                  : lutra_finish_scaled_rows;
  output->narrow =
      gives_codes ? NULL : convert_kernel(target, lutra_datatype_fp32, output->datatype, 0);
  const bool changes_sums =
      output->how != lutra_finish_floats || output->bias != NULL || output->terms.clamps;
  output->finish = changes_sums ? finish_kernel(target, output->how) : NULL;
  output->tiles_can_finish =
      gives_codes
          ? output->how == lutra_finish_codes && (reader->grouping.is_plain || reads_pairs(reader))
          : changes_sums && reader->operation == lutra_matmul_float_tiles;
}

enum lutra_status lutra_init_layer_output(struct lutra_layer_output* output,
                                          const struct lutra_layer_input* input,
                                          const struct lutra_weights_reader* reader,
                                          const struct lutra_target* target,
                                          const struct lutra_layer* layer, uint32_t flags,
                                          enum lutra_finish tflite) {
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
  output->bias = layer->bias;
  output->terms = (struct lutra_column_terms){0};
  LUTRA_RETURN_IF_ERROR(make_steps(output, target, layer, &stages, flags));
  if (gives_codes) set_output_codes(output, target, stages.product);
  choose_finish(output, input, reader, target, flags != 0 ? tflite : lutra_finish_codes);
  return lutra_status_success;
}

void lutra_keep_bias(struct lutra_layer_output* output, const struct lutra_target* target,
                     const struct lutra_layer* layer, size_t columns, void* memory) {
  if (kept_bias_size(layer, columns) == 0) return;
  const struct lutra_kernel* widen =
      convert_kernel(target, layer->bias_datatype, lutra_datatype_fp32, 0);
  if (widen != NULL) map_dense(widen, columns, layer->bias, memory, &lutra_no_params);
  if (widen == NULL) memcpy(memory, layer->bias, columns * sizeof(float));
  output->bias = memory;
}

static bool may_overflow(const struct lutra_layer_columns* columns, int32_t bias) {
  return bias > INT32_MAX - columns->most_sum || bias < INT32_MIN + columns->most_sum;
}

// As LiteRT's convolutions find it. From this exponent on, every sum but 0 saturates.
static void fit_fixed_point(double ratio, int32_t* significand, int32_t* exponent) {
  enum { saturating_exponent = 12 };
  struct fixed_point fixed = to_fixed_point(ratio < 0x1p11 ? ratio : 0x1p11);
  if (fixed.significand > INT32_MAX) fixed = (struct fixed_point){1 << 30, fixed.exponent + 1};
  if (fixed.exponent < -31) fixed = (struct fixed_point){0, 0};
  *significand = (int32_t)fixed.significand;
  *exponent = fixed.exponent < saturating_exponent ? fixed.exponent : saturating_exponent;
}

static enum lutra_status init_codes(struct lutra_layer_columns* columns, enum lutra_finish how,
                                    const struct lutra_layer_input* input,
                                    const struct lutra_weights_reader* reader, const int32_t* bias,
                                    size_t first, void* memory) {
  const struct lutra_weights* weights = reader->weights;
  struct lutra_column_terms* terms = &columns->terms;
  const size_t padded = round_up(weights->columns, lutra_strip_columns);
  if (padded == 0) return lutra_status_success;
  const uint32_t zero_point = (uint32_t)zero_point_after_tiles(reader, input->terms.zero_point);
  double* exact_multipliers = memory;
  float* multipliers = (float*)(exact_multipliers + padded);
  int32_t *starts = (int32_t*)(multipliers + padded), *given = starts + padded;
  int32_t *significands = given + padded, *exponents = significands + padded;
  columns->most_sum = (int32_t)weights->depth * 255 * weights->most_steps;
  for (size_t i = 0; i < padded; i++) {
    if (terms->scales[i] < 0) {
      return LUTRA_FAIL(
          unsupported_parameter,
          "the weights' scale %zu is %g; an output of codes takes none that is negative", first + i,
          terms->scales[i]);
    }
    const double exact = (double)input->terms.scale * terms->scales[i] / terms->output.scale;
    exact_multipliers[i] = exact;
    // Beyond these, every sum but 0 saturates, or every sum rounds to 0.
    multipliers[i] = (float)(exact > 0x1p10 ? 0x1p10 : exact < 0x1p-40 ? 0x1p-40 : exact);
    if (how == lutra_finish_codes_in_fixed_point)
      fit_fixed_point(exact, &significands[i], &exponents[i]);
    given[i] = bias != NULL && i < weights->columns ? bias[first + i] : 0;
    starts[i] = (int32_t)((uint32_t)given[i] - zero_point * ((const uint32_t*)terms->sums)[i]);
    columns->has_large_bias |= may_overflow(columns, given[i]);
  }
  columns->given_bias = given;
  terms->exact_multipliers = exact_multipliers;
  terms->multipliers = multipliers;
  terms->significands = significands;
  terms->exponents = exponents;
  terms->bias = (const char*)starts;
  return lutra_status_success;
}

enum lutra_status lutra_init_layer_columns(struct lutra_layer_columns* columns,
                                           const struct lutra_layer_output* output,
                                           const struct lutra_layer_input* input,
                                           const struct lutra_weights_reader* reader, size_t first,
                                           void* memory) {
  const struct lutra_weights* weights = reader->weights;
  *columns = (struct lutra_layer_columns){.terms = output->terms};
  struct lutra_column_terms* terms = &columns->terms;
  terms->sums = weights->sums;
  terms->scales = (const float*)weights->terms.scales.floats;
  terms->center = weights->terms.center;
  if (is_by_channel(weights) && !reads_pairs(reader))
    terms->zero_points = weights->terms.zero_points;
  if (is_quantized(output->datatype))
    return init_codes(columns, output->how, input, reader, (const int32_t*)output->bias, first,
                      memory);
  if (output->bias != NULL) terms->bias = output->bias + first * sizeof(float);
  return lutra_status_success;
}

// ---- Setup ----

#define LAYER_ROLES(may_lack_residual)                                               \
  {                                                                                  \
    {.name = "input"}, {"residual", .is_optional = (may_lack_residual)},             \
        {"output", .is_output = true, .in_place = 1 << lutra_layer_residual_tensor}, \
        LUTRA_WORKSPACE_ROLE                                                         \
  }

const struct lutra_tensor_role lutra_layer_roles[] = LAYER_ROLES(true);

const struct lutra_tensor_list* lutra_layer_tensors(const struct lutra_layer_output* output) {
  static const struct lutra_tensor_role with_residual[] = LAYER_ROLES(false);
  static const struct lutra_tensor_list lists[] = {
      {lutra_layer_tensor_count, lutra_layer_roles, NULL},
      {lutra_layer_tensor_count, with_residual, NULL}};
  return &lists[is_quantized(output->datatype) && output->add.kernel != NULL];
}

enum lutra_status lutra_check_residual(const struct lutra_layer_output* output,
                                       const void* residual) {
  if (residual == NULL || output->add.kernel != NULL) return lutra_status_success;
  return LUTRA_FAIL(
      invalid_parameter,
      "residual is not NULL; for codes, the layer then needs a residual_quantization");
}

// ---- Run ----

struct lutra_column_terms lutra_terms_from_column(const struct lutra_layer_columns* columns,
                                                  size_t column) {
  struct lutra_column_terms terms = columns->terms;
  if (terms.bias != NULL) terms.bias += column * sizeof(int32_t);
  if (terms.sums != NULL) terms.sums += column * sizeof(int32_t);
  if (terms.sums != NULL) terms.scales += column;
  if (terms.zero_points != NULL) terms.zero_points += column;
  if (terms.multipliers == NULL) return terms;
  terms.multipliers += column;
  terms.exact_multipliers += column;
  terms.significands += column;
  terms.exponents += column;
  return terms;
}

// The kernel's sum may have wrapped in the columns with a large bias.
static void redo_large_biases(const struct lutra_layer_columns* columns,
                              const struct lutra_finish_block* block, const int32_t* biases) {
  const struct lutra_column_terms* terms = &block->column_terms;
  for (size_t i = 0; i < block->columns; i++) {
    if (!may_overflow(columns, biases[i])) continue;
    const int32_t shift = terms->zero_points == NULL ? 0 : terms->center - terms->zero_points[i];
    for (size_t row = 0; row < block->rows; row++) {
      const struct lutra_row_terms* own =
          (const void*)(block->row_terms + row * block->row_terms_stride);
      const uint32_t sum = ((const uint32_t*)(block->sums + row * block->sum_stride))[i] +
                           (uint32_t)shift * (uint32_t)own->sum -
                           (uint32_t)own->zero_point * ((const uint32_t*)terms->sums)[i];
      const int64_t biased = (int64_t)(int32_t)sum + biases[i];
      if (biased >= INT32_MIN && biased <= INT32_MAX) continue;
      const int32_t code =
          limit_code(terms->output.zero_point + steps_of_sum(biased, terms->exact_multipliers[i]),
                     &terms->output);
      block->output[row * block->output_stride + i] = (char)(code ^ terms->flip);
    }
  }
}

static struct lutra_block_rows at_columns(const struct lutra_layer_output* output,
                                          const struct lutra_gemm_block* block, const char* row,
                                          size_t stride) {
  return (struct lutra_block_rows){(char*)row + block->columns.begin * size_of(output->datatype),
                                   stride};
}

// What follows `finish`: the narrowing, the activation and the residual.
static void complete_layer(const struct lutra_layer_output* output,
                           const struct lutra_gemm_block* block, struct lutra_block_rows values,
                           struct lutra_layer_rows rows) {
  const struct lutra_block_rows last = at_columns(output, block, rows.output, rows.stride);
  const bool activates = output->activation.kernel != NULL, adds = rows.residual != NULL;
  if (output->narrow != NULL) {
    const struct lutra_block_rows narrowed = activates || adds ? scratch_of(block) : last;
    map_block(output->narrow, &lutra_no_params, block, values, values, narrowed);
    values = narrowed;
  }
  if (activates) {
    map_block(output->activation.kernel, &output->activation.params, block, values, values,
              adds ? values : last);
    values = adds ? values : last;
  }
  if (adds) {
    const struct lutra_block_rows other = at_columns(output, block, rows.residual, rows.stride);
    map_block(output->add.kernel, &output->add.params, block,
              output->adds_residual_first ? other : values,
              output->adds_residual_first ? values : other, last);
  } else if (values.data != last.data) {
    copy_sums(block, last.data, last.stride);
  }
}

void lutra_finish_layer(const struct lutra_layer_output* output,
                        const struct lutra_layer_columns* columns,
                        const struct lutra_gemm_block* block, struct lutra_layer_rows rows) {
  // Only the last stage writes the output, which may be the residual.
  const bool finishes = output->finish != NULL && !block->is_finished;
  const bool ends = finishes && ends_with_finish(output, rows.residual);
  const struct lutra_block_rows finished =
      ends ? at_columns(output, block, rows.output, rows.stride) : held_results(output, block);
  if (finishes) {
    const struct lutra_finish_block sums = {block->rows.end - block->rows.begin,
                                            block->columns.end - block->columns.begin,
                                            block->sums,
                                            block->sum_stride,
                                            block->row_terms.data,
                                            block->row_terms.stride,
                                            lutra_terms_from_column(columns, block->columns.begin),
                                            finished.data,
                                            finished.stride};
    output->finish(&sums);
    if (columns->has_large_bias)
      redo_large_biases(columns, &sums, columns->given_bias + block->columns.begin);
  }
  if (!ends) complete_layer(output, block, finished, rows);
}
