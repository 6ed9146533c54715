// The kernels that move elements, for a target.
#pragma once

#include "microkernels/datatypes.h"
#include "microkernels/tile/registry.h"
#include "src/core/target.h"

// lutra_tile_copy or lutra_tile_fill, for elements of 1, 2, 4 or 8 bytes.
static inline const struct lutra_kernel* sized_tile_kernel(const struct lutra_target* target,
                                                           enum lutra_tile_operation operation,
                                                           size_t element_size) {
  const enum lutra_datatype type = bits_of_size(element_size);
  return find_tile_kernel(target->features,
                          (struct lutra_kernel_key){.operation = operation, .a = type, .y = type});
}

static inline const struct lutra_kernel* tile_kernel(const struct lutra_target* target,
                                                     enum lutra_tile_operation operation) {
  return find_tile_kernel(target->features, (struct lutra_kernel_key){.operation = operation});
}

static inline lutra_gather_fn* gather_of(const struct lutra_target* target) {
  return (lutra_gather_fn*)tile_kernel(target, lutra_tile_gather)->function;
}

static inline lutra_gather_listed_fn* gather_listed_of(const struct lutra_target* target) {
  return (lutra_gather_listed_fn*)tile_kernel(target, lutra_tile_gather_listed)->function;
}

static inline lutra_scatter_fn* scatter_of(const struct lutra_target* target) {
  return (lutra_scatter_fn*)tile_kernel(target, lutra_tile_scatter)->function;
}

static inline lutra_transpose_fn* transpose_of(const struct lutra_target* target) {
  return (lutra_transpose_fn*)tile_kernel(target, lutra_tile_transpose)->function;
}
