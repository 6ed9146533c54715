// The flags of every kind of convert.
#pragma once

#include "src/core/checks.h"

static inline uint32_t arithmetic_flag(uint32_t flags) {
  return flags & ~(uint32_t)(LUTRA_FLAG_TRUNCATE | LUTRA_FLAG_NO_SATURATION);
}

// Checks that the flags suit a convert between these datatypes. The caller has checked that there
// is at most one LUTRA_FLAG_ARITHMETIC_* flag.
enum lutra_status lutra_check_convert_flags(enum lutra_datatype input, enum lutra_datatype output,
                                            uint32_t flags);

// Without saturation, an overflow to fp8 gives the next bit pattern after the largest number, which
// is infinity in e5m2 and NaN in e4m3.
static inline void apply_no_saturation(enum lutra_datatype output, uint32_t flags,
                                       struct lutra_quantization_params* checked) {
  if (is_small_float(output) && bits_of(output) == 8 && flags & LUTRA_FLAG_NO_SATURATION)
    checked->quant_max = highest_code(output) + 1;
}
