// Normalizes rows in two passes. The first finds each row's moments (its sum and its sum of
// squares), which give an affine transform, and the second applies that.
#pragma once

#include "microkernels/norm/kernels.h"
#include "src/engine/axis.h"

enum { lutra_norm_input, lutra_norm_residual, lutra_norm_sum, lutra_norm_output };

struct lutra_normalizer {
  enum lutra_norm type;
  size_t element_size, weight_size;
  float epsilon;
  lutra_norm_add_fn* add;
  lutra_norm_moments_fn *moments, *shifted_moments;
  lutra_merge_chunks_fn* merge;
  lutra_norm_results_fn* results;
  const char* kernel_name;
};

void lutra_prepare_normalizer(struct lutra_normalizer* normalizer, lutra_features features,
                              enum lutra_norm type, enum lutra_datatype datatype,
                              enum lutra_datatype weight_datatype, float epsilon);

struct lutra_norm_job {
  const struct lutra_normalizer* normalizer;
  size_t channels, parts;
  // Either may be NULL.
  const char *weight, *bias;
};

// A lutra_axis_fn for that job, with the four tensors above. For a row of several chunks, the
// scratch has room for two sums of lutra_chunk_lanes floats for each chunk.
void lutra_normalize_rows(const void* job, const struct lutra_axis_rows* rows);
