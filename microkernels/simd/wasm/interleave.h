#pragma once

#define SIMD_NATIVE_SEGMENT_SHUFFLES
SIMD_INLINE void segments_zip(vu8* a, vu8* b, size_t size) {
  const vu8 x = *a, y = *b;
  if (size == 1) {
    *a = __builtin_shufflevector(x, y, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    *b =
        __builtin_shufflevector(x, y, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
  } else if (size == 2) {
    *a = (vu8)__builtin_shufflevector((vu16)x, (vu16)y, 0, 8, 1, 9, 2, 10, 3, 11);
    *b = (vu8)__builtin_shufflevector((vu16)x, (vu16)y, 4, 12, 5, 13, 6, 14, 7, 15);
  } else if (size == 4) {
    *a = (vu8)__builtin_shufflevector((vu32)x, (vu32)y, 0, 4, 1, 5);
    *b = (vu8)__builtin_shufflevector((vu32)x, (vu32)y, 2, 6, 3, 7);
  } else {
    *a = (vu8)__builtin_shufflevector((vu64)x, (vu64)y, 0, 2);
    *b = (vu8)__builtin_shufflevector((vu64)x, (vu64)y, 1, 3);
  }
}

SIMD_INLINE vu8 u16_low_bytes(vu16 first, vu16 second) {
  return __builtin_shufflevector((vu8)first, (vu8)second, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22,
                                 24, 26, 28, 30);
}

SIMD_INLINE vu8 segments_shuffle(vu8 x, vu8 index) {
  return (vu8)wasm_i8x16_swizzle((v128_t)x, (v128_t)index);
}
