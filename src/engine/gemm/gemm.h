// The driver of matrix products: the loops round the tile kernels, and their sharing among threads.
//
// It takes a block of rows at a time, and multiplies it by each strip of columns, in chunks of k
// that fit the caches. No sum is split, so neither the blocks nor the threads change a result. A
// client says how its rows and strips reach the kernels, and what becomes of the sums.
#pragma once

#include "microkernels/loops/map_kernel.h"
#include "microkernels/matmul/kernels.h"
#include "src/core/workspace.h"
#include "src/engine/parallel.h"

// Where one product of a batch has its matrices. Strides count bytes.
struct lutra_gemm_matrices {
  size_t batch;
  const char *a, *b;
  ptrdiff_t a_stride;
  char* output;
  size_t output_stride;
  // Whether the tiles read `a` in place, so that a loaded row needs only its terms.
  bool is_a_plain;
  // Whether the tiles may leave their sums in the output, or the codes that they have finished.
  bool takes_sums, takes_codes;
  // As in lutra_tiles, or NULL. Floats are finished only in whole panels.
  const struct lutra_column_terms* finishing;
};

// Values for each of a block's rows and columns.
struct lutra_block_rows {
  char* data;
  size_t stride;
};

// Finished sums, with the rows that they came from.
struct lutra_gemm_block {
  struct lutra_range rows, columns;
  // How many of the rows after these to prefetch.
  size_t rows_ahead;
  const char* activations;
  size_t activation_stride;
  // Each row's lutra_row_terms. Rows of floats have none.
  struct lutra_block_rows row_terms;
  // In the output if that takes them, except for a last panel that lacks columns.
  char* sums;
  size_t sum_stride;
  // Whether the tiles have applied the matrices' `finishing`.
  bool is_finished;
  // Half as large as the sums, if the plan asks for it.
  char* scratch;
  // Where finished codes go: in the output if that takes them from the tiles, or else in the
  // scratch.
  struct lutra_block_rows codes;
};

static inline struct lutra_block_rows sums_of(const struct lutra_gemm_block* block) {
  return (struct lutra_block_rows){block->sums, block->sum_stride};
}

static inline struct lutra_block_rows scratch_of(const struct lutra_gemm_block* block) {
  return (struct lutra_block_rows){block->scratch, block->sum_stride / 2};
}

static inline void map_block(const struct lutra_kernel* kernel,
                             const struct lutra_kernel_params* params,
                             const struct lutra_gemm_block* block, struct lutra_block_rows a,
                             struct lutra_block_rows b, struct lutra_block_rows y) {
  const struct lutra_rows rows = {
      block->rows.end - block->rows.begin, a.stride, b.stride, 0, y.stride, 0};
  map_function(kernel)(block->columns.end - block->columns.begin, a.data, b.data, NULL, y.data,
                       params, &rows);
}

static inline void copy_sums(const struct lutra_gemm_block* block, char* output, size_t stride) {
  for (size_t row = 0; row < block->rows.end - block->rows.begin; row++) {
    memcpy(output + row * stride, block->sums + row * block->sum_stride,
           (block->columns.end - block->columns.begin) * sizeof(float));
  }
}

struct lutra_gemm_client {
  // The matrices have their batch, and are otherwise zeros.
  void (*locate)(const void* job, struct lutra_gemm_matrices* matrices);
  // Writes these rows as the kernels read them, row_size apart.
  void (*load_rows)(const void* job, const struct lutra_gemm_matrices* matrices,
                    struct lutra_range rows, char* buffer);
  // `tiles` has its rows, its first column, and its strip's panels, first_k and depth. This fills
  // in the rest of the strip and what to prefetch, and returns the kernel to use.
  lutra_tiles_fn* (*load_strip)(const void* job, const struct lutra_gemm_matrices* matrices,
                                struct lutra_tiles* tiles, char* scratch);
  void (*finish)(const void* job, const struct lutra_gemm_matrices* matrices,
                 const struct lutra_gemm_block* block);
};

struct lutra_gemm {
  // From the client. Only the depth may be 0.
  const struct lutra_gemm_client* client;
  size_t batches, rows, columns, depth;
  // The values of k in a chunk, and their bytes in a row.
  size_t chunk_depth, chunk_size;
  // 0 if the kernels read the rows of `a` in place.
  size_t row_size;
  // Where a loaded row of codes has its lutra_row_terms.
  size_t row_terms_offset;
  size_t strip_scratch_size;
  bool needs_finish_scratch, gives_codes;
  // Whether to take a chunk through all strips before the next, for a `b` whose rows are long.
  bool goes_across;
  // For one weight: the time of 16 multiplications by it, and its bytes.
  size_t cost_of_16, weight_size;
  // From lutra_plan_gemm.
  struct lutra_partition partition;
  struct lutra_workspace workspace;
  size_t block_rows, sums_size, sums_offset, strip_offset, finish_offset;
};

// For a cost.
static inline size_t saturating_product(size_t a, size_t b) {
  size_t product;
  return size_multiply_add(a, b, 0, &product) ? product : PTRDIFF_MAX;
}

// The depth of equal chunks of at most `most`, as a multiple of `granule`.
static inline size_t even_chunk_depth(size_t depth, size_t most, size_t granule) {
  return depth <= granule ? granule : round_up(divide_up(depth, divide_up(depth, most)), granule);
}

// A pitch for rows of this size that spreads them over the sets of the L1 cache.
static inline size_t row_pitch(size_t size) { return round_up(size, 64) | 64; }

enum lutra_status lutra_plan_gemm(struct lutra_gemm* gemm, pthreadpool_t threadpool,
                                  size_t* workspace_size);

// Makes a plan serve products that have no more rows, and no greater depth.
static inline void shrink_gemm(struct lutra_gemm* gemm, size_t rows, size_t depth) {
  gemm->rows = rows;
  gemm->depth = depth;
  gemm->partition.rows.items = gemm->batches * rows;
}

void lutra_run_gemm(const struct lutra_gemm* gemm, const void* job, void* workspace,
                    pthreadpool_t threadpool);
