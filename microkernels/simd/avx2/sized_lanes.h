#pragma once

SIMD_INLINE uint64_t x86_byte_signs(vint x) { return (uint32_t)_mm256_movemask_epi8(x); }

SIMD_INLINE void x86_widen_unpacked(vint low, vint high, vu32 words[]) {
  const __m128i parts[] = {_mm256_castsi256_si128(low), _mm256_castsi256_si128(high),
                           _mm256_extracti128_si256(low, 1), _mm256_extracti128_si256(high, 1)};
  SIMD_UNROLLED
  for (size_t i = 0; i < 4; i++) words[i] = (vu32)_mm256_cvtepu16_epi32(parts[i]);
}

#include "microkernels/simd/x86/sized_lanes.h"
