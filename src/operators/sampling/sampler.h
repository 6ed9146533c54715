// Draws one token from each row of logits. It orders only as many of the tokens as it has to.
#pragma once

#include <stdatomic.h>

#include "src/operators/ordering/ordering.h"
#include "src/operators/softmax/floats.h"

enum { lutra_sample_logits, lutra_sample_draws, lutra_sample_tokens };

enum { lutra_most_attempts = 3 };

struct lutra_sampler {
  enum lutra_datatype datatype;
  struct lutra_sampling sampling;
  struct lutra_float_softmax softmax;
  // A descending topk that is yet to be planned.
  struct lutra_ordering topk;
};

// The sampling parameters are checked. This needs the default floating-point environment.
void lutra_prepare_sampler(struct lutra_sampler* sampler, const struct lutra_target* target,
                           enum lutra_datatype datatype, const struct lutra_sampling* sampling);

struct lutra_sampler_plan {
  struct lutra_axis axis;
  // How many tokens the softmax is over.
  size_t candidates;
  // Each attempt orders more tokens than the one before, and the last orders all the candidates.
  size_t attempts;
  struct lutra_ordering orderings[lutra_most_attempts];
  // In a worker's scratch. Its first bytes serve the topk and the softmax in turn.
  size_t values_offset, indices_offset, probabilities_offset;
};

// Neither extent is 0.
enum lutra_status lutra_plan_sampler(const struct lutra_sampler* sampler, size_t batch_size,
                                     size_t channels, size_t stride,
                                     struct lutra_sampler_plan* plan, size_t* workspace_size,
                                     pthreadpool_t threadpool);

struct lutra_sampler_job {
  const struct lutra_sampler* sampler;
  const struct lutra_sampler_plan* plan;
  // The first row that has a NaN, +inf or no finite logit. It starts at SIZE_MAX.
  atomic_size_t* first_invalid_row;
};

// A lutra_axis_fn for that job. Without tokens, it only looks for invalid rows.
void lutra_sample_rows(const void* job, const struct lutra_axis_rows* rows);
