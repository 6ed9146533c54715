// Two vectors of neighbouring pairs, as a vector of their first members and one of their second.
// The pairs come in whichever order the ISA finds cheapest.
#pragma once

#include "microkernels/simd/simd.h"

#if SIMD_LANES == 1

SIMD_INLINE void f32_split_pairs(vf32* low, vf32* high) {}
// Undoes f32_split_pairs.
SIMD_INLINE void f32_join_pairs(vf32* firsts, vf32* seconds) {}
// Takes one number for each pair to the lane that f32_split_pairs gives that pair.
SIMD_INLINE vf32 f32_in_pair_order(vf32 x) { return x; }

#elif defined(__x86_64__)

// These shuffles stay within 16 bytes, so the two vectors take turns to give two pairs.
SIMD_INLINE void f32_split_pairs(vf32* low, vf32* high) {
  const vf32 a = *low, b = *high;
  *low = X86(shuffle_ps)(a, b, 0x88);
  *high = X86(shuffle_ps)(a, b, 0xDD);
}

SIMD_INLINE void f32_join_pairs(vf32* firsts, vf32* seconds) {
  const vf32 a = *firsts, b = *seconds;
  *firsts = X86(unpacklo_ps)(a, b);
  *seconds = X86(unpackhi_ps)(a, b);
}

SIMD_INLINE vf32 f32_in_pair_order(vf32 x) {
#if SIMD_LANES == 16
  return (vf32)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7), (vint)x);
#else
  return (vf32)_mm256_permute4x64_epi64((vint)x, 0xD8);
#endif
}

#elif defined(__ARM_NEON)

SIMD_INLINE void f32_split_pairs(vf32* low, vf32* high) {
  const vf32 a = *low, b = *high;
  *low = vuzp1q_f32(a, b);
  *high = vuzp2q_f32(a, b);
}

SIMD_INLINE void f32_join_pairs(vf32* firsts, vf32* seconds) {
  const vf32 a = *firsts, b = *seconds;
  *firsts = vzip1q_f32(a, b);
  *seconds = vzip2q_f32(a, b);
}

SIMD_INLINE vf32 f32_in_pair_order(vf32 x) { return x; }

#endif
