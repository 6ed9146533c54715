#pragma once

#define SIMD_NATIVE_SEGMENT_MOVES
// A masked broadcast from memory leaves the shuffle port free.
SIMD_INLINE vu8 segments_load(const char* address, ptrdiff_t stride) {
  vint x = x86_broadcast16(address);
  SIMD_UNROLLED
  for (int i = 1; i < 4; i++) {
    x = _mm512_mask_broadcast_i32x4(x, (__mmask16)(15 << 4 * i),
                                    _mm_loadu_si128((const void*)(address + i * stride)));
  }
  return (vu8)x;
}

SIMD_INLINE void segment_store(char* address, vu8 x, size_t segment) {
  _mm_storeu_si128((void*)address, segment == 0   ? _mm512_castsi512_si128((vint)x)
                                   : segment == 1 ? _mm512_extracti32x4_epi32((vint)x, 1)
                                   : segment == 2 ? _mm512_extracti32x4_epi32((vint)x, 2)
                                                  : _mm512_extracti32x4_epi32((vint)x, 3));
}

#define SIMD_NATIVE_STORE_PIECE
SIMD_INLINE void u8_store_piece(char* address, vu8 x, size_t first, size_t size) {
  // The masked bytes before the address need not exist. NOLINTNEXTLINE(performance-no-int-to-ptr)
  _mm512_mask_storeu_epi8((void*)((uintptr_t)address - first),
                          _bzhi_u64(UINT64_MAX, (unsigned)size) << first, (vint)x);
}

#define SIMD_NATIVE_SEGMENTS_DEAL
SIMD_INLINE vu8 segments_deal(vu8 x, size_t size) {
  if (size == 4) return (vu8)x86_order_packed_bytes((vint)x);
  return (vu8)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7), (vint)x);
}

// Undoes segments_deal of 8 bytes.
SIMD_INLINE vu8 x86_undeal(vint x) {
  return (vu8)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), x);
}

#include "microkernels/simd/x86/interleave.h"
