// A language model of the Llama architecture, as a GGUF file holds it.
#pragma once

#include "lutra.h"

// It is [outputs, inputs].
struct matrix {
  // fp32, fp16 or bf16, or lutra_datatype_invalid if the rows are blocks of `format`.
  enum lutra_datatype datatype;
  enum lutra_block_format format;
  size_t outputs, inputs;
  const void* data;
};

struct layer {
  const float *attention_norm, *feed_forward_norm;
  struct matrix query_key_value[3], attention_output, gate_and_up[2], down;
};

struct model {
  size_t vocabulary, width, hidden_width, layer_count, head_width, heads;
  // Each of these serves a group of the query's heads.
  size_t key_value_heads;
  // RoPE turns this many of a head's channels, in pairs of neighbours. From one token to the next,
  // pair i turns by rope_base ^ (-2i / rotary_width) / rope_divisors[i]. The divisors may be NULL.
  size_t rotary_width;
  float rope_base;
  const float* rope_divisors;
  float epsilon;
  // Of the keys and values that are kept for later tokens.
  enum lutra_datatype cache_datatype;
  // The embedding has a row for each token. The output may be the same matrix.
  struct matrix embedding, output;
  const float* final_norm;
  const struct layer* layers;
};

static inline size_t row_size(const struct matrix* matrix) {
  if (matrix->datatype != lutra_datatype_invalid)
    return matrix->inputs * lutra_datatype_size(matrix->datatype);
  return matrix->inputs / lutra_block_format_elements(matrix->format) *
         lutra_block_format_size(matrix->format);
}
