// The binary operators that need no arithmetic, on the stored bits of fp16 and bf16.
#pragma once

#include "microkernels/loops/halves.h"

// As signed integers the floats are in order, except that two negative ones are reversed.
SIMD_INLINE vu16 half_extreme(vu16 a, vu16 b, bool is_maximum, enum lutra_datatype type) {
  const vu16 larger = (vu16)i16_max((vi16)a, (vi16)b), smaller = (vu16)i16_min((vi16)a, (vi16)b);
  const vu16 extreme = is_maximum ? u16_select_less((vi16)larger, i16(0), smaller, larger)
                                  : u16_select_less((vi16)larger, i16(0), larger, smaller);
  return half_keep_nan(u16_max((vu16)(a & 0x7FFF), (vu16)(b & 0x7FFF)), extreme, type);
}

SIMD_INLINE vu16 half_maximum(vu16 a, vu16 b, enum lutra_datatype type) {
  return half_extreme(a, b, true, type);
}

SIMD_INLINE vu16 half_minimum(vu16 a, vu16 b, enum lutra_datatype type) {
  return half_extreme(a, b, false, type);
}

SIMD_INLINE vu16 half_copysign(vu16 a, vu16 b, enum lutra_datatype type) {
  return (a & 0x7FFF) | (b & 0x8000);
}
