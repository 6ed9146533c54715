#pragma once

#include <arm_neon.h>

#include "microkernels/simd/compress_tables.h"
#include "microkernels/simd/portable/masks.h"

#define SIMD_NATIVE_PARTIAL
SIMD_INLINE vu8 u8_load_partial(const void* address, size_t size) {
  const uint8_t* bytes = address;
  uint64_t first = 0, last = load_low_bytes(bytes + (size & 12), size);
  uint32_t word;
  if (size & 4) memcpy(&word, bytes + (size & 8), 4), last = last << 32 | word;
  if (size & 8) memcpy(&first, bytes, 8);
  return (vu8)(size & 8 ? (uint64x2_t){first, last} : (uint64x2_t){last, 0});
}

SIMD_INLINE void u8_store_partial(void* address, vu8 x, size_t size) {
  const uint64_t first = ((uint64x2_t)x)[0], second = ((uint64x2_t)x)[1];
  if (size & 8) memcpy(address, &first, 8);
  store_low_bytes((char*)address + (size & 8), size & 8 ? second : first, size);
}

#define SIMD_NATIVE_MIN_MAX
SIMD_INLINE vi32 i32_min(vi32 a, vi32 b) { return vminq_s32(a, b); }
SIMD_INLINE vi32 i32_max(vi32 a, vi32 b) { return vmaxq_s32(a, b); }
SIMD_INLINE vu32 u32_min(vu32 a, vu32 b) { return vminq_u32(a, b); }
SIMD_INLINE vu32 u32_max(vu32 a, vu32 b) { return vmaxq_u32(a, b); }
SIMD_INLINE vi16 i16_min(vi16 a, vi16 b) { return vminq_s16(a, b); }
SIMD_INLINE vi16 i16_max(vi16 a, vi16 b) { return vmaxq_s16(a, b); }
SIMD_INLINE vu16 u16_min(vu16 a, vu16 b) { return vminq_u16(a, b); }
SIMD_INLINE vu16 u16_max(vu16 a, vu16 b) { return vmaxq_u16(a, b); }
SIMD_INLINE vu8 u8_min(vu8 a, vu8 b) { return vminq_u8(a, b); }
SIMD_INLINE vu8 u8_max(vu8 a, vu8 b) { return vmaxq_u8(a, b); }
SIMD_INLINE vi8 i8_min(vi8 a, vi8 b) { return vminq_s8(a, b); }
SIMD_INLINE vi8 i8_max(vi8 a, vi8 b) { return vmaxq_s8(a, b); }

#define SIMD_NATIVE_ABS
#define SIMD_NATIVE_BIT_COUNTS
SIMD_INLINE vu32 i32_abs(vi32 x) { return (vu32)vabsq_s32(x); }
SIMD_INLINE vu32 u32_leading_zeros(vu32 x) { return vclzq_u32(x); }
SIMD_INLINE vu32 u32_popcount(vu32 x) { return vpaddlq_u16(vpaddlq_u8(vcntq_u8((vu8)x))); }

#define SIMD_NATIVE_MULTIPLY
SIMD_INLINE vi32 i32_multiply_short(vi32 a, vi32 b) { return a * b; }

SIMD_INLINE vi32 i32_multiply_high(vi32 a, vi32 b) {
  return vuzp2q_s32((vi32)vmull_s32(vget_low_s32(a), vget_low_s32(b)), (vi32)vmull_high_s32(a, b));
}

#define SIMD_NATIVE_PERMUTES
SIMD_INLINE void u32_unzip(vu32 first, vu32 second, vu32* even, vu32* odd) {
  *even = vuzp1q_u32(first, second);
  *odd = vuzp2q_u32(first, second);
}

SIMD_INLINE void u32_widen(vu32 x, vu32 halves[2]) {
  halves[0] = vzip1q_u32(x, u32(0));
  halves[1] = vzip2q_u32(x, u32(0));
}

