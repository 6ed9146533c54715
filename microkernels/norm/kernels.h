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
  // For group norm. Each has the function type of its name.
  lutra_norm_sum_columns,
  lutra_norm_transform_columns,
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

// The arrays below have an element for each column, and are padded to a multiple of this many.
enum { lutra_column_multiple = 32 };

// These are aligned to 64 bytes.
struct lutra_column_sums {
  const double* origins;
  double *sums, *squares;
};

// Adds x - origin and its square to each column's sums, in the order of the rows, which are dense.
// The sums in the padding become anything.
typedef void lutra_norm_sum_columns_fn(size_t rows, size_t columns, const char* x,
                                       const struct lutra_column_sums* sums);

// y = fma(fma(x, prescale, shift), gain, offset). A NaN among them has no payload.
struct lutra_column_transforms {
  const float *prescales, *shifts, *gains, *offsets;
};

// The rows are dense, and y may be x.
typedef void lutra_norm_transform_columns_fn(size_t rows, size_t columns, const char* x,
                                             const struct lutra_column_transforms* transforms,
                                             char* y);
