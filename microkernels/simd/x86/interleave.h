#pragma once

#define SIMD_NATIVE_SEGMENT_SHUFFLES
SIMD_INLINE void segments_zip(vu8* a, vu8* b, size_t size) {
  const vint x = (vint)*a, y = (vint)*b;
  if (size == 1) *a = (vu8)X86(unpacklo_epi8)(x, y), *b = (vu8)X86(unpackhi_epi8)(x, y);
  if (size == 2) *a = (vu8)X86(unpacklo_epi16)(x, y), *b = (vu8)X86(unpackhi_epi16)(x, y);
  if (size == 4) *a = (vu8)X86(unpacklo_epi32)(x, y), *b = (vu8)X86(unpackhi_epi32)(x, y);
  if (size == 8) *a = (vu8)X86(unpacklo_epi64)(x, y), *b = (vu8)X86(unpackhi_epi64)(x, y);
}

SIMD_INLINE vu8 segments_shuffle(vu8 x, vu8 index) {
  return (vu8)X86(shuffle_epi8)((vint)x, (vint)index);
}

SIMD_INLINE vu8 u16_low_bytes(vu16 first, vu16 second) {
  return x86_undeal(X86(packus_epi16)((vint)(first & 0xFF), (vint)(second & 0xFF)));
}

#define SIMD_NATIVE_PAIRS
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
