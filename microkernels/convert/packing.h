// Elements of 4 bits to and from a byte each, for the block loop. The first of two is the low half.
#pragma once

#include "microkernels/loops/map_block.h"
#include "microkernels/simd/interleave.h"

SIMD_INLINE void pack_nibbles(const char* bytes, vu32 y[]) {
#if SIMD_LANES == 1
  u8_store(y, (vu8)((u8_load(bytes) & 15) | u8_load(bytes + 1) << 4));
#else
  vu16 pairs[2];
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    const vu16 both = u16_load(bytes + i * SIMD_BYTES) & 0x0F0F;
    pairs[i] = both | both >> 4;
  }
  y[0] = (vu32)u16_low_bytes(pairs[0], pairs[1]);
#endif
}

SIMD_INLINE void unpack_nibbles(const char* packed, vu32 y[], enum lutra_datatype type) {
  const uint8_t sign = type == lutra_datatype_qint8 ? 8 : 0;
  const vu8 both = u8_load(packed);
  vu8 nibbles[] = {(vu8)(((both & 15) ^ sign) - sign), (vu8)((both >> 4 ^ sign) - sign)};
  u8_zip(&nibbles[0], &nibbles[1]);
  u8_store(y, nibbles[0]);
  u8_store((char*)y + sizeof(vu8), nibbles[1]);
}
