#pragma once

#define SIMD_NATIVE_FIRST_TRUE
SIMD_INLINE size_t sized_first_true(size_t size, vi32 truths) {
  const uint64_t bytes = x86_byte_signs((vint)truths);
  return bytes == 0 ? SIMD_BYTES / size : (size_t)__builtin_ctzll(bytes) / size;
}

#define SIMD_NATIVE_BYTE_SUMS
SIMD_INLINE vi32 bytes_sum_to_words(vi32 x) { return (vi32)X86(sad_epu8)((vint)x, (vint)u8(0)); }

SIMD_INLINE vi32 bytes_square_to_words(vi32 x) {
  const vint even = (vint)((vu16)x & 0xFF), odd = (vint)((vu16)x >> 8);
  return (vi32)X86(madd_epi16)(even, even) + (vi32)X86(madd_epi16)(odd, odd);
}

SIMD_INLINE void u16_interleave_to_words(vu16 even, vu16 odd, vu32 words[]) {
  const vint low = X86(unpacklo_epi16)((vint)even, (vint)odd);
  x86_widen_unpacked(low, X86(unpackhi_epi16)((vint)even, (vint)odd), words);
}
