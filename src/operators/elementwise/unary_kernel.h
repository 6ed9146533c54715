#pragma once

#include "microkernels/unary/registry.h"
#include "src/core/target.h"

// The kernel of a unary operator whose output has the input's datatype, or NULL if there is none.
static inline const struct lutra_kernel* unary_kernel(const struct lutra_target* target,
                                                      enum lutra_unary_operator type,
                                                      enum lutra_datatype datatype) {
  const struct lutra_kernel_key key = {.operation = type, .a = datatype, .y = datatype};
  return find_unary_kernel(target->features, key);
}