SIMD_INLINE void i32_swap_lanes(vi32* a, vi32* b, int lane_bit) {
  const vi32 x = *a, y = *b;
  *a = lane_bit == 0 ? (vi32)vtrn1q_s32(x, y) : (vi32)vtrn1q_s64((int64x2_t)x, (int64x2_t)y);
  *b = lane_bit == 0 ? (vi32)vtrn2q_s32(x, y) : (vi32)vtrn2q_s64((int64x2_t)x, (int64x2_t)y);
}

// One sum gives both the mask's four bits and, above them, their count.
SIMD_INLINE uint32_t neon_mask_summary(vmask mask) {
  return vaddvq_u32((vu32)mask & (vu32){17, 18, 20, 24});
}

#define SIMD_NATIVE_MASK_COUNT
SIMD_INLINE bool mask_any(vmask mask) { return vmaxvq_u32((vu32)mask) != 0; }
SIMD_INLINE size_t mask_count(vmask mask) { return neon_mask_summary(mask) >> 4; }

#define SIMD_NATIVE_COMPRESS
SIMD_INLINE vi32 i32_compress(vi32 x, vmask mask) {
  return (vi32)vqtbl1q_u8((vu8)x, u8_load(compress_bytes[neon_mask_summary(mask) & 15]));
}

#define SIMD_NATIVE_FLOAT_MIN_MAX
SIMD_INLINE vf32 f32_maximum(vf32 a, vf32 b) { return vmaxq_f32(a, b); }
SIMD_INLINE vf32 f32_minimum(vf32 a, vf32 b) { return vminq_f32(a, b); }
SIMD_INLINE vf32 f32_at_least(vf32 x, vf32 bound) { return vmaxq_f32(x, bound); }
SIMD_INLINE vf32 f32_at_most(vf32 x, vf32 bound) { return vminq_f32(x, bound); }

#define SIMD_NATIVE_IS_NAN
#define SIMD_NATIVE_FMA
#define SIMD_NATIVE_SQRT
#define SIMD_NATIVE_ROUNDING
#define SIMD_NATIVE_TO_I32
SIMD_INLINE vmask f32_is_nan(vf32 x) { return (vmask)~vceqq_f32(x, x); }
SIMD_INLINE vf32 f32_fma(vf32 a, vf32 b, vf32 c) { return vfmaq_f32(c, a, b); }
SIMD_INLINE vf32 f32_sqrt(vf32 x) { return vsqrtq_f32(x); }
SIMD_INLINE vf32 f32_round(vf32 x) { return vrndnq_f32(x); }
SIMD_INLINE vf32 f32_floor(vf32 x) { return vrndmq_f32(x); }
SIMD_INLINE vf32 f32_ceil(vf32 x) { return vrndpq_f32(x); }
SIMD_INLINE vi32 f32_to_i32(vf32 x) { return vcvtnq_s32_f32(x); }

SIMD_INLINE uint16x4_t neon_load_four16(const void* address) {
  uint16x4_t halves;
  memcpy(&halves, address, sizeof halves);
  return halves;
}

SIMD_INLINE void neon_store_four16(void* address, uint16x4_t halves) {
  memcpy(address, &halves, sizeof halves);
}

#define SIMD_NATIVE_WIDENING
SIMD_INLINE vu32 u32_load_u8(const void* address) {
  uint32_t bytes;
  memcpy(&bytes, address, sizeof bytes);
  return vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(bytes))));
}

SIMD_INLINE vu32 u32_load_i8(const void* address) {
  uint32_t bytes;
  memcpy(&bytes, address, sizeof bytes);
  return (vu32)vmovl_s16(vget_low_s16(vmovl_s8(vcreate_s8(bytes))));
}

SIMD_INLINE vu32 u32_load_upper16(const void* address) {
  return vshll_n_u16(neon_load_four16(address), 16);
}

SIMD_INLINE void u32_store_upper16(void* address, vu32 x) {
  neon_store_four16(address, vshrn_n_u32(x, 16));
}

