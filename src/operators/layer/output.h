// Takes a layer's sums to its output: the scales, the bias, the rounding, the activation and the
// residual. It works on a block that is still in the cache.
#pragma once

#include "src/engine/gemm/gemm.h"
#include "src/engine/program.h"
#include "src/operators/layer/input.h"

struct lutra_layer_output {
  enum lutra_datatype datatype;
  // NULL if the sums are the results already.
  lutra_finish_fn* finish;
  struct lutra_column_terms terms;
  // For codes: the bias as it was given, if adding it might overflow in some column, or else NULL.
  const int32_t* large_bias;
  int32_t most_sum;
  // From fp32 to 16 bits, or NULL.
  const struct lutra_kernel* narrow;
  // A step's kernel is NULL if the layer cannot have it.
  struct lutra_step activation, add;
  bool adds_residual_first;
};

// Checks the rest of the layer. *owned gets any memory that it allocates, even if it then fails.
// Unless the layer outlives this call, an fp32 bias is not copied.
enum lutra_status lutra_init_layer_output(struct lutra_layer_output* output,
                                          const struct lutra_layer_input* input,
                                          const struct lutra_weights_reader* reader,
                                          const struct lutra_target* target,
                                          const struct lutra_layer* layer, uint32_t flags,
                                          bool outlives_call, void** owned);

// Whether the tiles may leave their sums in the output.
static inline bool takes_sums(const struct lutra_layer_output* output, const void* residual) {
  return output->finish == NULL && output->narrow == NULL && residual == NULL;
}

// `y` and `residual` are the matrices' first elements, and both have that stride. The residual may
// be NULL.
void lutra_finish_layer(const struct lutra_layer_output* output,
                        const struct lutra_weights_reader* reader,
                        const struct lutra_gemm_block* block, const char* residual, char* y,
                        size_t stride);
