#pragma once

#include "microkernels/simd/x86/quads.h"

#define SIMD_NATIVE_QUADS
SIMD_INLINE vf32 f32_from_quads(const vquad quads[4]) {
  const __m256 low = _mm256_set_m128(quads[1], quads[0]);
  const __m256 high = _mm256_set_m128(quads[3], quads[2]);
  return _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
}

SIMD_INLINE void f32_store_folded_quad(float* address, vf32 x) {
  const __m256 eight = _mm512_castps512_ps256(x) + _mm512_extractf32x8_ps(x, 1);
  _mm_storeu_ps(address, _mm256_castps256_ps128(eight) + _mm256_extractf128_ps(eight, 1));
}

SIMD_INLINE unsigned f32_equal_bits(vf32 a, vf32 b) { return f32_equal(a, b); }
SIMD_INLINE vmask f32_either_is_nan(vf32 a, vf32 b) {
  return _mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q);
}
