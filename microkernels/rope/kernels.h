// The kernels of RoPE.
#pragma once

#include "microkernels/kernel.h"

enum lutra_rope_operation { lutra_rope_rotate };

// Where the two members of pair i are.
enum lutra_rope_variant {
  // At i and pairs + i.
  lutra_rope_halves,
  // At 2 i and 2 i + 1.
  lutra_rope_interleaved,
};

struct lutra_rope_shape {
  size_t tokens, heads, channels, pairs;
};

// Writes the first 2 * pairs channels of each head. The tables are [tokens, pairs], and y may be x.
typedef void lutra_rope_fn(const struct lutra_rope_shape* shape, const void* x,
                           const float* cosines, const float* sines, void* y);
