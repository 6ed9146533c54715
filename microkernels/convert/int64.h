// Conversions to and from int64, in integer instructions. Each takes a block, for map_block.h.
#pragma once

#include "microkernels/convert/convert.h"
#include "microkernels/simd/lanes64.h"

SIMD_INLINE vu32 sign_words(vu32 x) { return (vu32)((vi32)x >> 31); }

SIMD_INLINE vu32 i64_saturate_to_i32(v64 x) {
  const vu32 low = u64_low_words(x), high = u64_high_words(x);
  return u32_select(i32_equal((vi32)high, (vi32)sign_words(low)), low,
                    sign_words(high) ^ INT32_MAX);
}

// The bits of x as fp32, or for bf16 those of an fp32 value that rounds to bf16 as x does.
SIMD_INLINE vu32 i64_to_f32(v64 x, bool is_for_bf16) {
  const v64 magnitude = i64_abs(x);
  const vu32 high = u64_high_words(magnitude), low = u64_low_words(magnitude);
  // Only the leading 31 bits are converted. The lowest of them tells whether any more are set.
  const vmask is_short = i32_equal((vi32)high, i32(0));
  const vu32 first = u32_select(is_short, low, high), second = u32_select(is_short, u32(0), low);
  const vu32 zeros = u32_leading_zeros(first | 1u);
  const vu32 leading = first << zeros | second >> 1 >> (31u - zeros);
  const vi32 digits = (vi32)(leading >> 1 | u32_min(second << zeros | (leading & 1u), u32(1)));
  const vu32 exponent = u32_select(is_short, u32(1), u32(33)) - zeros;
  const vu32 bits =
      f32_bits(is_for_bf16 ? i32_to_f32_for_bf16(digits) : f32_from_i32(digits)) + (exponent << 23);
  return u32_select(i32_equal(digits, i32(0)), u32(0), bits) | (u64_high_words(x) & F32_SIGN);
}

// Truncates, saturates, and takes NaN to 0.
SIMD_INLINE v64 f32_truncate_to_i64(vu32 bits) {
  const vu32 magnitude = bits & ~F32_SIGN, signs = sign_words(bits);
  // With the significand at the top of 64 bits, how far it is from its place.
  const vi32 distance = 127 + 63 - (vi32)(magnitude >> 23);
  const vmask is_zero = mask_or(i32_less(i32(63), distance), f32_is_nan(f32_from_bits(bits)));
  const vu32 significand = u32_select(is_zero, u32(0), bits << 8 | F32_SIGN);
  const vu32 shift = (vu32)distance & 31u, upper = significand >> shift;
  const vmask is_short = i32_less(i32(31), distance);
  const vu32 low = u32_select(is_short, upper, significand << 1 << (31u - shift));
  const vu32 high = u32_select(is_short, u32(0), upper);
  // Negating carries into the high word where the low one is 0.
  const vu32 carry = u32_select(i32_equal((vi32)low, i32(0)), signs, u32(0));
  const vmask overflows = mask_and(i32_less(distance, i32(1)), mask_not(is_zero));
  return u64_from_words(u32_select(overflows, ~signs, (low ^ signs) - signs),
                        u32_select(overflows, signs ^ INT32_MAX, (high ^ signs) - carry));
}

// The float types share one function for each direction. If these were inlined, the kernels would
// be large, and take more than a page of stack on HVX.
SIMD_SHARED void float_to_int64(enum lutra_datatype type, bool rounds, const char* a, vu32 y[]) {
  vu32 x[SIMD_BLOCK_VECTORS];
  if (type == lutra_datatype_fp16) {
    block_load_f16(a, x);
  } else if (type == lutra_datatype_bf16) {
    block_load_upper16(a, x);
  } else {
    block_load(lutra_datatype_fp32, a, x);
  }
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
    const vu32 bits = rounds ? f32_bits(f32_round(f32_from_bits(x[i]))) : x[i];
    u64_store_at(y, i, f32_truncate_to_i64(bits));
  }
}

SIMD_SHARED void int64_to_float(const char* a, vu32 y[], enum lutra_datatype type) {
  // Most integers are exact in fp32, and any other is too large for fp16 however it is rounded.
  vu32 x[SIMD_BLOCK_VECTORS], widest = u32(0);
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
    const vi32 saturated = (vi32)i64_saturate_to_i32(u64_load_at(a, i));
    widest |= i32_abs(saturated);
    x[i] = f32_bits(f32_from_i32(saturated));
  }
  if (type == lutra_datatype_fp16) {
    block_store_f16(y, x);
    return;
  }
  const bool is_bf16 = type == lutra_datatype_bf16;
  if (mask_any(i32_less(i32(0), (vi32)(widest >> 24)))) {
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) x[i] = i64_to_f32(u64_load_at(a, i), is_bf16);
  }
  if (is_bf16) {
    block_store(lutra_datatype_bf16, y, x, NULL);
  } else {
    block_store(lutra_datatype_fp32, y, x, NULL);
  }
}

SIMD_INLINE void round_to_int64(const char* a, vu32 y[], enum lutra_datatype type) {
  float_to_int64(type, true, a, y);
}

SIMD_INLINE void truncate_to_int64(const char* a, vu32 y[], enum lutra_datatype type) {
  float_to_int64(type, false, a, y);
}

SIMD_INLINE void int64_to_int32(const char* a, vu32 y[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) y[i] = i64_saturate_to_i32(u64_load_at(a, i));
}

SIMD_INLINE void int32_to_int64(const char* a, vu32 y[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
    // With the sign flipped, the lanes are unsigned and 2^31 too large.
    const vu32 raised = u32_load(a + i * sizeof(vu32)) ^ F32_SIGN;
    u64_store_at(y, i, u64_subtract(u64_from_u32(raised), u64(F32_SIGN)));
  }
}

SIMD_INLINE void bool_to_int64(const char* a, vu32 y[]) {
  vu32 x[SIMD_BLOCK_VECTORS];
  block_load_u8(a, x);
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    u64_store_at(y, i, u64_from_u32(u32_min(x[i], u32(1))));
}

SIMD_INLINE void int64_to_bool(const char* a, vu32 y[]) {
  vu32 zeros[SIMD_BLOCK_VECTORS];
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    zeros[i] = u64_low_words(i64_equal(u64_load_at(a, i), u64(0)));
  u8_store(y, (vu8)block_narrow_i8(zeros, 1));
}
