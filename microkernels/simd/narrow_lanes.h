// One vector of 32-bit lanes to and from as many narrower elements, where a block would be too
// many.
#pragma once

#include "microkernels/simd/simd.h"

#if SIMD_LANES == 1

SIMD_INLINE vu32 u32_load_u8(const void* address) { return u8_load(address); }

// The 16-bit elements are the lanes' upper halves; loading clears the lower ones.
SIMD_INLINE vu32 u32_load_upper16(const void* address) { return (vu32)u16_load(address) << 16; }
SIMD_INLINE void u32_store_upper16(void* address, vu32 x) { block_store_upper16(address, &x); }

// The lanes are the bits of fp32 values.
SIMD_INLINE vu32 u32_load_f16(const void* address) { return soft_widen_half(u16_load(address)); }
SIMD_INLINE void u32_store_f16(void* address, vu32 x) { block_store_f16(address, &x); }

#elif SIMD_LANES == 16

SIMD_INLINE vu32 u32_load_u8(const void* address) {
  return (vu32)_mm512_cvtepu8_epi32(_mm_loadu_si128(address));
}

SIMD_INLINE vu32 u32_load_upper16(const void* address) {
  return (vu32)_mm512_cvtepu16_epi32(_mm256_loadu_si256(address)) << 16;
}

SIMD_INLINE void u32_store_upper16(void* address, vu32 x) {
  _mm256_storeu_si256(address, _mm512_cvtepi32_epi16((vint)(x >> 16)));
}

SIMD_INLINE vu32 u32_load_f16(const void* address) {
  return x86_from_f16(_mm512_cvtph_ps(_mm256_loadu_si256(address)));
}

SIMD_INLINE void u32_store_f16(void* address, vu32 x) {
  _mm256_storeu_si256(address, _mm512_cvtps_ph((vf32)x, _MM_FROUND_NINT));
}

#elif SIMD_LANES == 8

SIMD_INLINE vu32 u32_load_u8(const void* address) {
  return (vu32)_mm256_cvtepu8_epi32(_mm_loadl_epi64(address));
}

SIMD_INLINE vu32 u32_load_upper16(const void* address) {
  const vu32 spread = 0x01008080u + (vu32)i32_lane_index() * 0x02020000u;
  return (vu32)_mm256_shuffle_epi8(x86_broadcast16(address), (vint)spread);
}

SIMD_INLINE void u32_store_upper16(void* address, vu32 x) {
  const vint halves = (vint)(x >> 16);
  _mm_storeu_si128(address, _mm_packus_epi32(_mm256_castsi256_si128(halves),
                                             _mm256_extracti128_si256(halves, 1)));
}

SIMD_INLINE vu32 u32_load_f16(const void* address) {
  __m128i halves = _mm_loadu_si128(address);
  // Zen 1 takes 3 cycles to convert from memory, and 2 from a register.
  __asm__("" : "+x"(halves));
  return x86_from_f16(_mm256_cvtph_ps(halves));
}

SIMD_INLINE void u32_store_f16(void* address, vu32 x) {
  _mm_storeu_si128(address, _mm256_cvtps_ph((vf32)x, _MM_FROUND_NINT));
}

#elif defined(__ARM_NEON)

SIMD_INLINE vu32 u32_load_u8(const void* address) {
  uint32_t bytes;
  memcpy(&bytes, address, sizeof bytes);
  return vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(bytes))));
}

SIMD_INLINE uint16x4_t neon_load_four16(const void* address) {
  uint16x4_t halves;
  memcpy(&halves, address, sizeof halves);
  return halves;
}

SIMD_INLINE void neon_store_four16(void* address, uint16x4_t halves) {
  memcpy(address, &halves, sizeof halves);
}

SIMD_INLINE vu32 u32_load_upper16(const void* address) {
  return vshll_n_u16(neon_load_four16(address), 16);
}

SIMD_INLINE void u32_store_upper16(void* address, vu32 x) {
  neon_store_four16(address, vshrn_n_u32(x, 16));
}

SIMD_INLINE vu32 u32_load_f16(const void* address) {
  return (vu32)vcvt_f32_f16((float16x4_t)neon_load_four16(address));
}

SIMD_INLINE void u32_store_f16(void* address, vu32 x) {
  neon_store_four16(address, (uint16x4_t)vcvt_f16_f32((vf32)x));
}

#endif
