#pragma once

#define SIMD_NATIVE_FIRST_TRUE
SIMD_INLINE size_t sized_first_true(size_t size, vi32 truths) {
  return (size_t)__builtin_ctz(wasm_i8x16_bitmask(truths) | 1u << SIMD_BYTES) / size;
}
