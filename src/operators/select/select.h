// Select's kernel, for the fused operator too.
#pragma once

#include "microkernels/datatypes.h"
#include "microkernels/select/registry.h"
#include "src/core/target.h"

// Its inputs are the condition, a and b.
static inline const struct lutra_kernel* select_kernel(const struct lutra_target* target,
                                                       enum lutra_datatype datatype) {
  const enum lutra_datatype bits = bits_of_size(size_of(datatype));
  return find_select_kernel(target->features,
                            (struct lutra_kernel_key){.operation = lutra_select_elements,
                                                      .a = lutra_datatype_bool,
                                                      .b = bits,
                                                      .c = bits,
                                                      .y = bits});
}
