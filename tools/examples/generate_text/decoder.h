// Runs the model: a BLAS does the matmuls, and `operators` all the rest.
#pragma once

#include "tools/examples/generate_text/operators.h"

// A longer prompt takes several steps, which keeps the attention's scores small.
enum { max_step_tokens = 128 };

struct decoder {
  const struct model* model;
  const struct operators* operators;
  // How many tokens the caches hold.
  size_t length;
  // [layer_count, key_value_heads, context, head_width]
  float *key_cache, *value_cache;
  // What each layer adds its update to.
  float* stream;
  float *update, *normalized, *queries, *keys, *values, *scores, *shares, *attended, *gate, *up;
  // For the token that comes next.
  float* logits;
};

struct decoder create_decoder(const struct model* model, const struct operators* operators);
void destroy_decoder(const struct decoder* decoder);

// Adds the tokens to the text, and computes the logits. The text must fit the model's context.
void feed(struct decoder* decoder, const int32_t* tokens, size_t count);
