// Plans and runs a batch of products of float matrices that have any strides.
#pragma once

#include "src/core/iterator.h"
#include "src/engine/gemm/floats.h"
#include "src/engine/gemm/gemm.h"

struct lutra_products {
  // From the caller. None of the extents is 0, but for the depth.
  enum lutra_datatype a_datatype, b_datatype, output_datatype;
  struct lutra_matrix a, b;
  struct lutra_loops batch;
  ptrdiff_t batch_strides[2][LUTRA_MAX_DIMS];
  // From the plan. If it swaps a and b, it has swapped them above too.
  bool swaps, packs_b;
  // For small matrices. Otherwise NULL.
  lutra_small_fn* small;
  lutra_tiles_fn *tiles, *transposed_tiles;
  const struct lutra_kernel *widen, *narrow;
  struct lutra_gemm gemm;
};

enum lutra_status lutra_plan_products(struct lutra_products* products,
                                      const struct lutra_target* target, pthreadpool_t threadpool,
                                      size_t* workspace_size);

// The output is dense.
void lutra_run_products(const struct lutra_products* products, const struct lutra_target* target,
                        const char* a, const char* b, char* output, void* workspace,
                        pthreadpool_t threadpool);
