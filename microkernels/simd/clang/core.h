// What WebAssembly and RISC-V V share: primitives in clang's generic built-ins.
#pragma once

#include "microkernels/simd/portable/masks.h"

// As many lanes as a vu32, of other sizes.
typedef uint8_t clang_lanes_u8 __attribute__((vector_size(SIMD_LANES), aligned(1), may_alias));
typedef int8_t clang_lanes_i8 __attribute__((vector_size(SIMD_LANES), aligned(1), may_alias));
typedef uint16_t clang_lanes_u16
    __attribute__((vector_size(2 * SIMD_LANES), aligned(1), may_alias));
typedef int64_t clang_lanes_i64 __attribute__((vector_size(8 * SIMD_LANES)));

#define SIMD_NATIVE_ABS
SIMD_INLINE vu32 i32_abs(vi32 x) { return (vu32)__builtin_elementwise_max(x, (vi32)(-(vu32)x)); }

#define SIMD_NATIVE_MULTIPLY
SIMD_INLINE vi32 i32_multiply_short(vi32 a, vi32 b) { return a * b; }

SIMD_INLINE vi32 i32_multiply_high(vi32 a, vi32 b) {
  const clang_lanes_i64 product =
      SIMD_CONVERT(a, clang_lanes_i64) * SIMD_CONVERT(b, clang_lanes_i64);
  return SIMD_CONVERT(product >> 32, vi32);
}

#define SIMD_NATIVE_SQRT
#define SIMD_NATIVE_ROUNDING
SIMD_INLINE vf32 f32_sqrt(vf32 x) { return __builtin_elementwise_sqrt(x); }
SIMD_INLINE vf32 f32_round(vf32 x) { return __builtin_elementwise_roundeven(x); }
SIMD_INLINE vf32 f32_floor(vf32 x) { return __builtin_elementwise_floor(x); }
SIMD_INLINE vf32 f32_ceil(vf32 x) { return __builtin_elementwise_ceil(x); }

SIMD_INLINE vu32 clang_load_u16(const void* address) {
  return SIMD_CONVERT(*(const clang_lanes_u16*)address, vu32);
}

SIMD_INLINE void clang_store_u16(void* address, vu32 x) {
  *(clang_lanes_u16*)address = SIMD_CONVERT(x, clang_lanes_u16);
}

#define SIMD_NATIVE_WIDENING
SIMD_INLINE vu32 u32_load_u8(const void* address) {
  return SIMD_CONVERT(*(const clang_lanes_u8*)address, vu32);
}

SIMD_INLINE vu32 u32_load_i8(const void* address) {
  return (vu32)SIMD_CONVERT(*(const clang_lanes_i8*)address, vi32);
}

SIMD_INLINE vu32 u32_load_upper16(const void* address) { return clang_load_u16(address) << 16; }
SIMD_INLINE void u32_store_upper16(void* address, vu32 x) { clang_store_u16(address, x >> 16); }

// Neither ISA converts fp16. The fallback counts leading zeros, which neither does, and shifts each
// lane by its own amount. Here float arithmetic takes the subnormal numbers instead.
enum { clang_half_rebias = (127 - 15) << 23 };

#define SIMD_NATIVE_F16
SIMD_INLINE vu32 u32_load_f16(const void* address) {
  const vu32 half = clang_load_u16(address);
  const vi32 magnitude = (vi32)half & 0x7FFF;
  const vu32 subnormal = f32_bits(f32_from_i32(magnitude) * 0x1p-24f);
  const vu32 normal =
      (vu32)((magnitude << 13) + clang_half_rebias) | ((vu32)(magnitude > 0x7BFF) & F32_INFINITY);
  return u32_select(magnitude < 0x400, subnormal, normal) | (half ^ (vu32)magnitude) << 16;
}

SIMD_INLINE void u32_store_f16(void* address, vu32 x) {
  const vi32 magnitude = (vi32)(x & ~F32_SIGN);
  const vi32 finite = __builtin_elementwise_min(magnitude, i32(0x47800000));
  // The last place of 1/2 is that of a subnormal fp16.
  const vu32 subnormal = f32_bits((vf32)finite + 0.5f) - float_bits(0.5f);
  const vu32 normal = (vu32)(finite - clang_half_rebias + 0xFFF + (finite >> 13 & 1)) >> 13;
  const vu32 number = u32_select(finite < 0x38800000, subnormal, normal);
  const vu32 half = u32_select(magnitude > (int32_t)F32_INFINITY, u32(0x7E00), number);
  clang_store_u16(address, half | (x & F32_SIGN) >> 16);
}
