// The check of the arguments that every norm has.
#pragma once

#include "src/core/checks.h"

static inline enum lutra_status check_norm_arguments(enum lutra_datatype datatype, float epsilon,
                                                     uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", datatype, lutra_floats));
  // This looks at the bits, since a comparison could raise a flag or flush a subnormal.
  if (float_bits(epsilon) >= infinity_in_top_bits(lutra_datatype_fp32) &&
      float_bits(epsilon) != float_bits(-0.0f))
    return LUTRA_FAIL(invalid_parameter, "epsilon is %g; it must be finite and not negative",
                      epsilon);
  return check_known_flags(flags, LUTRA_FLAG_FP32_WEIGHTS,
                           "a norm takes only LUTRA_FLAG_FP32_WEIGHTS");
}
