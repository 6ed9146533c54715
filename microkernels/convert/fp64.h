// fp64 to the narrower floats, rounded once. It uses integer instructions, so every ISA has it.
#pragma once

#include "microkernels/loops/map_block.h"
#include "microkernels/simd/lanes64.h"

// The bits of x as fp32. Ties go to even; or with `rounds_to_odd`, an inexact result is truncated
// and has its lowest bit set, so that it rounds to fp16 or bf16 as x itself would.
SIMD_INLINE vu32 f64_to_f32(v64 x, bool rounds_to_odd) {
  const vu32 high = u64_high_words(x), low = u64_low_words(x), magnitude = high & ~F32_SIGN;
  // The leading 31 bits. The lowest is sticky: it is set if any bit after it is.
  const vu32 significand =
      0x40000000u | (magnitude & 0xFFFFFu) << 10 | low >> 22 | u32_min(low << 10, u32(1));
  // How far the exponent is above that of the least normal fp32.
  const vi32 binade = (vi32)(magnitude >> 20) - (1023 - 126);
  const vu32 shift = (vu32)i32_clamp(7 - binade, i32(7), i32(31));
  const vu32 truncated = significand >> shift;
  const vu32 rounded =
      rounds_to_odd
          ? truncated | u32_min(significand << (32u - shift), u32(1))
          : (significand + (u32(0x3FFFFFFF) >> (31u - shift)) + (truncated & 1u)) >> shift;
  const vu32 exponent = (vu32)i32_clamp(binade, i32(0), i32(254)) << 23;
  const vmask underflows = i32_less(binade, i32(7 - 31));
  const vmask is_nan = i32_less(i32(0x7FF00000), (vi32)(magnitude | u32_min(low, u32(1))));
  const vu32 number =
      u32_select(underflows, u32(0), u32_min(exponent + rounded, u32(F32_INFINITY)));
  return u32_select(is_nan, u32(0x7FC00000), number) | (high & F32_SIGN);
}

SIMD_INLINE void fp64_to_float(const char* a, vu32 y[], enum lutra_datatype type) {
  vu32 x[SIMD_BLOCK_VECTORS];
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    x[i] = f64_to_f32(u64_load_at(a, i), type != lutra_datatype_fp32);
  block_store(type, y, x, NULL);
}
