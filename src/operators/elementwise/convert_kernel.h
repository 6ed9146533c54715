#pragma once

#include "microkernels/convert/registry.h"
#include "src/core/target.h"

// The variant is 0 unless it rounds a float in some other way. NULL where there is no kernel.
static inline const struct lutra_kernel* convert_kernel(const struct lutra_target* target,
                                                        enum lutra_datatype input,
                                                        enum lutra_datatype output, int variant) {
  return find_convert_kernel(
      target->isa,
      (struct lutra_kernel_key){
          .operation = lutra_convert_per_tensor, .variant = variant, .a = input, .y = output});
}
