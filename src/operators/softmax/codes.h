// The softmax of qint8 and quint8.
#pragma once

#include "microkernels/softmax/kernels.h"
#include "src/operators/softmax/tile.h"

struct lutra_code_softmax {
  // NULL if its integer weights would be too coarse for any row.
  lutra_softmax_codes_fn* kernel;
  const struct lutra_kernel* lookup;
  const char* kernel_name;
  // How far apart the logits of neighbouring codes are.
  double step;
  bool is_log;
  // The result for a column that is not kept, and in a row that keeps none.
  struct lutra_filler unused, masked;
  struct lutra_softmax_codes params;
};

// The quantizations are checked, and the flags are softmax's.
void lutra_prepare_code_softmax(struct lutra_code_softmax* softmax, lutra_features features,
                                enum lutra_datatype input, enum lutra_datatype output, float scale,
                                const struct lutra_quantization_params* input_quantization,
                                const struct lutra_quantization_params* output_quantization,
                                uint32_t flags);

// A multiple of 64, for a tile of any number of rows.
size_t lutra_code_softmax_scratch_size(const struct lutra_code_softmax* softmax, size_t width,
                                       size_t parts);

void lutra_run_code_softmax(const struct lutra_code_softmax* softmax,
                            const struct lutra_softmax_tile* tile);
