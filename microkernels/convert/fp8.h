// fp8 to the wider floats, for the block loop. An fp8 is nearly the upper byte of an fp16, so the
// CPU's own conversion does most of the work.
#pragma once

#include "microkernels/convert/small_floats.h"
#include "microkernels/loops/map_block.h"
#include "microkernels/simd/interleave.h"

#if SIMD_HAS_FLOAT && SIMD_LANES > 1
// The values as fp16. Those of e4m3 are 256 times too small, so that the subnormal ones line up.
SIMD_INLINE void fp8_as_halves(const char* bytes, enum lutra_datatype type, vu16 halves[2]) {
  vu8 first = u8(0), second = u8_load(bytes);
  u8_zip(&first, &second);
  halves[0] = (vu16)first;
  halves[1] = (vu16)second;
  SIMD_UNROLLED
  for (size_t i = 0; type == lutra_datatype_fp8_e4m3 && i < 2; i++) {
    const vu16 magnitude = (halves[i] & 0x7F00) >> 1;
    // Only a NaN carries into the top bit of the exponent.
    halves[i] = (halves[i] & 0x8000) | magnitude | ((magnitude + 0x80) & 0x4000);
  }
}
#endif

SIMD_INLINE void widen_fp8(const char* bytes, vu32 y[], enum lutra_datatype type,
                           enum lutra_datatype y_type) {
  vu32 wide[SIMD_BLOCK_VECTORS];
#if SIMD_HAS_FLOAT && SIMD_LANES > 1
  vu16 halves[2];
  fp8_as_halves(bytes, type, halves);
  if (type == lutra_datatype_fp8_e5m2 && y_type == lutra_datatype_fp16) {
    y[0] = (vu32)halves[0];
    y[1] = (vu32)halves[1];
    return;
  }
  block_load(lutra_datatype_fp16, halves, wide);
  SIMD_UNROLLED
  for (size_t i = 0; type == lutra_datatype_fp8_e4m3 && i < SIMD_BLOCK_VECTORS; i++)
    wide[i] = f32_bits(f32_from_bits(wide[i]) * 256);
#else
  block_load(type, bytes, wide);
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    wide[i] = f32_bits(decode_small_float(wide[i], type));
#endif
  // bf16 holds each value exactly, and so needs no rounding.
  if (y_type == lutra_datatype_bf16) block_store_upper16(y, wide);
  if (y_type != lutra_datatype_bf16) block_store(y_type, y, wide, NULL);
}
