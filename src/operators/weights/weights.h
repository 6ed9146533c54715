// Packed weights. microkernels/matmul/kernels.h describes their panels.
//
// Panel i of each whole strip lies in plane i, so that a pass over the weights reads memory as four
// streams, which is faster than one. A last strip with fewer panels follows the planes.
#pragma once

#include <stdatomic.h>

#include "microkernels/datatypes.h"
#include "microkernels/matmul/kernels.h"
#include "src/core/operator.h"

struct lutra_weights {
  // The caller's, and one for each operator.
  atomic_size_t references;
  // Of the allocation, which starts with this struct.
  size_t size;
  // The output channels and the input channels.
  size_t columns, depth;
  // As they were given, or lutra_datatype_invalid for GGUF's blocks.
  enum lutra_datatype datatype;
  // How many values of k a panel has room for, and its bytes.
  size_t padded_depth, panel_size;
  size_t whole_strips;
  char* panels;
  // The rest is for codes. The terms are the first strip's, and each strip's follow.
  enum lutra_storage storage;
  struct lutra_code_terms terms;
  size_t blocks;
  // As in lutra_column_terms. GGUF's blocks have none.
  char* sums;
  // The most that any code can be from its zero point.
  int32_t most_steps;
};

static inline bool has_codes(const struct lutra_weights* weights) {
  return !is_float(weights->datatype);
}

// Whether the scales and the zero points are one for each column, in arrays that are padded to
// whole strips. The scales are then fp32.
static inline bool is_by_channel(const struct lutra_weights* weights) {
  return is_quantized(weights->datatype) && weights->blocks == 1;
}

// The bytes of a panel for this many values of k.
static inline size_t lines_size(const struct lutra_weights* weights, size_t depth) {
  const size_t bits =
      has_codes(weights) ? stored_bits(weights->storage) : bits_of(weights->datatype);
  return depth * (lutra_panel_columns / 8 * bits);
}

static inline struct lutra_block_terms terms_from(struct lutra_block_terms array,
                                                  size_t float_bytes, size_t multipliers) {
  return (struct lutra_block_terms){
      array.floats == NULL ? NULL : array.floats + float_bytes,
      array.multipliers == NULL ? NULL : array.multipliers + multipliers};
}

// Fills in all of the strip that starts at this column, given its panels, first_k and depth.
static inline void find_strip(const struct lutra_weights* weights, size_t column,
                              struct lutra_strip* strip) {
  const size_t index = column / lutra_strip_columns,
               plane = weights->whole_strips * weights->panel_size;
  const bool is_whole = index < weights->whole_strips;
  strip->lines = weights->panels +
                 (is_whole ? index * weights->panel_size : lutra_strip_panels * plane) +
                 lines_size(weights, strip->first_k);
  strip->panel_stride = (ptrdiff_t)(is_whole ? plane : weights->panel_size);
  strip->line_stride = (ptrdiff_t)lines_size(weights, 1);
  if (!has_codes(weights)) return;
  struct lutra_code_terms* terms = &strip->terms;
  *terms = weights->terms;
  const size_t of_blocks = column * weights->blocks;
  const size_t of_groups = column * (weights->padded_depth / 16 >> (terms->group == 16 ? 0 : 1));
  terms->scales = terms_from(terms->scales, of_blocks * size_of(terms->float_datatype), of_groups);
  terms->offsets = terms_from(terms->offsets, of_blocks * sizeof(uint16_t), of_groups);
  if (terms->zero_point_pitch == 0) return;
  terms->zero_points += of_blocks;
  terms->zero_point_pitch = strip->panels * lutra_panel_columns;
}

// For weights that have only their columns, depth and datatype so far.
enum lutra_status lutra_check_weights(struct lutra_weights* weights, const void* data, size_t size,
                                      const struct lutra_weight_scales* scales);

static inline void release_weights(void* weights) { lutra_delete_weights(weights); }

// Keeps them until the operator is deleted.
static inline void retain_weights(struct lutra_operator* op, struct lutra_weights* weights) {
  weights->references++;
  op->weights = weights;
  op->release = release_weights;
}
