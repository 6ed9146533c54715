// The weights of a language model of the Llama kind, such as SmolLM2, in fp32.
#pragma once

#include "tools/cli/tensor.h"

// A matrix is [outputs, inputs].
struct layer {
  const float *attention_norm, *query, *key, *value, *attention_output;
  const float *feed_forward_norm, *gate, *up, *down;
};

struct model {
  // The most tokens in a text.
  size_t context;
  size_t vocabulary, width, hidden_width, head_width, heads, layer_count;
  // Each of these serves a group of the query's heads.
  size_t key_value_heads;
  float epsilon;
  // [vocabulary, width]. It also turns the last layer's result into logits.
  const float* embedding;
  // RoPE's tables, [context, head_width / 2].
  const float *cosines, *sines;
  const float* final_norm;
  struct layer* layers;
};

// From the .npy files that generate_text.py has put in the folder. It lasts as long as the process.
struct model load_model(const char* folder);

// The model's tokens, as an int32 .npy array on standard input. The caller frees its data.
struct tensor read_prompt(const struct model* model);
