// The kernels that every operator of this family works with.
#pragma once

#include "microkernels/movement/kernels.h"
#include "microkernels/tile/kernels.h"
#include "src/core/operator.h"
#include "src/engine/parallel.h"
#include "src/platform/cpu.h"

struct lutra_mover {
  struct lutra_target target;
  lutra_move_fn *copy_rows, *fill_rows, *stream_transposed;
  lutra_shuffle_blocks_fn* shuffle_blocks;
  lutra_pad_rows_fn* pad_rows;
  lutra_join_rows_fn* join_rows;
  lutra_transpose_fn* transpose;
  // Of shuffle_blocks, in bytes. It is 0 without vectors.
  size_t segment_size;
};

// Checks the arguments that every create has, and names the operator after the kernel of
// `operation`.
enum lutra_status lutra_init_mover(struct lutra_operator* op, size_t element_size, uint32_t flags,
                                   enum lutra_movement_operation operation,
                                   struct lutra_mover* mover);

static inline enum lutra_distance distance_of(const struct lutra_mover* mover, size_t input_size,
                                              size_t output_size) {
  // About the size of L2. No core fetches well across the gaps between rows, AMD's included.
  enum { least_far_size = 512 << 10 };
  const size_t size = input_size + output_size;
  if (size >= mover->target.tuning.least_prefetched_size)
    return mover->target.tuning.streams ? lutra_distance_streamed : lutra_distance_far;
  return size >= least_far_size ? lutra_distance_far : lutra_distance_near;
}

// Every task ends with this.
static inline void finish_stores(enum lutra_distance distance) {
  if (distance == lutra_distance_streamed) finish_streaming_stores();
}
