#pragma once

#define SIMD_NATIVE_SEGMENT_SHUFFLES
SIMD_INLINE void segments_zip(vu8* a, vu8* b, size_t size) {
  const vu8 x = *a, y = *b;
  const uint64x2_t x64 = (uint64x2_t)x, y64 = (uint64x2_t)y;
  if (size == 1) *a = vzip1q_u8(x, y), *b = vzip2q_u8(x, y);
  if (size == 2) *a = (vu8)vzip1q_u16((vu16)x, (vu16)y), *b = (vu8)vzip2q_u16((vu16)x, (vu16)y);
  if (size == 4) *a = (vu8)vzip1q_u32((vu32)x, (vu32)y), *b = (vu8)vzip2q_u32((vu32)x, (vu32)y);
  if (size == 8) *a = (vu8)vzip1q_u64(x64, y64), *b = (vu8)vzip2q_u64(x64, y64);
}

SIMD_INLINE vu8 segments_shuffle(vu8 x, vu8 index) { return vqtbl1q_u8(x, index); }
SIMD_INLINE vu8 u16_low_bytes(vu16 first, vu16 second) {
  return vuzp1q_u8((vu8)first, (vu8)second);
}
