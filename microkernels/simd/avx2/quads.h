#pragma once

#include "microkernels/simd/x86/quads.h"

#define SIMD_NATIVE_QUADS
SIMD_INLINE vf32 f32_from_quads(const vquad quads[2]) {
  return _mm256_set_m128(quads[1], quads[0]);
}

SIMD_INLINE void f32_store_folded_quad(float* address, vf32 x) {
  _mm_storeu_ps(address, _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1));
}

SIMD_INLINE unsigned f32_equal_bits(vf32 a, vf32 b) { return x86_mask_bits(f32_equal(a, b)); }
SIMD_INLINE vmask f32_either_is_nan(vf32 a, vf32 b) {
  return (vmask)_mm256_cmp_ps(a, b, _CMP_UNORD_Q);
}
