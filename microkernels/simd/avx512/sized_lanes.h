#pragma once

SIMD_INLINE uint64_t x86_byte_signs(vint x) { return _mm512_movepi8_mask(x); }

SIMD_INLINE void x86_widen_unpacked(vint low, vint high, vu32 words[]) {
  const vint first =
      _mm512_permutex2var_epi64(low, _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11), high);
  const vint second =
      _mm512_permutex2var_epi64(low, _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15), high);
  const __m256i parts[] = {_mm512_castsi512_si256(first), _mm512_extracti64x4_epi64(first, 1),
                           _mm512_castsi512_si256(second), _mm512_extracti64x4_epi64(second, 1)};
  SIMD_UNROLLED
  for (size_t i = 0; i < 4; i++) words[i] = (vu32)_mm512_cvtepu16_epi32(parts[i]);
}

// It is one instruction.
#define SIMD_NATIVE_LOAD_LAST_BYTES
#define load_last_bytes(address, size) ((vi32)u8_load_partial(address, size))

#include "microkernels/simd/x86/sized_lanes.h"
