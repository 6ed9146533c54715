// The binary operators on int32, which wrap.
#pragma once

#include "microkernels/loops/block.h"

SIMD_INLINE vmask is_negative(vu32 x) { return i32_less((vi32)x, i32(0)); }

SIMD_INLINE vu32 int32_add(vu32 a, vu32 b) { return a + b; }
SIMD_INLINE vu32 int32_subtract(vu32 a, vu32 b) { return a - b; }
SIMD_INLINE vu32 int32_multiply(vu32 a, vu32 b) { return a * b; }
SIMD_INLINE vu32 int32_squared_difference(vu32 a, vu32 b) { return (a - b) * (a - b); }
SIMD_INLINE vu32 int32_prelu(vu32 a, vu32 b) { return u32_select(is_negative(a), a * b, a); }
SIMD_INLINE vi32 int32_maximum(vu32 a, vu32 b) { return i32_max((vi32)a, (vi32)b); }
SIMD_INLINE vi32 int32_minimum(vu32 a, vu32 b) { return i32_min((vi32)a, (vi32)b); }
SIMD_INLINE vu32 int32_bitwise_and(vu32 a, vu32 b) { return a & b; }
SIMD_INLINE vu32 int32_bitwise_or(vu32 a, vu32 b) { return a | b; }
SIMD_INLINE vu32 int32_bitwise_xor(vu32 a, vu32 b) { return a ^ b; }

// Truncates, and is 0 for a zero divisor.
SIMD_INLINE vu32 int32_divide(vu32 a, vu32 b) {
  // Dividing by 0, 1 or -1 is multiplying by it, which also avoids the overflow of INT32_MIN / -1.
  const vmask is_small = i32_less((vi32)u32_min(b + 1u, u32(3)), i32(3));
  return u32_select(is_small, a * b,
                    (vu32)i32_divide((vi32)a, (vi32)u32_select(is_small, u32(2), b)));
}

SIMD_INLINE vu32 int32_modulus(vu32 a, vu32 b) {
  return u32_select(i32_equal((vi32)b, i32(0)), b, a - int32_divide(a, b) * b);
}

// All ones where the truncated quotient is one above the floor, given its remainder. For HVX, clang
// 20 miscompiles the same thing as a mask and a select.
SIMD_INLINE vu32 rounded_up(vu32 rest, vu32 b) {
  return (vu32)((vi32)((rest ^ b) & (rest | -rest)) >> 31);
}

SIMD_INLINE vu32 int32_floor_divide(vu32 a, vu32 b) {
  const vu32 quotient = int32_divide(a, b);
  const vu32 rest = u32_select(i32_equal((vi32)b, i32(0)), b, a - quotient * b);
  return quotient + rounded_up(rest, b);
}

SIMD_INLINE vu32 int32_remainder(vu32 a, vu32 b) {
  const vu32 rest = int32_modulus(a, b);
  return rest + (b & rounded_up(rest, b));
}

SIMD_INLINE vu32 int32_copysign(vu32 a, vu32 b) { return u32_select(is_negative(a ^ b), -a, a); }

// A negative power is the truncated quotient: 0, unless the base is 1 or -1.
SIMD_INLINE vu32 int32_pow(vu32 a, vu32 b) {
  const vmask is_unit = i32_equal((vi32)i32_abs((vi32)a), i32(1));
  vu32 power = u32_select(is_negative(b), u32_select(is_unit, u32(1), u32(0)), u32(1));
  vu32 exponent = u32_select(is_negative(b), b & 1u, b);
  do {
    SIMD_UNROLLED
    for (int bit = 0; bit < (SIMD_LANES > 1 ? 4 : 1); bit++) {
      power = u32_select(is_negative(exponent << 31), power * a, power);
      a *= a;
      exponent >>= 1;
    }
  } while (mask_any(i32_less(i32(0), (vi32)exponent)));
  return power;
}

// `shifted` is by the count's lowest five bits. A count outside 0..31 shifts everything out.
SIMD_INLINE vu32 unless_shifted_out(vu32 count, vu32 shifted) {
  return u32_select(i32_equal((vi32)(count >> 5), i32(0)), shifted, u32(0));
}

SIMD_INLINE vu32 int32_shift_left(vu32 a, vu32 b) { return unless_shifted_out(b, a << (b & 31u)); }

SIMD_INLINE vu32 int32_shift_right_logical(vu32 a, vu32 b) {
  return unless_shifted_out(b, a >> (b & 31u));
}

SIMD_INLINE vi32 int32_shift_right_arithmetic(vu32 a, vu32 b) {
  return (vi32)a >> (vi32)u32_min(b, u32(31));
}
