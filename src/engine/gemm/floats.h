// Brings float matrices of any layout to the form that the float tiles read.
#pragma once

#include "microkernels/matmul/registry.h"
#include "src/engine/stage.h"

enum {
  // The time for 16 multiply-adds in fp32, where copying a byte takes 1.
  lutra_float_cost_of_16 = 10,
  // A chunk of a strip then stays in L2, beside the rows and the next chunk.
  lutra_most_float_chunk = 768,
};

static inline const struct lutra_kernel* float_tiles_kernel(const struct lutra_target* target,
                                                            enum lutra_datatype weights) {
  return find_matmul_kernel(
      target->features,
      (struct lutra_kernel_key){
          .operation = lutra_matmul_float_tiles, .a = lutra_datatype_fp32, .b = weights});
}

// The kernel that reads this matrix of weights in place although it is transposed, if that suits so
// many rows. Otherwise NULL. It takes only whole panels.
static inline lutra_tiles_fn* transposed_tiles(const struct lutra_target* target,
                                               struct lutra_matrix weights, size_t rows) {
  if (weights.element_size != sizeof(float) || weights.row_stride != sizeof(float) ||
      weights.rows == 0)
    return NULL;
  const struct lutra_kernel* kernel = find_matmul_kernel(
      target->features, (struct lutra_kernel_key){.operation = lutra_matmul_transposed_tiles});
  return rows <= kernel->tile.rows && weights.rows % kernel->tile.depth == 0
             ? (lutra_tiles_fn*)kernel->function
             : NULL;
}

static inline void point_at_transposed(struct lutra_strip* strip, struct lutra_matrix weights,
                                       const char* first) {
  strip->lines = first;
  strip->panel_stride = lutra_panel_columns * weights.column_stride;
}

static inline lutra_finish_fn* finish_kernel(const struct lutra_target* target,
                                             enum lutra_finish how) {
  const struct lutra_kernel_key key = {.operation = lutra_matmul_finish, .variant = how};
  return (lutra_finish_fn*)find_matmul_kernel(target->features, key)->function;
}

// The matrix has a row for each k, and up to a strip of columns. Those that its last panel lacks
// become zeros. The elements keep their size, and the lines have no gaps.
void lutra_pack_float_strip(const struct lutra_target* target, struct lutra_matrix matrix,
                            const char* source, char* panels, size_t panel_stride);
