#include "src/operators/layer/input.h"

#include <math.h>
#include <stdalign.h>

#include "microkernels/blocks/registry.h"
#include "microkernels/range/registry.h"
#include "src/core/names.h"
#include "src/engine/convert_kernel.h"
#include "src/engine/program.h"
#include "src/operators/quantization/choice.h"

static const char* const names[] = {[lutra_quantize_input_none] = "none",
                                    [lutra_quantize_input_rows] = "rows",
                                    [lutra_quantize_input_blocks] = "blocks"};

const char* lutra_quantize_input_name(enum lutra_quantize_input how) {
  return name_among(LUTRA_NAMES(names), how);
}

static enum lutra_status check_weights_suit(const struct lutra_weights* weights,
                                            const struct lutra_layer* layer) {
  const char* how = names[layer->quantize_input];
  const bool has_float_input = is_float(layer->input_datatype);
  if (layer->quantize_input != lutra_quantize_input_none &&
      !(has_float_input && has_codes(weights))) {
    return LUTRA_FAIL(invalid_parameter,
                      "quantize_input is %s; that takes a float input and quantized weights", how);
  }
  if (layer->quantize_input == lutra_quantize_input_rows && weights->sums == NULL) {
    return LUTRA_FAIL(unsupported_parameter,
                      "quantize_input is rows; GGUF's weights take none or blocks");
  }
  if (!has_float_input && !is_by_channel(weights)) {
    return LUTRA_FAIL(unsupported_parameter,
                      "input_datatype is %s; that takes quantized weights with a scale for the "
                      "tensor or for each channel",
                      lutra_datatype_name(layer->input_datatype));
  }
  return lutra_status_success;
}

static enum lutra_matmul_operation choose_tiles(const struct lutra_weights* weights,
                                                const struct lutra_layer* layer) {
  if (layer->quantize_input == lutra_quantize_input_none && is_float(layer->input_datatype))
    return lutra_matmul_float_tiles;
  return layer->quantize_input != lutra_quantize_input_blocks && is_by_channel(weights)
             ? lutra_matmul_integer_tiles
             : lutra_matmul_scaled_tiles;
}

enum lutra_status lutra_init_layer_input(struct lutra_layer_input* input,
                                         struct lutra_weights_reader* reader,
                                         const struct lutra_target* target,
                                         const struct lutra_weights* weights,
                                         const struct lutra_layer* layer) {
  const enum lutra_datatype datatype = layer->input_datatype;
  LUTRA_RETURN_IF_ERROR(
      check_datatype("input_datatype", datatype, lutra_floats | lutra_byte_codes));
  LUTRA_RETURN_IF_ERROR(
      lutra_check_enumerator("quantize_input", layer->quantize_input, LUTRA_NAMES(names)));
  LUTRA_RETURN_IF_ERROR(check_weights_suit(weights, layer));
  lutra_choose_reader(reader, target, weights, choose_tiles(weights, layer));
  if (reader->operation == lutra_matmul_integer_tiles &&
      weights->depth > (size_t)(INT32_MAX / 255 / weights->most_steps)) {
    return LUTRA_FAIL(unsupported_parameter,
                      "the weights have %zu input channels; a sum of more than %" PRId32
                      " could overflow",
                      weights->depth, INT32_MAX / 255 / weights->most_steps);
  }
  *input = (struct lutra_layer_input){.datatype = datatype, .quantize = layer->quantize_input};
  if (is_quantized(datatype)) {
    struct lutra_quantization_params codes;
    LUTRA_RETURN_IF_ERROR(lutra_check_quantization("input_quantization", datatype,
                                                   layer->input_quantization, &codes));
    reader->grouping.flip = datatype == lutra_datatype_quint8 ? 0x80 : 0;
    input->terms =
        (struct lutra_row_terms){codes.zero_point - reader->grouping.flip, codes.scale, 0, 0};
  } else if (input->quantize == lutra_quantize_input_rows) {
    reader->has_unit_scales = true;
    input->convert =
        convert_kernel(target, datatype, lutra_datatype_qint8, lutra_rounding_reciprocal);
    input->range = (lutra_range_fn*)find_range_kernel(
                       target->features,
                       (struct lutra_kernel_key){.operation = lutra_range_any, .a = datatype})
                       ->function;
  } else {
    input->convert = convert_kernel(target, datatype, lutra_datatype_fp32, 0);
    input->quantize_blocks =
        (lutra_quantize_activations_fn*)find_blocks_kernel(
            target->features,
            (struct lutra_kernel_key){.operation = lutra_blocks_quantize_activations})
            ->function;
  }
  return lutra_status_success;
}