#define SIMD_NATIVE_F16
SIMD_INLINE vu32 u32_load_f16(const void* address) {
  return (vu32)vcvt_f32_f16((float16x4_t)neon_load_four16(address));
}

SIMD_INLINE void u32_store_f16(void* address, vu32 x) {
  neon_store_four16(address, (uint16x4_t)vcvt_f16_f32((vf32)x));
}

#define SIMD_NATIVE_BLOCK_LOADS
SIMD_INLINE void block_load_u8(const void* address, vu32 x[]) {
  const uint8x16_t bytes = u8_load(address);
  const uint16x8_t halves[] = {vmovl_u8(vget_low_u8(bytes)), vmovl_high_u8(bytes)};
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    x[2 * i] = vmovl_u16(vget_low_u16(halves[i]));
    x[2 * i + 1] = vmovl_high_u16(halves[i]);
  }
}

SIMD_INLINE void block_load_upper16(const void* address, vu32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    const uint16x8_t halves = u16_load((const char*)address + 16 * i);
    x[2 * i] = vshll_n_u16(vget_low_u16(halves), 16);
    x[2 * i + 1] = vshll_high_n_u16(halves, 16);
  }
}

SIMD_INLINE void block_load_i8(const void* address, vu32 x[]) {
  const int8x16_t bytes = (vi8)u8_load(address);
  const int16x8_t halves[] = {vmovl_s8(vget_low_s8(bytes)), vmovl_high_s8(bytes)};
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    x[2 * i] = (vu32)vmovl_s16(vget_low_s16(halves[i]));
    x[2 * i + 1] = (vu32)vmovl_high_s16(halves[i]);
  }
}

#define SIMD_NATIVE_BLOCK_STORE_UPPER16
SIMD_INLINE void block_store_upper16(void* address, const vu32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    u16_store((char*)address + 16 * i, vuzp2q_u16((vu16)x[2 * i], (vu16)x[2 * i + 1]));
  }
}

#define SIMD_NATIVE_BLOCK_F16
SIMD_INLINE void block_load_f16(const void* address, vu32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    const float16x8_t halves = (float16x8_t)u16_load((const char*)address + 16 * i);
    x[2 * i] = (vu32)vcvt_f32_f16(vget_low_f16(halves));
    x[2 * i + 1] = (vu32)vcvt_high_f32_f16(halves);
  }
}

SIMD_INLINE void block_store_f16(void* address, const vu32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    const float16x8_t halves = vcvt_high_f16_f32(vcvt_f16_f32((vf32)x[2 * i]), (vf32)x[2 * i + 1]);
    u16_store((char*)address + 16 * i, (vu16)halves);
  }
}

SIMD_INLINE int16x8_t neon_pack_and_offset(const vu32 x[], int16_t offset) {
  return vqaddq_s16(vqmovn_high_s32(vqmovn_s32((vi32)x[0]), (vi32)x[1]), i16(offset));
}

#define SIMD_NATIVE_NARROWING
SIMD_INLINE vu8 block_narrow_u8(const vu32 x[], int16_t offset) {
  return vqmovun_high_s16(vqmovun_s16(neon_pack_and_offset(x, offset)),
                          neon_pack_and_offset(x + 2, offset));
}

SIMD_INLINE vi8 block_narrow_i8(const vu32 x[], int16_t offset) {
  return vqmovn_high_s16(vqmovn_s16(neon_pack_and_offset(x, offset)),
                         neon_pack_and_offset(x + 2, offset));
}

#define SIMD_NATIVE_AFFINE
SIMD_INLINE vu8 u8_affine(vu8 x, int16_t origin, int16_t prescale, const int16_t multipliers[2],
                          bool bends, int16_t offset) {
  const uint8x16_t origins = u8((uint8_t)origin);
  vi16 halves[] = {(vi16)vsubl_u8(vget_low_u8(x), vget_low_u8(origins)),
                   (vi16)vsubl_high_u8(x, origins)};
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    halves[i] = vqaddq_s16(
        vqrdmulhq_s16(halves[i] * prescale, affine_multiplier(halves[i], multipliers, bends)),
        i16(offset));
  }
  return vqmovun_high_s16(vqmovun_s16(halves[0]), halves[1]);
}

