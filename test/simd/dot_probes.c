#include "microkernels/simd/dot.h"
#include "test/simd/probe.h"

// Twice the products of unsigned weights and the codes n[0], times n[1], whichever form the ISA
// has.
static vi32 two_steps(vu32 weights, const int32_t n[]) {
  const uint32_t codes = (uint32_t)n[0];
  int32_t sum = 0;
  for (int shift = 0; shift < 32; shift += 8) sum += (int8_t)(codes >> shift);
  weights ^= 0x01010101u * SIMD_DOT_SIGN_BIT;
  const vi32 start = i32(2 * SIMD_DOT_SIGN_BIT * sum);
  return dot_total(dot_add(dot_add(start, weights, codes), weights, codes), (int16_t)n[1]);
}

LANEWISE(dot_add, 32, two_steps(A(vu32), n))
LANEWISE(dot_add_lanes, 32, dot_total(dot_add_lanes(i32(0), A(vu32) & 0x3F3F3F3Fu, B(vu32)), 1))
LANEWISE(dot_total, 32, two_steps(A(vu32) & 0x3F3F3F3Fu, n))
LANEWISE(u32_accumulate_short, 32, u32_accumulate_short(A(vu32), B(vi32) >> 16, C(vi32) >> 16))
LANEWISE(u32_shuffle16, 32, u32_shuffle16((const uint8_t*)n, A(vu32) & 0x0F0F0F0Fu))

#ifdef SIMD_HAS_PAIRS
LANEWISE(dot_pairs, 32, dot_pairs(A(vu32), B(vu32)))
LANEWISE(dot_add_pair_sums, 32,
         dot_add_pair_sums(A(vi32), B(vu32), u32((uint32_t)n[0]), C(vu32), u32((uint32_t)n[1])))
LANEWISE(u32_load_byte_pairs, 32, u32_load_byte_pairs((const char*)x[0] + i * sizeof(vu32) / 2))
#endif

#ifdef SIMD_HAS_PAIR_ACCUMULATE
LANEWISE(dot_add_pairs, 32, dot_add_pairs(A(vi32), B(vu32), C(vu32)))
#endif

#if SIMD_HAS_FLOAT
LANEWISE(f32_accumulate, 32, f32_accumulate(A(vf32), B(vf32), C(vf32)))
#endif
