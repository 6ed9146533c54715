// Computes attention for one key head at a time.
//
// The query heads that share a key head make the rows of two matrix products, token by token. A
// block of those rows is multiplied by the keys, its scores become weights, and those are
// multiplied by the values. Only the keys that some row of the block sees take part.
#pragma once

#include "microkernels/attention/kernels.h"
#include "microkernels/matmul/kernels.h"
#include "src/core/target.h"
#include "src/core/workspace.h"

enum {
  lutra_query,
  lutra_key,
  lutra_value,
  lutra_mask,
  lutra_key_counts,
  lutra_result,
  lutra_attention_tensors
};

// The dimensions, as iterator.h numbers them. For the mask, the first two are keys and queries.
enum { lutra_along_channels, lutra_along_tokens, lutra_along_heads, lutra_along_batch };

// From create.
struct lutra_attention_method {
  struct lutra_attention given;
  bool is_causal;
  lutra_attention_query_fn* query;
  lutra_tiles_fn* tiles;
  lutra_attention_weights_fn* weights;
  lutra_attention_totals_fn* totals;
  lutra_attention_result_fn* result;
};

struct lutra_attention_plan {
  // From reshape. The strides count bytes, and are by tensor.
  size_t batch_size, key_heads, group, queries, keys, channels, value_channels;
  ptrdiff_t strides[lutra_attention_tensors][4];
  // From lutra_plan_attention. With several blocks, a worker packs a head's keys once for them all.
  size_t block_rows, blocks;
  bool packs_values;
  // In elements.
  size_t query_pitch, score_pitch, sum_pitch;
  struct lutra_workspace workspace;
  size_t scores_offset, sums_offset, keys_offset, values_offset, mask_offset;
};

// The output is not empty.
enum lutra_status lutra_plan_attention(struct lutra_attention_plan* plan,
                                       const struct lutra_attention_method* method,
                                       pthreadpool_t threadpool, size_t* workspace_size);

// `addresses` is by tensor, and then has the workspace. No sequence has more keys than most_keys.
void lutra_attend(const struct lutra_attention_plan* plan,
                  const struct lutra_attention_method* method, const struct lutra_target* target,
                  char* const addresses[], size_t most_keys, pthreadpool_t threadpool);
