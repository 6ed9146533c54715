// Dot products of 16-bit pairs. Relaxed SIMD's dot product of bytes is no use: its result depends
// on the engine unless one side has only 7 bits.
#pragma once

#define SIMD_NATIVE_DOT
SIMD_INLINE vi32 dot_add_lanes(vi32 sums, vu32 weights, vu32 codes) {
  const vu16 weight_pairs = (vu16)weights, code_pairs = (vu16)codes;
  const vi16 even_codes = (vi16)(code_pairs << 8) >> 8, odd_codes = (vi16)code_pairs >> 8;
  const v128_t even = wasm_i32x4_dot_i16x8((v128_t)(weight_pairs & 0xFF), (v128_t)even_codes);
  const v128_t odd = wasm_i32x4_dot_i16x8((v128_t)(weight_pairs >> 8), (v128_t)odd_codes);
  return wasm_i32x4_add(sums, wasm_i32x4_add(even, odd));
}

SIMD_INLINE vi32 dot_add(vi32 sums, vu32 weights, uint32_t codes) {
  return dot_add_lanes(sums, weights, u32(codes));
}