// a * weights[0] + b * weights[1], for one half of the bytes.
SIMD_INLINE int16x8_t neon_weigh(size_t half, vi8 a, vi8 b, const vi8 weights[2]) {
  if (half == 1) return vmlal_high_s8(vmull_high_s8(a, weights[0]), b, weights[1]);
  return vmlal_s8(vmull_s8(vget_low_s8(a), vget_low_s8(weights[0])), vget_low_s8(b),
                  vget_low_s8(weights[1]));
}

SIMD_INLINE vu8 neon_saturate(int16x8_t low, int16x8_t high, bool is_unsigned) {
  return is_unsigned ? (vu8)vqmovun_high_s16(vqmovun_s16(low), high)
                     : (vu8)vqmovn_high_s16(vqmovn_s16(low), high);
}

// In 16-bit lanes: the weights are three 7-bit digits each, and a carry runs up through the three
// partial sums.
#define SIMD_NATIVE_WEIGHTED_SUM
SIMD_INLINE vu8 i8_weighted_sum(vi8 a, vi8 b, const int32_t weights[2], int32_t bias, int32_t shift,
                                int16_t offset, bool is_unsigned) {
  int16x8_t halves[2];
  SIMD_UNROLLED
  for (size_t half = 0; half < 2; half++) {
    int16x8_t sum = i16(0);
    SIMD_UNROLLED
    for (int digit = 0; digit < 3; digit++) {
      const vi8 digits[] = {i8((int8_t)(weights[0] >> 7 * digit & 127)),
                            i8((int8_t)(weights[1] >> 7 * digit & 127))};
      int16x8_t part = neon_weigh(half, a, b, digits);
      if (digit == 1) part += i16((int16_t)(bias >> 7 & 127));
      sum = digit == 0 ? part : vsraq_n_s16(part, sum, 7);
    }
    sum = vqaddq_s16(sum, i16((int16_t)(bias >> 14)));
    halves[half] = vshlq_s16(sum, i16((int16_t)(14 - shift))) + offset;
  }
  return neon_saturate(halves[0], halves[1], is_unsigned);
}

// ---- The feature "widening": arithmetic that widens its operands as it goes ----

// One half of the codes, less their zero point.
SIMD_INLINE int16x8_t neon_steps(size_t half, vu8 codes, int32_t zero_point, bool is_unsigned) {
  const vu8 zero = u8((uint8_t)zero_point);
  if (is_unsigned)
    return (vi16)(half ? vsubl_high_u8(codes, zero)
                       : vsubl_u8(vget_low_u8(codes), vget_low_u8(zero)));
  return half ? vsubl_high_s8((vi8)codes, (vi8)zero)
              : vsubl_s8(vget_low_s8((vi8)codes), vget_low_s8((vi8)zero));
}

#define SIMD_HAS_WIDENING
// offset + rne(f((a - zero_points[0]) * (b - zero_points[1]) * factor)), saturated. The factor is
// from 2^-30 to 2^10, and if `is_small` at most 1/2.
SIMD_INLINE vu8 u8_scaled_product(vu8 a, vu8 b, const int32_t zero_points[2], float factor,
                                  bool is_small, int16_t offset, bool is_unsigned) {
  int16x8_t halves[2];
  SIMD_UNROLLED
  for (size_t half = 0; half < 2; half++) {
    const int16x8_t x = neon_steps(half, a, zero_points[0], is_unsigned),
                    y = neon_steps(half, b, zero_points[1], is_unsigned);
    const vf32 low = f32_from_i32(vmull_s16(vget_low_s16(x), vget_low_s16(y))) * factor,
               high = f32_from_i32(vmull_high_s16(x, y)) * factor;
    if (is_small) {
      // The addition rounds, and runs on more pipes than a conversion. The steps fit 16 bits, and
      // are the sum's lowest.
      halves[half] =
          vqaddq_s16(vuzp1q_s16((vi16)(low + 0x1.8p23f), (vi16)(high + 0x1.8p23f)), i16(offset));
    } else {
      halves[half] =
          neon_pack_and_offset((vu32[]){(vu32)f32_to_i32(low), (vu32)f32_to_i32(high)}, offset);
    }
  }
  return neon_saturate(halves[0], halves[1], is_unsigned);
}

