// NaN in the stored bits of fp16 and bf16.
#pragma once

#include "microkernels/loops/cursor.h"

SIMD_INLINE int16_t half_infinity(enum lutra_datatype type) {
  return (int16_t)(infinity_in_top_bits(type) >> 16);
}

SIMD_INLINE vu16 half_keep_nan(vu16 x, vu16 otherwise, enum lutra_datatype type) {
  return u16_select_less(i16(half_infinity(type)), (vi16)(x & 0x7FFF), x, otherwise);
}
