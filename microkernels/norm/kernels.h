// The kernels of the norms. A key's first datatype is that of the rows.
#pragma once

#include "microkernels/float_rows/batch.h"

enum lutra_norm_operation {
  // lutra_norm_add_fn.
  lutra_norm_add,
  // lutra_norm_moments_fn, in each variant, and lutra_merge_chunks_fn.
  lutra_norm_moments,
  lutra_norm_merge,
  // lutra_norm_results_fn. The key's second datatype is that of the weight and the bias.
  lutra_norm_results,
};

// Which sums of a row a moments kernel computes.
enum lutra_norm_variant {
  // The sum of its squares.
  lutra_norm_squares,
  // Its sum, and then that of its squares.
  lutra_norm_both,
  // The same two, of x * prescale - shift.
  lutra_norm_shifted,
};

// Takes x to (x * prescale - shift) * factor + offset, with one rounding after each of the two
// sums.
struct lutra_norm_transform {
  float prescale, shift, factor, offset;
};

// y = a + b
typedef void lutra_norm_add_fn(const struct lutra_row_batch* rows);

// As sum_rows in float_rows/sums.h. Only the shifted variant reads the transform.
typedef void lutra_norm_moments_fn(const struct lutra_row_batch* rows,
                                   const struct lutra_norm_transform* transform, size_t chunk_pitch,
                                   float* moments);

// y = transform(a) * weight + bias, with a transform for each row. The weight and the bias may be
// NULL.
typedef void lutra_norm_results_fn(const struct lutra_row_batch* rows,
                                   const struct lutra_norm_transform* transforms,
                                   const void* weight, const void* bias);
