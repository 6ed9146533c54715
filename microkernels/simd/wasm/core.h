// Of relaxed SIMD, whose results may depend on the engine, only the madd is used.
// src/platform/cpu.c checks that it is fused.
#pragma once

#include <wasm_simd128.h>

#include "microkernels/simd/clang/core.h"
#include "microkernels/simd/compress_tables.h"

#define SIMD_NATIVE_PERMUTES
SIMD_INLINE void u32_unzip(vu32 first, vu32 second, vu32* even, vu32* odd) {
  *even = __builtin_shufflevector(first, second, 0, 2, 4, 6);
  *odd = __builtin_shufflevector(first, second, 1, 3, 5, 7);
}

SIMD_INLINE void u32_widen(vu32 x, vu32 halves[2]) {
  halves[0] = __builtin_shufflevector(x, u32(0), 0, 4, 1, 5);
  halves[1] = __builtin_shufflevector(x, u32(0), 2, 6, 3, 7);
}

SIMD_INLINE void i32_swap_lanes(vi32* a, vi32* b, int lane_bit) {
  const vi32 x = *a, y = *b;
  if (lane_bit == 0) {
    *a = __builtin_shufflevector(x, y, 0, 4, 2, 6), *b = __builtin_shufflevector(x, y, 1, 5, 3, 7);
  } else {
    *a = __builtin_shufflevector(x, y, 0, 1, 4, 5), *b = __builtin_shufflevector(x, y, 2, 3, 6, 7);
  }
}

#define SIMD_NATIVE_MASK_COUNT
SIMD_INLINE bool mask_any(vmask mask) { return wasm_v128_any_true(mask); }
SIMD_INLINE size_t mask_count(vmask mask) { return __builtin_popcount(wasm_i32x4_bitmask(mask)); }

#define SIMD_NATIVE_COMPRESS
SIMD_INLINE vi32 i32_compress(vi32 x, vmask mask) {
  return wasm_i8x16_swizzle(x, wasm_v128_load(compress_bytes[wasm_i32x4_bitmask(mask)]));
}

#define SIMD_NATIVE_FLOAT_MIN_MAX
SIMD_INLINE vf32 f32_maximum(vf32 a, vf32 b) { return __builtin_elementwise_maximum(a, b); }
SIMD_INLINE vf32 f32_minimum(vf32 a, vf32 b) { return __builtin_elementwise_minimum(a, b); }

SIMD_INLINE vf32 f32_at_least(vf32 x, vf32 bound) {
  return (vf32)wasm_f32x4_pmax((v128_t)x, (v128_t)bound);
}

SIMD_INLINE vf32 f32_at_most(vf32 x, vf32 bound) {
  return (vf32)wasm_f32x4_pmin((v128_t)x, (v128_t)bound);
}

#define SIMD_NATIVE_TO_I32
SIMD_INLINE vi32 f32_to_i32(vf32 x) { return wasm_i32x4_trunc_sat_f32x4((v128_t)f32_round(x)); }

#define SIMD_NATIVE_FMA
#ifdef SIMD_FEATURE_RELAXED

SIMD_INLINE vf32 f32_fma(vf32 a, vf32 b, vf32 c) {
  return (vf32)wasm_f32x4_relaxed_madd((v128_t)a, (v128_t)b, (v128_t)c);
}

#else

SIMD_COLD vf32 wasm_fma_by_lane(vf32 a, vf32 b, vf32 c) {
  return BY_LANE(vf32, fmaf(a[i], b[i], c[i]));
}

// a * b + c in double, for the first two lanes.
SIMD_INLINE v128_t wasm_wide_madd(vf32 a, vf32 b, vf32 c) {
  const v128_t product = wasm_f64x2_mul(wasm_f64x2_promote_low_f32x4((v128_t)a),
                                        wasm_f64x2_promote_low_f32x4((v128_t)b));
  return wasm_f64x2_add(product, wasm_f64x2_promote_low_f32x4((v128_t)c));
}

SIMD_INLINE vf32 wasm_last_two(vf32 x) { return __builtin_shufflevector(x, x, 2, 3, 2, 3); }

// The product is exact in double, so rounding twice can only go wrong on an fp32 tie or in the
// subnormal range. It is too long to inline.
SIMD_SHARED vf32 f32_fma(vf32 a, vf32 b, vf32 c) {
  const v128_t first = wasm_wide_madd(a, b, c);
  const v128_t last = wasm_wide_madd(wasm_last_two(a), wasm_last_two(b), wasm_last_two(c));
  vu32 low, high;
  u32_unzip((vu32)first, (vu32)last, &low, &high);
  const uint32_t high_of_least_normal = (1023 - 126) << 20;
  const vmask is_subnormal = (high & ~F32_SIGN) - 1 < high_of_least_normal - 1;
  if (rarely(mask_any((low << 3 == F32_SIGN) | is_subnormal))) return wasm_fma_by_lane(a, b, c);
  return (vf32)wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero(first),
                                  wasm_f32x4_demote_f64x2_zero(last), 0, 2);
}

#endif

SIMD_INLINE v128_t wasm_pack_and_offset(const vu32 x[], int16_t offset) {
  return wasm_i16x8_add_sat(wasm_i16x8_narrow_i32x4((v128_t)x[0], (v128_t)x[1]),
                            wasm_i16x8_splat(offset));
}

#define SIMD_NATIVE_NARROWING
SIMD_INLINE vu8 block_narrow_u8(const vu32 x[], int16_t offset) {
  return (vu8)wasm_u8x16_narrow_i16x8(wasm_pack_and_offset(x, offset),
                                      wasm_pack_and_offset(x + 2, offset));
}

SIMD_INLINE vi8 block_narrow_i8(const vu32 x[], int16_t offset) {
  return (vi8)wasm_i8x16_narrow_i16x8(wasm_pack_and_offset(x, offset),
                                      wasm_pack_and_offset(x + 2, offset));
}

#define SIMD_NATIVE_AFFINE
SIMD_INLINE vu8 u8_affine(vu8 x, int16_t origin, int16_t prescale, const int16_t multipliers[2],
                          bool bends, int16_t offset) {
  v128_t halves[] = {wasm_u16x8_extend_low_u8x16((v128_t)x),
                     wasm_u16x8_extend_high_u8x16((v128_t)x)};
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    const vi16 steps = (vi16)halves[i] - origin;
    const v128_t product = wasm_i16x8_q15mulr_sat(
        (v128_t)(steps * prescale), (v128_t)affine_multiplier(steps, multipliers, bends));
    halves[i] = wasm_i16x8_add_sat(product, wasm_i16x8_splat(offset));
  }
  return (vu8)wasm_u8x16_narrow_i16x8(halves[0], halves[1]);
}

#define SIMD_NATIVE_LOOKUP
SIMD_INLINE vu8 u8_shuffle16(const void* address, vu8 index) {
  return (vu8)wasm_i8x16_swizzle(wasm_v128_load(address), (v128_t)index);
}

struct byte_table {
  const uint8_t* entries;
};

SIMD_INLINE void byte_table_load(struct byte_table* table, const uint8_t entries[256]) {
  table->entries = entries;
}

// A load for each lane takes fewer instructions than a swizzle of each sixteenth of the table.
SIMD_INLINE vu8 u8_lookup(vu8 index, const struct byte_table* table) {
  return BY_LANE(vu8, table->entries[index[i]]);
}
