// Bytes into pairs and out of them, across whole vectors, on the vector ISAs.
#pragma once

#include "microkernels/simd/interleave.h"

// u16_low_bytes(first, second): the low byte of each lane, in order.
// u8_zip(&a, &b): takes bytes from a and b in turn. a gets the first half of the result.

#if SIMD_LANES > 1 && defined(__x86_64__)

// x86 packs and unpacks within segments, so these move pieces of 8 bytes between them.
#if SIMD_BYTES == 32
SIMD_INLINE vu8 x86_deal_pieces(vu8 x) { return (vu8)_mm256_permute4x64_epi64((vint)x, 0xD8); }
SIMD_INLINE vu8 x86_gather_pieces(vu8 x) { return x86_deal_pieces(x); }
#else
SIMD_INLINE vu8 x86_deal_pieces(vu8 x) {
  return (vu8)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7), (vint)x);
}

SIMD_INLINE vu8 x86_gather_pieces(vu8 x) {
  return (vu8)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), (vint)x);
}
#endif

SIMD_INLINE vu8 u16_low_bytes(vu16 first, vu16 second) {
  return x86_gather_pieces((vu8)X86(packus_epi16)((vint)(first & 0xFF), (vint)(second & 0xFF)));
}

SIMD_INLINE void u8_zip(vu8* a, vu8* b) {
  *a = x86_deal_pieces(*a);
  *b = x86_deal_pieces(*b);
  segments_zip(a, b, 1);
}

#elif SIMD_LANES > 1

SIMD_INLINE vu8 u16_low_bytes(vu16 first, vu16 second) {
#ifdef __hexagon__
  return (vu8)Q6_Vb_vpacke_VhVh((vint)second, (vint)first);
#else
  return vuzp1q_u8((vu8)first, (vu8)second);
#endif
}

SIMD_INLINE void u8_zip(vu8* a, vu8* b) { segments_zip(a, b, 1); }

#endif
