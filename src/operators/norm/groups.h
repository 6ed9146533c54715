// Normalizes groups of channels. An image is a matrix whose rows are one pixel, or several if the
// channels are few. Its rows are summed in chunks, whose size depends on the shape alone.
#pragma once

#include "microkernels/norm/kernels.h"
#include "src/core/target.h"
#include "src/core/workspace.h"

struct lutra_group_normalizer {
  // From create.
  size_t groups, element_size;
  float epsilon;
  lutra_norm_sum_columns_fn* sum;
  lutra_norm_transform_columns_fn* transform;
  // To fp32, or NULL for what is that already.
  const struct lutra_kernel *widen_input, *widen_weight;
  // From reshape.
  size_t batch_size, pixels, channels;
  // From planning. The workers take whole images, or else share the chunks of each in turn.
  size_t row_pixels, chunk_pixels, chunks;
  bool shares_chunks;
  // The shared part has this many bytes for each image in progress. A worker's has column sums.
  size_t image_memory_size;
  struct lutra_workspace workspace;
};

// Returns the name of a kernel.
const char* lutra_prepare_group_normalizer(struct lutra_group_normalizer* normalizer,
                                           const struct lutra_target* target,
                                           enum lutra_datatype datatype,
                                           enum lutra_datatype weight_datatype, size_t groups,
                                           float epsilon);

// The tensors are not empty, and their sizes do not overflow.
enum lutra_status lutra_plan_groups(struct lutra_group_normalizer* normalizer,
                                    size_t* workspace_size, pthreadpool_t threadpool);

struct lutra_group_tensors {
  const char *input, *weight, *bias;
  char *output, *workspace;
};

void lutra_normalize_groups(const struct lutra_group_normalizer* normalizer,
                            const struct lutra_group_tensors* tensors, pthreadpool_t threadpool);
