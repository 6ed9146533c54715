// Runs a model on a batch of sequences of tokens. A sequence's logits have the same bits on every
// CPU, for any pool, whatever else is in the batch, and however its tokens are split between calls.
#pragma once

#include "tools/examples/generate_text/projection.h"

// A longer prompt takes several steps, which keeps the activations in the CPU's caches.
enum { max_step_tokens = 256 };

struct packed_layer {
  struct projection query_key_value, attention_output, gate_and_up, down;
};

struct decoder {
  const struct model* model;
  // The context is the most tokens in a sequence.
  size_t sequences, context;
  // How many tokens each sequence has. Lower one to take tokens back.
  int32_t* lengths;
  // [sequences, vocabulary], for the token that comes next.
  float* logits;

  struct runner runner;
  struct packed_layer* layers;
  struct projection output;
  lutra_operator_t norm, angles, rope, store, attention, swiglu;
  // [layer_count, sequences, key_value_heads, context, head_width]
  char *key_cache, *value_cache;
  float* frequencies;
  // A row for each token of a step. Each layer adds its results to the stream.
  float *positions, *cosines, *sines, *stream, *normalized, *projected, *attended, *hidden;
};

// The model must outlive the decoder. Destroy the decoder even if this fails.
enum lutra_status create_decoder(struct decoder* decoder, const struct model* model,
                                 size_t sequences, size_t context, pthreadpool_t pool);
void destroy_decoder(const struct decoder* decoder);

// Adds `count` tokens to each sequence, and computes the logits. `tokens` is [sequences, count].
// There must be at least one, and they must be in the vocabulary and fit the context.
enum lutra_status feed(struct decoder* decoder, const int32_t* tokens, size_t count);
