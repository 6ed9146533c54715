// The binary operators on int64, which wrap. Most take a block, for map_block.h.
#pragma once

#include "microkernels/loops/cursor.h"
#include "microkernels/simd/lanes64.h"

// Defines int64_<name> by a function of two v64.
#define INT64_OPERATOR(name, function)                                    \
  SIMD_INLINE void int64_##name(const char* a, const char* b, vu32 y[]) { \
    SIMD_UNROLLED                                                         \
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)                       \
      u64_store_at(y, i, function(u64_load_at(a, i), u64_load_at(b, i))); \
  }

SIMD_INLINE v64 i64_squared_difference(v64 a, v64 b) {
  const v64 difference = u64_subtract(a, b);
  return u64_multiply(difference, difference);
}

SIMD_INLINE v64 i64_prelu(v64 a, v64 b) {
  return u64_select(i64_is_negative(a), u64_multiply(a, b), a);
}

SIMD_INLINE v64 i64_copysign(v64 a, v64 b) {
  return i64_negate_if(a, i64_is_negative(u64_xor(a, b)));
}

// A count outside 0..63 shifts everything out.
SIMD_INLINE v64 shifted(v64 (*shift)(v64, v64), v64 x, v64 count) {
  const v64 low_bits = u64_and(count, u64(63));
  return u64_and(shift(x, low_bits), i64_equal(low_bits, count));
}

SIMD_INLINE v64 i64_shift_left(v64 a, v64 b) { return shifted(u64_shift_left, a, b); }
SIMD_INLINE v64 i64_shift_right_logical(v64 a, v64 b) { return shifted(u64_shift_right, a, b); }

SIMD_INLINE v64 i64_shift_right_arithmetic(v64 a, v64 b) {
  const v64 signs = i64_is_negative(a);
  return u64_xor(i64_shift_right_logical(u64_xor(a, signs), b), signs);
}

INT64_OPERATOR(add, u64_add)
INT64_OPERATOR(subtract, u64_subtract)
INT64_OPERATOR(multiply, u64_multiply)
INT64_OPERATOR(squared_difference, i64_squared_difference)
INT64_OPERATOR(prelu, i64_prelu)
INT64_OPERATOR(maximum, i64_max)
INT64_OPERATOR(minimum, i64_min)
INT64_OPERATOR(copysign, i64_copysign)
INT64_OPERATOR(bitwise_and, u64_and)
INT64_OPERATOR(bitwise_or, u64_or)
INT64_OPERATOR(bitwise_xor, u64_xor)
INT64_OPERATOR(shift_left, i64_shift_left)
INT64_OPERATOR(shift_right_logical, i64_shift_right_logical)
INT64_OPERATOR(shift_right_arithmetic, i64_shift_right_arithmetic)

// ---- Comparisons, which give bool ----

SIMD_INLINE void compare_int64(v64 (*compare)(v64, v64), bool inverts, const char* a, const char* b,
                               vu32 y[]) {
  vu32 truths[SIMD_BLOCK_VECTORS];
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    truths[i] = u64_low_words(compare(u64_load_at(a, i), u64_load_at(b, i)));
  // A comparison gives -1 or 0, so adding 1 inverts it.
  u8_store(y, (vu8)(inverts ? block_narrow_i8(truths, 1) : block_narrow_i8(truths, 0) & 1));
}

SIMD_INLINE void int64_equal(const char* a, const char* b, vu32 y[]) {
  compare_int64(i64_equal, false, a, b, y);
}

SIMD_INLINE void int64_not_equal(const char* a, const char* b, vu32 y[]) {
  compare_int64(i64_equal, true, a, b, y);
}

SIMD_INLINE void int64_less(const char* a, const char* b, vu32 y[]) {
  compare_int64(i64_less, false, a, b, y);
}

SIMD_INLINE void int64_less_equal(const char* a, const char* b, vu32 y[]) {
  compare_int64(i64_less, true, b, a, y);
}

// ---- For one lane, since no ISA divides 64-bit lanes ----

#if SIMD_LANES == 1

// Truncates, and is 0 for a zero divisor.
SIMD_INLINE uint64_t i64_divide(uint64_t a, uint64_t b) {
  // Dividing by 0, 1 or -1 is multiplying by it, which also avoids the overflow of INT64_MIN / -1.
  if (b + 1 < 3) return a * b;
  // Indices mostly fit 32 bits, and most CPUs divide those much faster.
  if (((a + F32_SIGN) | (b + F32_SIGN)) >> 32 == 0) return (uint64_t)((int32_t)a / (int32_t)b);
  return (uint64_t)((int64_t)a / (int64_t)b);
}

SIMD_INLINE uint64_t i64_modulus(uint64_t a, uint64_t b) {
  return b == 0 ? 0 : a - i64_divide(a, b) * b;
}

// Whether the truncated quotient is one above the floor.
SIMD_INLINE bool was_rounded_up(uint64_t modulus, uint64_t b) {
  return (modulus != 0) & (bool)((modulus ^ b) >> 63);
}

SIMD_INLINE uint64_t i64_floor_divide(uint64_t a, uint64_t b) {
  const uint64_t quotient = i64_divide(a, b);
  return b == 0 ? 0 : quotient - was_rounded_up(a - quotient * b, b);
}

SIMD_INLINE uint64_t i64_remainder(uint64_t a, uint64_t b) {
  const uint64_t modulus = i64_modulus(a, b);
  return modulus + was_rounded_up(modulus, b) * b;
}

// A negative power is the truncated quotient: 0, unless the base is 1 or -1.
SIMD_INLINE uint64_t i64_pow(uint64_t a, uint64_t b) {
  if (b >> 63 != 0) return i64_abs(a) != 1 ? 0 : b & 1 ? a : 1;
  uint64_t power = 1;
  for (; b != 0; b >>= 1, a *= a) power *= b & 1 ? a : 1;
  return power;
}

// In the block loop, results would be stored one by one and then loaded as vectors, which stalls.
SIMD_INLINE void map_one_lane(uint64_t (*function)(uint64_t, uint64_t),
                              struct map_operands operands) {
  const struct lutra_rows rows = *operands.rows;
  const size_t a_step = (rows.hints & lutra_repeats_a) == 0;
  const size_t b_step = (rows.hints & lutra_repeats_b) == 0;
  for (size_t row = 0; row < rows.count; row++) {
    const any64* a = (const any64*)(operands.a + row * rows.a_stride);
    const any64* b = (const any64*)(operands.b + row * rows.b_stride);
    any64* y = (any64*)(operands.y + row * rows.y_stride);
    for (size_t i = 0; i < operands.count; i++) y[i] = function(a[i * a_step], b[i * b_step]);
  }
}

#define ONE_LANE_OPERATOR(name)                                                       \
  SIMD_INLINE void int64_##name(struct map_types types, struct map_operands operands, \
                                const struct lutra_kernel_params* params) {           \
    map_one_lane(i64_##name, operands);                                               \
  }

ONE_LANE_OPERATOR(divide)
ONE_LANE_OPERATOR(modulus)
ONE_LANE_OPERATOR(floor_divide)
ONE_LANE_OPERATOR(remainder)
ONE_LANE_OPERATOR(pow)

#endif
