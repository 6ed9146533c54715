// Conversions between datatypes, on the lanes that block.h loads and stores.
#pragma once

#include "microkernels/map_narrow.h"

SIMD_INLINE vu8 same_bytes(vu8 a, vu8 b, const void* context) { return a; }

SIMD_INLINE void copy(enum lutra_datatype type, struct map_operands operands,
                      const struct lutra_kernel_params* params) {
  const struct map_types types = {type, lutra_datatype_invalid, type};
  if (SIMD_LANES > 1)
    map_narrow_in_context(types, (struct narrow_lanes){.bytes = same_bytes}, operands, NULL);
  for (size_t row = 0; SIMD_LANES == 1 && row < operands.rows->count; row++) {
    const struct map_cursor at = map_row(operands, types, row, 1, NULL);
    memmove(at.y, at.a, operands.count * element_size(type));
  }
}

SIMD_INLINE vf32 dequantize(vu32 code, const struct lutra_quantization_params* quantization) {
  return f32_from_steps((vi32)code - quantization->zero_point, f32(quantization->scale));
}

// An fp32 value that rounds to bf16 as x does. Where fp32 would itself round, the lowest 8 bits
// collapse into one sticky bit instead.
SIMD_INLINE vf32 i32_to_f32_for_bf16(vu32 x) {
  const vu32 sticky = (x | ((x & 0xFFu) + 0xFFu)) & ~0xFFu;
  return f32_from_i32(
      (vi32)u32_select(i32_less((vi32)(i32_abs((vi32)x) >> 24), i32(1)), x, sticky));
}

// x / 2^shift, ties to even, for a shift in [0, 31]. Does not overflow.
SIMD_INLINE vu32 u32_shift_to_even(vu32 x, uint32_t shift) {
  const vu32 whole = x >> shift;
  const uint32_t fraction_mask = (1u << shift) - 1;
  const vu32 nudge = (whole & (fraction_mask & 1u)) + (fraction_mask >> 1);
  return whole + (((x & fraction_mask) + nudge) >> shift);
}

// rne((code - zero_point) * scale), saturated. The product of the code and the scale's significand
// is exact in 32 bits, so this rounds once.
SIMD_INLINE vu32 code_to_i32(vu32 code, const struct lutra_quantization_params* quantization) {
  const int32_t exponent = (int32_t)(float_bits(quantization->scale) >> 23) - 150;
  const uint32_t significand = (float_bits(quantization->scale) & 0x7FFFFF) | 0x800000;
  const vi32 steps = (vi32)code - quantization->zero_point;
  const vu32 is_negative = (vu32)(steps >> 31);
  vu32 magnitude = i32_abs(steps) * (exponent < -32 ? 0 : significand);
  if (exponent <= -32) {
    magnitude = u32_select(i32_less(i32(0), (vi32)(magnitude ^ F32_SIGN)), u32(1), u32(0));
  } else if (exponent < 0) {
    magnitude = u32_shift_to_even(magnitude, (uint32_t)-exponent);
  } else {
    const uint32_t shift = exponent < 30 ? (uint32_t)exponent : 30;
    magnitude = u32_min(magnitude, u32((0x80000000u >> shift) + 1)) << shift;
  }
  return (u32_min(magnitude, 0x7FFFFFFFu - is_negative) ^ is_negative) - is_negative;
}
