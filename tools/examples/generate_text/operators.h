// All that the model does between its matmuls.
//
// A step is one pass through the model, for `tokens` new tokens. With those before them, the text
// then has `length`. Unless a shape is given, a tensor has one dense row for each new token.
#pragma once

#include <lutra.h>

#include "tools/examples/generate_text/model.h"

struct operators {
  // Once, before all else. The model must outlive the calls.
  void (*create)(const struct model* model, const struct lutra_sampling* sampling);
  // Once a step.
  void (*reshape)(size_t tokens, size_t length);
  void (*embed)(const int32_t* tokens, float* rows);
  // Adds the update, unless it is NULL, to the stream, and gives the stream's RMS norm.
  void (*add_and_normalize)(float* stream, const float* update, const float* weight, float* output);
  // RoPE, in place. The tables start at the first new token's row.
  void (*rotate)(float* queries, float* keys, const float* cosines, const float* sines);
  // A cache is [key_value_heads, context, head_width], and `end` its first new token's place.
  void (*append)(const float* rows, float* end);
  // Scaled and causal, on [heads, tokens, length].
  void (*softmax)(const float* scores, float* shares);
  // gate = silu(gate) * up
  void (*swiglu)(float* gate, const float* up);
  // From one row of logits, and a draw in [0, 1).
  int32_t (*sample)(const float* logits, float draw);
  void (*destroy)(void);
};

extern const struct operators with_lutra;
