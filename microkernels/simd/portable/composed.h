// The fallbacks that are composed of other primitives, and so serve the scalar ISA too.
#pragma once

#include "microkernels/simd/portable/soft_half.h"

#ifndef SIMD_HAS_STREAMING_STORES
// For the vectors of an output, from the first to the last. A streaming store bypasses the caches,
// and needs a vector's alignment.
SIMD_INLINE void u32_put(void* address, vu32 x, bool streams) { u32_store(address, x); }
#endif

#ifndef SIMD_NATIVE_PREFETCH
// It cannot fault.
SIMD_INLINE void prefetch(const void* address) {}
#endif

#ifndef SIMD_NATIVE_ORDER
// Leaves the lesser of each pair of lanes in *low, and the greater in *high.
SIMD_INLINE void i32_order(vi32* low, vi32* high) {
  const vi32 least = i32_min(*low, *high);
  *high = i32_max(*low, *high);
  *low = least;
}
#endif

// f32_to_i32, unless the result is below SIMD_UNCHECKED_BELOW, as NaN's or an overflow's may be.
#ifndef SIMD_UNCHECKED_BELOW
#define SIMD_UNCHECKED_BELOW INT32_MIN
SIMD_INLINE vi32 f32_to_i32_unchecked(vf32 x) { return f32_to_i32(x); }
#endif

#if SIMD_HAS_FLOAT
// C's operators, for a kernel that must also compile without SIMD_HAS_FLOAT.
SIMD_INLINE vf32 f32_add(vf32 a, vf32 b) { return a + b; }
SIMD_INLINE vf32 f32_subtract(vf32 a, vf32 b) { return a - b; }
SIMD_INLINE vf32 f32_multiply(vf32 a, vf32 b) { return a * b; }
SIMD_INLINE vf32 f32_divide(vf32 a, vf32 b) { return a / b; }
SIMD_INLINE vf32 f32_negate(vf32 x) { return -x; }

// x * factor for a positive, finite factor. Without SIMD_HAS_FLOAT, a subnormal product may be 0.
SIMD_INLINE vf32 f32_times_positive(vf32 x, vf32 factor) { return x * factor; }

// For steps within +-255 and a positive, normal scale.
SIMD_INLINE vf32 f32_from_steps(vi32 steps, vf32 scale) { return f32_from_i32(steps) * scale; }

#ifndef SIMD_NATIVE_SCALE
// x * 2^exponent, for x in [0.5, 2] and a whole exponent in [-250, 250]. It takes two factors, so
// that each is a normal number and only the second product can round.
SIMD_INLINE vf32 f32_scale(vf32 x, vf32 exponent) {
  const vu32 whole = f32_bits(exponent + (0x1.8p23f + 254));
  const vu32 half = whole >> 1;
  return x * f32_from_bits(half << 23) * f32_from_bits((whole - half) << 23);
}

// The same, given exponent + 0x1.8p23f, where x and the result are normal.
SIMD_INLINE vf32 f32_scale_normal(vf32 x, vf32 biased) {
  return f32_from_bits(f32_bits(x) + (f32_bits(biased) << 23));
}
#endif
#endif

#ifndef SIMD_NATIVE_F16
SIMD_INLINE vu32 u32_load_f16(const void* address) {
  return soft_widen_half(u32_load_upper16(address) >> 16);
}
SIMD_INLINE void u32_store_f16(void* address, vu32 x) {
  u32_store_upper16(address, soft_narrow_to_half(x) << 16);
}
#endif

// ---- block_load_X and block_store_X are u32_load_X and u32_store_X on each vector of a block ----

#ifndef SIMD_NATIVE_BLOCK_LOADS
SIMD_INLINE void block_load_u8(const void* address, vu32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    x[i] = u32_load_u8((const uint8_t*)address + i * SIMD_LANES);
}

SIMD_INLINE void block_load_upper16(const void* address, vu32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    x[i] = u32_load_upper16((const any16*)address + i * SIMD_LANES);
}

SIMD_INLINE void block_load_i8(const void* address, vu32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    x[i] = u32_load_i8((const int8_t*)address + i * SIMD_LANES);
}
#endif

#ifndef SIMD_NATIVE_BLOCK_STORE_UPPER16
SIMD_INLINE void block_store_upper16(void* address, const vu32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    u32_store_upper16((any16*)address + i * SIMD_LANES, x[i]);
}
#endif

#ifndef SIMD_NATIVE_BLOCK_F16
SIMD_INLINE void block_load_f16(const void* address, vu32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    x[i] = u32_load_f16((const any16*)address + i * SIMD_LANES);
}

SIMD_INLINE void block_store_f16(void* address, const vu32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    u32_store_f16((any16*)address + i * SIMD_LANES, x[i]);
}
#endif

// ---- Arithmetic on bytes ----

#ifndef SIMD_NATIVE_AFFINE
// offset + floor((x - origin) * prescale * multiplier / 2^15 + 1/2), saturated. The prescale is at
// most 127, and the multiplier is above -2^15. It is multipliers[1], except that a line that bends
// has multipliers[0] below the origin, which must not be the greater of the two.
SIMD_INLINE vu8 u8_affine(vu8 x, int16_t origin, int16_t prescale, const int16_t multipliers[2],
                          bool bends, int16_t offset) {
  vu32 lanes[SIMD_BLOCK_VECTORS];
  block_load_u8(&x, lanes);
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
    const vi32 steps = (vi32)lanes[i] - origin;
    const vi32 multiplier =
        (vi32)u32_select(i32_less(steps, i32(0)), u32(multipliers[!bends]), u32(multipliers[1]));
    lanes[i] = (vu32)((steps * prescale * multiplier + 0x4000) >> 15);
  }
  return block_narrow_u8(lanes, offset);
}
#endif

#ifndef SIMD_NATIVE_WEIGHTED_SUM
// offset + ((bias + a * weights[0] + b * weights[1]) >> shift), saturated to unsigned or signed
// bytes. struct lutra_kernel_params gives the ranges of the numbers.
SIMD_INLINE vu8 i8_weighted_sum(vi8 a, vi8 b, const int32_t weights[2], int32_t bias, int32_t shift,
                                int16_t offset, bool is_unsigned) {
  vu32 wide_a[SIMD_BLOCK_VECTORS], wide_b[SIMD_BLOCK_VECTORS], steps[SIMD_BLOCK_VECTORS];
  block_load_i8(&a, wide_a);
  block_load_i8(&b, wide_b);
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    steps[i] =
        (vu32)(((vi32)wide_a[i] * weights[0] + (vi32)wide_b[i] * weights[1] + bias) >> shift);
  return is_unsigned ? block_narrow_u8(steps, offset) : (vu8)block_narrow_i8(steps, offset);
}
#endif