// A block of codes less their zero point, as floats. Zipping puts each code in the lowest bits of
// 2^23, which takes no conversion.
SIMD_INLINE void block_steps(vu8 codes, int32_t zero_point, bool is_unsigned, vf32 steps[]) {
  const vf32 zero = f32(0x1p23f + (float)(zero_point + (is_unsigned ? 0 : 128)));
  if (!is_unsigned) codes ^= 0x80;
  const vu16 halves[] = {(vu16)vzip1q_u8(codes, u8(0)), (vu16)vzip2q_u8(codes, u8(0))};
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    steps[2 * i] = (vf32)vzip1q_u16(halves[i], u16(0x4B00)) - zero;
    steps[2 * i + 1] = (vf32)vzip2q_u16(halves[i], u16(0x4B00)) - zero;
  }
}

#ifdef SIMD_FEATURE_FP16
// These round once. fp32 has enough bits for a second rounding to give the same.
SIMD_INLINE vu16 f16_add(vu16 a, vu16 b) { return (vu16)((float16x8_t)a + (float16x8_t)b); }
SIMD_INLINE vu16 f16_subtract(vu16 a, vu16 b) { return (vu16)((float16x8_t)a - (float16x8_t)b); }
SIMD_INLINE vu16 f16_multiply(vu16 a, vu16 b) { return (vu16)((float16x8_t)a * (float16x8_t)b); }
SIMD_INLINE vu16 f16_divide(vu16 a, vu16 b) { return (vu16)((float16x8_t)a / (float16x8_t)b); }
SIMD_INLINE vu16 f16_sqrt(vu16 x) { return (vu16)vsqrtq_f16((float16x8_t)x); }
SIMD_INLINE vu16 f16_round(vu16 x) { return (vu16)vrndnq_f16((float16x8_t)x); }
SIMD_INLINE vu16 f16_floor(vu16 x) { return (vu16)vrndmq_f16((float16x8_t)x); }
SIMD_INLINE vu16 f16_ceil(vu16 x) { return (vu16)vrndpq_f16((float16x8_t)x); }
SIMD_INLINE vu16 f16_maximum(vu16 a, vu16 b) {
  return (vu16)vmaxq_f16((float16x8_t)a, (float16x8_t)b);
}
SIMD_INLINE vu16 f16_minimum(vu16 a, vu16 b) {
  return (vu16)vminq_f16((float16x8_t)a, (float16x8_t)b);
}
#endif

#define SIMD_NATIVE_LOOKUP
SIMD_INLINE vu8 u8_shuffle16(const void* address, vu8 index) {
  return vqtbl1q_u8(u8_load(address), index);
}

// Not an array, whose quarters gcc would copy from register to register before each lookup.
struct byte_table {
  uint8x16x4_t first, second, third, fourth;
};

SIMD_INLINE void byte_table_load(struct byte_table* table, const uint8_t entries[256]) {
  table->first = vld1q_u8_x4(entries);
  table->second = vld1q_u8_x4(entries + 64);
  table->third = vld1q_u8_x4(entries + 128);
  table->fourth = vld1q_u8_x4(entries + 192);
}

// An index beyond a quarter leaves its lane as it was.
SIMD_INLINE vu8 u8_lookup(vu8 index, const struct byte_table* table) {
  vu8 y = vqtbl4q_u8(table->first, index);
  y = vqtbx4q_u8(y, table->second, index -= 64);
  y = vqtbx4q_u8(y, table->third, index -= 64);
  y = vqtbx4q_u8(y, table->fourth, index - 64);
  return y;
}
