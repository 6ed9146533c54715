// Dot products on x86. Left to itself, gcc regroups the additions and copies the sums between
// registers, and then runs out of them. X86_REGISTER is the constraint for the ISA's registers, and
// X86_VNNI what its form of vpdpbusd starts with.
#pragma once

#define SIMD_NATIVE_ACCUMULATE
SIMD_INLINE vf32 f32_accumulate(vf32 sums, vf32 a, vf32 b) {
  __asm__ volatile("vfmadd231ps %2, %1, %0"
                   : "+" X86_REGISTER(sums)
                   : X86_REGISTER(a), X86_REGISTER(b));
  return sums;
}

#define SIMD_NATIVE_DOT
#ifdef SIMD_FEATURE_VNNI

SIMD_INLINE vi32 dot_add_lanes(vi32 sums, vu32 weights, vu32 codes) {
  __asm__ volatile(X86_VNNI "vpdpbusd %2, %1, %0"
                   : "+" X86_REGISTER(sums)
                   : X86_REGISTER(weights), X86_REGISTER(codes));
  return sums;
}

#define SIMD_HAS_PAIR_ACCUMULATE
SIMD_INLINE vi32 dot_add_pairs(vi32 sums, vu32 a, vu32 b) {
  __asm__ volatile(X86_VNNI "vpdpwssd %2, %1, %0"
                   : "+" X86_REGISTER(sums)
                   : X86_REGISTER(a), X86_REGISTER(b));
  return sums;
}

#else

#define SIMD_DOT_IN_HALVES 1
SIMD_INLINE vi32 dot_add_lanes(vi32 sums, vu32 weights, vu32 codes) {
  vi32 products;
  __asm__ volatile("vpmaddubsw %3, %2, %1\n\tvpaddw %1, %0, %0"
                   : "+" X86_REGISTER(sums), "=&" X86_REGISTER(products)
                   : X86_REGISTER(weights), X86_REGISTER(codes));
  return sums;
}

SIMD_INLINE vi32 dot_total(vi32 sums, int16_t factor) {
  return (vi32)X86(madd_epi16)((vint)sums, (vint)i16(factor));
}

#endif

SIMD_INLINE vi32 dot_add(vi32 sums, vu32 weights, uint32_t codes) {
  return dot_add_lanes(sums, weights, u32(codes));
}

#define SIMD_HAS_PAIRS
SIMD_INLINE vi32 dot_add_pair_sums(vi32 sums, vu32 a, vu32 b, vu32 c, vu32 d) {
  vi32 first, second;
  __asm__ volatile(
      "vpaddw %4, %3, %1\n\tvpaddw %6, %5, %2\n\tvpmaddwd %2, %1, %1\n\tvpaddd %1, %0, %0"
      : "+" X86_REGISTER(sums), "=&" X86_REGISTER(first), "=&" X86_REGISTER(second)
      : X86_REGISTER(a), X86_REGISTER(b), X86_REGISTER(c), X86_REGISTER(d));
  return sums;
}

SIMD_INLINE vu32 dot_pairs(vu32 a, vu32 b) { return (vu32)X86(madd_epi16)((vint)a, (vint)b); }

SIMD_INLINE vu32 u32_load_byte_pairs(const void* address) {
  return (vu32)X86(cvtepu8_epi16)(x86_load_half(address));
}