// Not inlined, so that its buffers and those of load_codes are never on the stack together.
__attribute__((noinline)) static void quantize_by_blocks(const struct lutra_layer_input* input,
                                                         const struct lutra_weights_reader* reader,
                                                         const char* source, char* row) {
  enum { piece = lutra_most_blocks * LUTRA_BLOCK_ELEMENTS };
  alignas(64) float wide[piece], scales[lutra_most_blocks];
  alignas(64) int8_t codes[piece];
  const size_t depth = reader->weights->depth;
  for (size_t first = 0; first < depth;
       first += piece, source += piece * size_of(input->datatype)) {
    const size_t count = size_min(depth - first, piece),
                 padded = round_up(count, LUTRA_BLOCK_ELEMENTS);
    const bool is_staged = input->convert != NULL || padded != count;
    if (input->convert != NULL) {
      map_dense(input->convert, count, source, wide, &lutra_no_params);
    } else if (is_staged) {
      memcpy(wide, source, count * sizeof *wide);
    }
    if (padded != count) memset(wide + count, 0, (padded - count) * sizeof *wide);
    input->quantize_blocks(padded / LUTRA_BLOCK_ELEMENTS, is_staged ? wide : (const float*)source,
                           codes, scales);
    char* groups = first == 0 ? row : row + activations_size(reader, first);
    group_codes(reader, &(struct lutra_code_rows){1, count, (const char*)codes, .scales = scales,
                                                  .groups = groups});
  }
}

struct lutra_quantization_params lutra_choose_for_rows(const struct lutra_layer_input* input,
                                                       size_t rows, size_t depth,
                                                       const char* source, size_t stride,
                                                       struct lutra_row_terms* terms) {
  static const struct lutra_choice choice = {lutra_scheme_asymmetric, INT8_MIN, INT8_MAX, 0};
  struct lutra_reach reach = {0, 0};
  for (size_t row = 0; row < rows; row++) input->range(depth, source + row * stride, &reach);
  const bool is_finite = reach.below < float_bits(INFINITY) && reach.above < float_bits(INFINITY);
  const struct lutra_quantization_params chosen =
      lutra_choose(&choice, is_finite ? reach : (struct lutra_reach){0, 0});
  *terms = (struct lutra_row_terms){chosen.zero_point, is_finite ? chosen.scale : NAN, 0, 0};
  return chosen;
}

static void next_input_row(struct lutra_input_rows* rows) {
  rows->count--;
  rows->source += rows->source_stride;
  rows->row += rows->row_size;
}

// For rows of codes, or for one row of floats that is quantized on the way.
static void load_codes(const struct lutra_layer_input* input,
                       const struct lutra_weights_reader* reader, struct lutra_input_rows rows) {
  const size_t depth = reader->weights->depth;
  const bool has_floats = is_float(input->datatype);
  struct lutra_row_terms terms = input->terms;
  struct lutra_kernel_params params;
  alignas(64) char codes[lutra_most_code_chunk];
  if (has_floats) params.y = lutra_choose_for_rows(input, 1, depth, rows.source, 0, &terms);
  char* row_terms = rows.row + row_terms_offset(reader);
  struct lutra_code_rows chunk = {.rows = rows.count,
                                  .code_stride = rows.source_stride,
                                  .zero_point = terms.zero_point,
                                  .scale = terms.scale,
                                  .groups = rows.is_source_plain ? NULL : rows.row,
                                  .terms = row_terms,
                                  .group_stride = rows.row_size};
  if (reader->grouping.is_plain) {
    if (has_floats) map_dense(input->convert, depth, rows.source, rows.row, &params);
    chunk.count = depth;
    chunk.codes = has_floats ? rows.row : rows.source;
    group_codes(reader, &chunk);
    return;
  }
  terms.zero_point = zero_point_after_tiles(reader, terms.zero_point);
  for (size_t row = 0; row < rows.count; row++)
    *(struct lutra_row_terms*)(row_terms + row * rows.row_size) = terms;
  for (size_t first = 0; first < depth; first += reader->chunk_depth) {
    const char* source = rows.source + first * size_of(input->datatype);
    chunk.resumes = first != 0;
    if (chunk.resumes) chunk.groups += activations_size(reader, reader->chunk_depth);
    chunk.count = size_min(depth - first, reader->chunk_depth);
    chunk.codes = has_floats ? codes : source;
    if (has_floats) map_dense(input->convert, chunk.count, source, codes, &params);
    group_codes(reader, &chunk);
  }
}

void lutra_load_layer_rows(const struct lutra_layer_input* input,
                           const struct lutra_weights_reader* reader,
                           struct lutra_input_rows rows) {
  const size_t depth = reader->weights->depth;
  if (is_quantized(input->datatype)) {
    load_codes(input, reader, rows);
    return;
  }
  for (; rows.count != 0; next_input_row(&rows)) {
    if (input->quantize == lutra_quantize_input_blocks) {
      quantize_by_blocks(input, reader, rows.source, rows.row);
    } else if (input->quantize == lutra_quantize_input_rows) {
      load_codes(input, reader, (struct lutra_input_rows){1, rows.source, 0, rows.row, 0, false});
    } else if (input->convert != NULL) {
      map_dense(input->convert, depth, rows.source, rows.row, &lutra_no_params);
    } else {
      memcpy(rows.row, rows.source, depth * sizeof(float));
    }
  }
}
