#pragma once

#define SIMD_NATIVE_SEGMENT_MOVES
SIMD_INLINE vu8 segments_load(const char* address, ptrdiff_t stride) {
  return (vu8)_mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128((const void*)address)),
                                      _mm_loadu_si128((const void*)(address + stride)), 1);
}

SIMD_INLINE void segment_store(char* address, vu8 x, size_t segment) {
  _mm_storeu_si128((void*)address, segment == 0 ? _mm256_castsi256_si128((vint)x)
                                                : _mm256_extracti128_si256((vint)x, 1));
}

#define SIMD_NATIVE_STORE_PIECE
SIMD_INLINE void u8_store_piece(char* address, vu8 x, size_t first, size_t size) {
  if (first == 16 && size < 16) {
    u8_store_partial(address, (vu8)_mm256_permute2x128_si256((vint)x, (vint)x, 1), size);
  } else {
    memcpy(address, (const char*)&x + first, size);
  }
}

// Undoes segments_deal of 8 bytes, which with two segments is its own inverse.
SIMD_INLINE vu8 x86_undeal(vint x) { return (vu8)_mm256_permute4x64_epi64(x, 0xD8); }

#define SIMD_NATIVE_SEGMENTS_DEAL
SIMD_INLINE vu8 segments_deal(vu8 x, size_t size) {
  if (size == 8) return x86_undeal((vint)x);
  return (vu8)_mm256_permutevar8x32_epi32((vint)x, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
}

#include "microkernels/simd/x86/interleave.h"
