#pragma once

typedef uint8_t rvv_segment __attribute__((vector_size(SIMD_SEGMENT), aligned(1), may_alias));

#define SIMD_NATIVE_SEGMENT_MOVES
SIMD_INLINE vu8 segments_load(const char* address, ptrdiff_t stride) {
  return RVV_JOIN_16(*(const rvv_segment*)address, *(const rvv_segment*)(address + stride));
}

SIMD_INLINE void segment_store(char* address, vu8 x, size_t segment) {
  const vu64 words = (vu64)x;
  *(rvv_segment*)address =
      (rvv_segment)(segment == 0 ? __builtin_shufflevector(words, words, 0, 1)
                                 : __builtin_shufflevector(words, words, 2, 3));
}

#define SIMD_NATIVE_SEGMENTS_DEAL
SIMD_INLINE vu8 segments_deal(vu8 x, size_t size) {
  if (size == 8) return (vu8)__builtin_shufflevector((vu64)x, (vu64)x, 0, 2, 1, 3);
  return (vu8)__builtin_shufflevector((vu32)x, (vu32)x, 0, 2, 4, 6, 1, 3, 5, 7);
}

// The indices that take so many lanes from each of two vectors in turn, from lanes i and j on.
#define RVV_ZIP_1(i, j) (i), (j)
#define RVV_ZIP_2(i, j) RVV_ZIP_1(i, j), RVV_ZIP_1((i) + 1, (j) + 1)
#define RVV_ZIP_4(i, j) RVV_ZIP_2(i, j), RVV_ZIP_2((i) + 2, (j) + 2)
#define RVV_ZIP_8(i, j) RVV_ZIP_4(i, j), RVV_ZIP_4((i) + 4, (j) + 4)

// Zips the first or the second half of each segment. n is the number of lanes in such a half.
#define RVV_ZIP(type, n, x, y, half)                                                               \
  (vu8)                                                                                            \
      __builtin_shufflevector((type)(x), (type)(y), RVV_ZIP_##n((half) * (n), ((half) + 4) * (n)), \
                              RVV_ZIP_##n(((half) + 2) * (n), ((half) + 6) * (n)))

#define SIMD_NATIVE_SEGMENT_SHUFFLES
SIMD_INLINE void segments_zip(vu8* a, vu8* b, size_t size) {
  const vu8 x = *a, y = *b;
  if (size == 1) *a = RVV_ZIP(vu8, 8, x, y, 0), *b = RVV_ZIP(vu8, 8, x, y, 1);
  if (size == 2) *a = RVV_ZIP(vu16, 4, x, y, 0), *b = RVV_ZIP(vu16, 4, x, y, 1);
  if (size == 4) *a = RVV_ZIP(vu32, 2, x, y, 0), *b = RVV_ZIP(vu32, 2, x, y, 1);
  if (size == 8) *a = RVV_ZIP(vu64, 1, x, y, 0), *b = RVV_ZIP(vu64, 1, x, y, 1);
}

// A gather gives 0 only beyond the whole register, which may be longer than any index.
SIMD_INLINE vu8 segments_shuffle(vu8 x, vu8 index) {
  const vu8 in_vector = index + RVV_JOIN_16((rvv_segment){0}, (rvv_segment){0} + SIMD_SEGMENT);
  const vu8 picked =
      rvv_bytes(__riscv_vrgather_vv_u8m2(rvv_register(x), rvv_register(in_vector), SIMD_BYTES));
  return picked & (vu8)(index < SIMD_SEGMENT);
}

SIMD_INLINE vu8 u16_low_bytes(vu16 first, vu16 second) {
  return SIMD_CONVERT(RVV_JOIN_16(first, second), vu8);
}
