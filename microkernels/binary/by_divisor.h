// The integer divisions by one number, with a product and a shift: see struct lutra_divisor.
#pragma once

#include "microkernels/binary/kernels.h"
#include "microkernels/loops/cursor.h"
#include "microkernels/simd/lanes64.h"

SIMD_INLINE struct lutra_divisor divisor_in(const struct lutra_kernel_params* params) {
  struct lutra_divisor divisor;
  memcpy(&divisor, params->table, sizeof divisor);
  return divisor;
}

SIMD_INLINE bool truncates(enum lutra_binary_operator operation) {
  return operation == lutra_binary_divide || operation == lutra_binary_modulus;
}

SIMD_INLINE bool gives_quotient(enum lutra_binary_operator operation) {
  return operation == lutra_binary_divide || operation == lutra_binary_floor_divide;
}

// Both signs move to the dividend n. Below 0, n / d is -(-n / d) truncated, and ~(~n / d) floored.
SIMD_INLINE vu32 divide_words(vu32 a, enum lutra_binary_operator operation,
                              struct lutra_divisor divisor) {
  const uint32_t value = (uint32_t)divisor.value, flip = 0 - (value >> 31);
  const vu32 n = (a ^ flip) - flip, sign = (vu32)((vi32)(n & ~(a & flip)) >> 31);
  const vu32 step = truncates(operation) ? sign : u32(0), magnitude = (n ^ sign) - step;
  // The multiplier's top bit is set, and the magnitude's may be.
  const vu32 multiplier = u32((uint32_t)divisor.multiplier);
  const vu32 high = (vu32)i32_multiply_high((vi32)magnitude, (vi32)multiplier) + magnitude +
                    ((vu32)((vi32)magnitude >> 31) & multiplier);
  const vu32 quotient = (high >> u32((uint32_t)divisor.shift & 31) ^ sign) - step;
  return gives_quotient(operation) ? quotient : a - quotient * value;
}

SIMD_INLINE vu32 int32_by_divisor(vu32 a, enum lutra_binary_operator operation,
                                  const struct lutra_kernel_params* params) {
  return divide_words(a, operation, divisor_in(params));
}

SIMD_INLINE uint64_t u64_multiply_high(uint64_t a, uint64_t b) {
#if defined(__SIZEOF_INT128__) && UINTPTR_MAX > UINT32_MAX
  return (uint64_t)(__extension__(unsigned __int128) a * b >> 64);
#else
  const uint64_t a_low = (uint32_t)a, a_high = a >> 32, b_low = (uint32_t)b, b_high = b >> 32;
  const uint64_t first = a_high * b_low + (a_low * b_low >> 32);
  return a_high * b_high + (first >> 32) + ((a_low * b_high + (uint32_t)first) >> 32);
#endif
}

// The same for int64, one element at a time, since no ISA has such products in its lanes.
SIMD_INLINE void divide_each(size_t count, const any64* x, any64* y,
                             enum lutra_binary_operator operation, struct lutra_divisor divisor) {
  const uint64_t flip = 0 - (divisor.value >> 63);
  for (size_t i = 0; i < count; i++) {
    const uint64_t a = x[i], n = (a ^ flip) - flip, sign = 0 - ((n & ~(a & flip)) >> 63);
    const uint64_t step = truncates(operation) ? sign : 0;
    const uint64_t high = u64_multiply_high((n ^ sign) - step, divisor.multiplier);
    const uint64_t quotient = (high >> (divisor.shift & 63) ^ sign) - step;
    y[i] = gives_quotient(operation) ? quotient : a - quotient * divisor.value;
  }
}

// Most int64 numbers are indices, which fit int32. Returns how many it has divided as such.
SIMD_INLINE size_t divide_while_narrow(size_t count, const any64* x, any64* y,
                                       enum lutra_binary_operator operation,
                                       struct lutra_divisor divisor) {
  size_t done = 0;
#if SIMD_LANES > 1
  if ((divisor.value + F32_SIGN) >> 32 != 0) return 0;
  divisor.multiplier = ((divisor.multiplier - 1) >> 32) + 1;
  for (; done + SIMD_LANES <= count; done += SIMD_LANES) {
    const v64 wide = u64_load(x + done);
    const vu32 a = u64_low_words(wide);
    if (mask_any(mask_not(i32_equal((vi32)u64_high_words(wide), (vi32)a >> 31)))) break;
    const vu32 result = divide_words(a, operation, divisor);
    u64_store(y + done, u64_from_words(result, (vu32)((vi32)result >> 31)));
  }
#endif
  return done;
}

SIMD_INLINE void int64_by_divisor(enum lutra_binary_operator operation,
                                  struct map_operands operands, struct lutra_divisor divisor) {
  // After a wide number, this many more are taken to be wide.
  enum { run = 128 };
  for (size_t row = 0; row < operands.rows->count; row++) {
    const any64* x = (const any64*)(operands.a + row * operands.rows->a_stride);
    any64* y = (any64*)(operands.y + row * operands.rows->y_stride);
    for (size_t done = 0; done < operands.count; done += run) {
      done += divide_while_narrow(operands.count - done, x + done, y + done, operation, divisor);
      divide_each(size_min(operands.count - done, run), x + done, y + done, operation, divisor);
    }
  }
}

#define INT64_BY_DIVISOR(name)                                                                     \
  SIMD_INLINE void int64_##name##_by_divisor(struct map_types types, struct map_operands operands, \
                                             const struct lutra_kernel_params* params) {           \
    int64_by_divisor(lutra_binary_##name, operands, divisor_in(params));                           \
  }

INT64_BY_DIVISOR(divide)
INT64_BY_DIVISOR(modulus)
INT64_BY_DIVISOR(floor_divide)
INT64_BY_DIVISOR(remainder)
