// What the kernels of attention look like to their callers. Its two products take the tiles of
// microkernels/matmul, and these do what lies round them.
#pragma once

#include "microkernels/kernel.h"

// Each has the function type of its name.
enum lutra_attention_operation {
  lutra_attention_query,
  lutra_attention_weights,
  lutra_attention_totals,
  lutra_attention_result,
};

// Widens a query, and multiplies it by the scale. `scaled` is padded to whole vectors.
typedef void lutra_attention_query_fn(size_t channels, const void* query, float scale,
                                      float* scaled);

// One query's scores. It can see only the keys from `begin` up to `end`, which are at least one.
struct lutra_score_row {
  // They are followed by room for one more vector.
  size_t count;
  float* scores;
  size_t begin, end;
  // The element for key `begin`, and those after it.
  const char* mask;
};

// Replaces each score by exp(score + mask - the greatest of those), and that of a hidden key by 0.
// Its kernel's second datatype is the mask's, if there is one.
typedef void lutra_attention_weights_fn(const struct lutra_score_row* row);

// The sum of each row, in order. The rows start `pitch` elements apart.
typedef void lutra_attention_totals_fn(size_t rows, size_t count, const float* weights,
                                       size_t pitch, float* totals);

// output = sums * (1 / total), where `sums` is padded to whole vectors. Returns whether the sums
// are all finite.
typedef bool lutra_attention_result_fn(size_t channels, const float* sums, float total,
                                       void* output);
