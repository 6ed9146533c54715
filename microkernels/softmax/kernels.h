// The kernels of softmax. A logit is f(f(a * scale) + b), where b is the mask, and its weight is
// its exponential times a power of two. Logits and weights in memory are fp32.
#pragma once

#include "microkernels/float_rows/batch.h"

enum lutra_softmax_operation {
  // lutra_softmax_logits_fn, from any input and mask.
  lutra_softmax_logits,
  // lutra_softmax_weights_fn, from the commonest inputs and masks.
  lutra_softmax_weights,
  // lutra_softmax_sums_fn and lutra_merge_chunks_fn.
  lutra_softmax_sums,
  lutra_softmax_merge,
  // lutra_softmax_maxima_fn.
  lutra_softmax_maxima,
  // lutra_softmax_factors_fn and lutra_softmax_results_fn, each also in the log variant.
  lutra_softmax_factors,
  lutra_softmax_results,
  // lutra_softmax_code_weights_fn and lutra_softmax_codes_fn.
  lutra_softmax_code_weights,
  lutra_softmax_codes,
};

enum lutra_softmax_variant {
  lutra_softmax_usual,
  // Weights, where a is the logit itself.
  lutra_softmax_unscaled,
  lutra_softmax_log,
  // Weights from fp32 logits, where `window` is an array with one for each row.
  lutra_softmax_own_windows,
};

// The range of logits whose weight is neither 0 nor infinite.
struct lutra_softmax_window {
  // Without a mask, this is added to the product before it is rounded.
  float offset;
  // The exponent field of the weight of 0.
  float exponent;
  // The logits whose exponent fields would be 0 and 255. The second is positive.
  float lowest, highest;
};

// For these two, the batch's growth must be 0.
typedef void lutra_softmax_logits_fn(const struct lutra_row_batch* rows, float scale);
typedef void lutra_softmax_weights_fn(const struct lutra_row_batch* rows, float scale,
                                      const struct lutra_softmax_window* window);

// As sum_rows in float_rows/sums.h. If there are several rows of up to lutra_chunk_lanes weights,
// it may read lutra_short_row_slack bytes past the last.
enum { lutra_short_row_slack = 64 };
typedef void lutra_softmax_sums_fn(const struct lutra_row_batch* rows, size_t chunk_pitch,
                                   float* sums);

// A row with a NaN gives a NaN, or else the greatest of its other logits.
typedef void lutra_softmax_maxima_fn(const struct lutra_row_batch* rows, float* maxima);

// The reciprocal of each sum, or the logarithm of its ratio to the weight of the maximum. It writes
// whole vectors, so there must be room for a multiple of lutra_most_factor_lanes. Without a
// window, `maxima` has their weights already.
enum { lutra_most_factor_lanes = 16 };
typedef void lutra_softmax_factors_fn(size_t count, const float* sums, const float* maxima,
                                      const struct lutra_softmax_window* window, float* factors);

// weight * factor, or logit - maximum - factor. None of them is a NaN.
typedef void lutra_softmax_results_fn(const struct lutra_row_batch* rows, const float* factors,
                                      const float* maxima);

// ---- 8 bits ----

enum {
  // The weight of a row's most probable code is 2 to this power, so that four fit 32 bits.
  lutra_code_weight_bits = 29,
  // Rounding so many weights to integers moves a result of 255 steps by up to 0.008 of one.
  lutra_most_weighted_codes = 32768,
  // A row's weights take whole blocks of the widest ISA.
  lutra_code_weight_block = 128,
};

// A code's key is code ^ flip, as an unsigned byte, and the least key is the most probable. A
// key's distance is how far it is above the least in its row.
struct lutra_softmax_codes {
  uint8_t flip;
  // From this distance on the weight is 0, unless it is 255.
  uint8_t farthest;
  // The base 2 logarithm of the ratio of neighbouring weights, in [-31, 0].
  float slope;
  // Its scale is at least 2^-16.
  struct lutra_quantization_params output;
  // By distance.
  uint32_t weights[256];
};

// Fills in the weights.
typedef void lutra_softmax_code_weights_fn(struct lutra_softmax_codes* params);

// The scratch holds the weights of the longest row twice.
typedef void lutra_softmax_codes_fn(const struct lutra_row_batch* rows,
                                    const struct lutra_softmax_codes* params, uint32_t* scratch);
