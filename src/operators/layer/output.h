// Takes a layer's sums to its output: the scales, the bias, the rounding, the activation and the
// residual. It works on a block that is still in the cache.
#pragma once

#include "src/engine/gemm/floats.h"
#include "src/engine/gemm/gemm.h"
#include "src/engine/program.h"
#include "src/operators/layer/input.h"

struct lutra_layer_output {
  enum lutra_datatype datatype;
  enum lutra_finish how;
  // NULL if the sums are the results already.
  lutra_finish_fn* finish;
  // Whether the tiles can do its work.
  bool tiles_can_finish;
  // The fields that are the same for all columns.
  struct lutra_column_terms terms;
  // From fp32 to 16 bits, or NULL.
  const struct lutra_kernel* narrow;
  // A step's kernel is NULL if the layer cannot have it, or if `finish` does its work.
  struct lutra_step activation, add;
  bool adds_residual_first;
  // The bias as fp32 or int32, or NULL.
  const char* bias;
};

// What goes with one set of packed weights. A convolution has several.
struct lutra_layer_columns {
  struct lutra_column_terms terms;
  // For codes: the bias as it was given, and whether adding it might overflow in some column.
  const int32_t* given_bias;
  bool has_large_bias;
  int32_t most_sum;
};

// For sums from which both zero points have been subtracted, and whose row terms are then 0.
static inline struct lutra_layer_columns for_exact_sums(const struct lutra_layer_columns* columns) {
  struct lutra_layer_columns exact = *columns;
  if (exact.given_bias != NULL) exact.terms.bias = (const char*)exact.given_bias;
  return exact;
}

// Checks the rest of the layer. `tflite` is the rounding that LUTRA_FLAG_ARITHMETIC_TFLITE stands
// for.
enum lutra_status lutra_init_layer_output(struct lutra_layer_output* output,
                                          const struct lutra_layer_input* input,
                                          const struct lutra_weights_reader* reader,
                                          const struct lutra_target* target,
                                          const struct lutra_layer* layer, uint32_t flags,
                                          enum lutra_finish tflite);

// The bytes that lutra_keep_bias needs. It then makes the output's bias a copy, in fp32.
static inline size_t kept_bias_size(const struct lutra_layer* layer, size_t columns) {
  return layer->bias != NULL && is_float(layer->bias_datatype) ? columns * sizeof(float) : 0;
}

void lutra_keep_bias(struct lutra_layer_output* output, const struct lutra_target* target,
                     const struct lutra_layer* layer, size_t columns, void* memory);

// The bytes that lutra_init_layer_columns needs.
static inline size_t layer_columns_size(const struct lutra_layer_output* output, size_t columns) {
  const size_t column_size = sizeof(double) + 5 * sizeof(int32_t);
  return is_quantized(output->datatype) ? round_up(columns, lutra_strip_columns) * column_size : 0;
}

// For the reader's weights, whose first column is this one of the layer.
enum lutra_status lutra_init_layer_columns(struct lutra_layer_columns* columns,
                                           const struct lutra_layer_output* output,
                                           const struct lutra_layer_input* input,
                                           const struct lutra_weights_reader* reader, size_t first,
                                           void* memory);

// A layer's tensors, with or without a residual that is required.
enum {
  lutra_layer_input_tensor,
  lutra_layer_residual_tensor,
  lutra_layer_output_tensor,
  lutra_layer_workspace_tensor,
  lutra_layer_tensor_count
};

extern const struct lutra_tensor_role lutra_layer_roles[lutra_layer_tensor_count];
const struct lutra_tensor_list* lutra_layer_tensors(const struct lutra_layer_output* output);

enum lutra_status lutra_check_residual(const struct lutra_layer_output* output,
                                       const void* residual);

// Whether the results of `finish` are the layer's.
static inline bool ends_with_finish(const struct lutra_layer_output* output, const void* residual) {
  return output->narrow == NULL && output->activation.kernel == NULL && residual == NULL;
}

// Says in the matrices what the tiles may do with their sums, if the output's rows are evenly
// spaced.
static inline void let_tiles_finish(const struct lutra_layer_output* output,
                                    const struct lutra_layer_columns* columns, const void* residual,
                                    struct lutra_gemm_matrices* matrices) {
  const bool gives_codes = is_quantized(output->datatype);
  const bool finishes =
      output->tiles_can_finish &&
      !(gives_codes && (columns->has_large_bias || columns->terms.zero_points != NULL));
  matrices->finishing = finishes ? &columns->terms : NULL;
  matrices->takes_sums = (output->finish == NULL || finishes) &&
                         output->datatype == lutra_datatype_fp32 && residual == NULL;
  matrices->takes_codes = finishes && gives_codes && residual == NULL;
}

// One product with the reader's weights, whose rows lutra_load_layer_rows writes.
static inline struct lutra_gemm describe_layer_product(const struct lutra_gemm_client* client,
                                                       const struct lutra_layer_output* output,
                                                       const struct lutra_weights_reader* reader,
                                                       size_t rows) {
  const bool has_floats = reader->operation == lutra_matmul_float_tiles;
  return (struct lutra_gemm){
      .client = client,
      .batches = 1,
      .rows = rows,
      .columns = reader->weights->columns,
      .depth = reader->weights->depth,
      .chunk_depth = reader->chunk_depth,
      .chunk_size = activations_size(reader, reader->chunk_depth),
      .row_size = row_pitch(row_terms_offset(reader) + sizeof(struct lutra_row_terms)),
      .row_terms_offset = row_terms_offset(reader),
      .strip_scratch_size = reader->scratch_size,
      .needs_finish_scratch = output->datatype != lutra_datatype_fp32,
      .gives_codes = is_quantized(output->datatype),
      .cost_of_16 = has_floats ? lutra_float_cost_of_16 : lutra_float_cost_of_16 / 3,
      .weight_size = divide_up(lines_size(reader->weights, 1), lutra_panel_columns)};
}

struct lutra_column_terms lutra_terms_from_column(const struct lutra_layer_columns* columns,
                                                  size_t column);

// Where a block's first row starts, in the output and in the residual, which may be NULL.
struct lutra_layer_rows {
  char* output;
  const char* residual;
  size_t stride;
};

static inline struct lutra_layer_rows layer_rows_at(char* const addresses[], size_t offset,
                                                    size_t stride) {
  const char* residual = addresses[lutra_layer_residual_tensor];
  return (struct lutra_layer_rows){addresses[lutra_layer_output_tensor] + offset,
                                   residual == NULL ? NULL : residual + offset, stride};
}

// Where a block has its finished results, unless they go straight to the output.
static inline struct lutra_block_rows held_results(const struct lutra_layer_output* output,
                                                   const struct lutra_gemm_block* block) {
  return is_quantized(output->datatype) ? block->codes : sums_of(block);
}

// It skips `finish` if a kernel has done that work on the block.
void lutra_finish_layer(const struct lutra_layer_output* output,
                        const struct lutra_layer_columns* columns,
                        const struct lutra_gemm_block* block, struct lutra_layer_rows rows);
