// Primitives for reducing short rows. A quad is four neighbouring lanes of 32 bits. Shuffles are
// cheap within a quad, and loads can do what would be shuffles between quads.
#pragma once

#include "microkernels/simd/simd.h"

#if SIMD_LANES > 1 && defined(__x86_64__)
#define SIMD_HAS_HASTY_EXTREMES 1
#else
#define SIMD_HAS_HASTY_EXTREMES 0
#endif

// Gives x. gcc on x86 would load a value again for each use, rather than keep it in a register.
#if SIMD_HAS_HASTY_EXTREMES && !defined(__clang__)
#define KEPT_IN_REGISTER(x)          \
  __extension__({                    \
    __auto_type in_register = (x);   \
    __asm__("" : "+v"(in_register)); \
    in_register;                     \
  })
#else
#define KEPT_IN_REGISTER(x) (x)
#endif

// Gives the address. gcc would keep a register for each address that it can derive from this one,
// and run out of them.
SIMD_INLINE const char* opaque_address(const char* address) {
  __asm__("" : "+r"(address));
  return address;
}

#if SIMD_LANES > 1

// In each quad, *a becomes a0 b0 a1 b1, and *b becomes a2 b2 a3 b3. Without SIMD_HAS_FLOAT, where
// no order matters, a1 b1 and a2 b2 change places.
SIMD_INLINE void i32_zip_quads(vi32* a, vi32* b) {
#if defined(__x86_64__)
  const vint x = (vint)*a, y = (vint)*b;
  *a = (vi32)X86(unpacklo_epi32)(x, y);
  *b = (vi32)X86(unpackhi_epi32)(x, y);
#elif defined(__aarch64__)
  const vi32 x = *a, y = *b;
  *a = vzip1q_s32(x, y);
  *b = vzip2q_s32(x, y);
#else
  i32_trade(a, b, 0);
#endif
}

#endif

#if SIMD_LANES > 1 && SIMD_HAS_FLOAT
#define SIMD_HAS_QUADS

// C's operators work on it.
typedef float vquad __attribute__((vector_size(16)));
typedef int32_t vquad_bits __attribute__((vector_size(16)));

SIMD_INLINE vquad quad_load(const void* address) {
  vquad x;
  memcpy(&x, address, sizeof x);
  return x;
}

SIMD_INLINE vf32 f32_from_quads(const vquad quads[SIMD_LANES / 4]) {
#if SIMD_LANES == 16
  const __m256 low = _mm256_set_m128(quads[1], quads[0]),
               high = _mm256_set_m128(quads[3], quads[2]);
  return _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
#elif SIMD_LANES == 8
  return _mm256_set_m128(quads[1], quads[0]);
#else
  return quads[0];
#endif
}

// Adds the upper half of the lanes to the lower until one quad is left, and stores that.
SIMD_INLINE void f32_store_folded_quad(float* address, vf32 x) {
#if SIMD_LANES == 4
  u32_store(address, f32_bits(x));
#else
#if SIMD_LANES == 16
  const __m256 eight = _mm512_castps512_ps256(x) + _mm512_extractf32x8_ps(x, 1);
#else
  const __m256 eight = x;
#endif
  _mm_storeu_ps(address, _mm256_castps256_ps128(eight) + _mm256_extractf128_ps(eight, 1));
#endif
}

// The greater or the lesser in one instruction. With SIMD_HAS_HASTY_EXTREMES it gives `kept` if
// either is NaN or both are zeros. Otherwise it is f32_maximum or f32_minimum.
#if SIMD_HAS_HASTY_EXTREMES
SIMD_INLINE vf32 f32_hasty_extreme(bool is_min, vf32 kept, vf32 x) {
  return is_min ? X86(min_ps)(x, kept) : X86(max_ps)(x, kept);
}

SIMD_INLINE vquad quad_hasty_extreme(bool is_min, vquad kept, vquad x) {
  return is_min ? _mm_min_ps(x, kept) : _mm_max_ps(x, kept);
}

// Bit i says whether the two are equal in lane i.
SIMD_INLINE unsigned f32_equal_bits(vf32 a, vf32 b) {
#if SIMD_LANES == 16
  return f32_equal(a, b);
#else
  return x86_mask_bits(f32_equal(a, b));
#endif
}

// All ones, which is itself a NaN, or zeros.
SIMD_INLINE vquad quad_either_is_nan(vquad a, vquad b) { return _mm_cmpunord_ps(a, b); }

SIMD_INLINE vmask f32_either_is_nan(vf32 a, vf32 b) {
#if SIMD_LANES == 16
  return _mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q);
#else
  return (vmask)_mm256_cmp_ps(a, b, _CMP_UNORD_Q);
#endif
}
#else
SIMD_INLINE vf32 f32_hasty_extreme(bool is_min, vf32 kept, vf32 x) {
  return is_min ? f32_minimum(kept, x) : f32_maximum(kept, x);
}

SIMD_INLINE vquad quad_hasty_extreme(bool is_min, vquad kept, vquad x) {
  return f32_hasty_extreme(is_min, kept, x);
}
#endif

#endif
