// Dot products on HVX.
#pragma once

#define SIMD_NATIVE_DOT
SIMD_INLINE vi32 dot_add(vi32 sums, vu32 weights, uint32_t codes) {
  return (vi32)Q6_Vw_vrmpyacc_VwVubRb((vint)sums, (vint)weights, (int32_t)codes);
}

SIMD_INLINE vi32 dot_add_lanes(vi32 sums, vu32 weights, vu32 codes) {
  return (vi32)Q6_Vw_vrmpyacc_VwVubVb((vint)sums, (vint)weights, (vint)codes);
}
