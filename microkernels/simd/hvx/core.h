#pragma once

#include <hexagon_types.h>
#include <hvx_hexagon_protos.h>

#include "microkernels/simd/portable/masks.h"

typedef HVX_Vector vint;

SIMD_INLINE void hvx_split(HVX_VectorPair pair, vu32 x[]) {
  x[0] = (vu32)Q6_V_lo_W(pair);
  x[1] = (vu32)Q6_V_hi_W(pair);
}

#define SIMD_NATIVE_PARTIAL
SIMD_INLINE vu8 u8_load_partial(const void* address, size_t size) {
  vu8 x = u8(0);
  // If it knows the size, LLVM 20 may read a whole vector and mask it.
  __asm__("" : "+r"(size));
  memcpy(&x, address, size);
  return x;
}

SIMD_INLINE void u8_store_partial(void* address, vu8 x, size_t size) { memcpy(address, &x, size); }

#define SIMD_NATIVE_ABS
#define SIMD_NATIVE_BIT_COUNTS
SIMD_INLINE vu32 i32_abs(vi32 x) { return (vu32)Q6_Vw_vabs_Vw((vint)x); }
SIMD_INLINE vu32 u32_leading_zeros(vu32 x) { return (vu32)Q6_Vuw_vcl0_Vuw((vint)x); }

SIMD_INLINE vu32 u32_popcount(vu32 x) {
  return (vu32)Q6_Vw_vdmpy_VhRb(Q6_Vh_vpopcount_Vh((vint)x), 0x01010101);
}

#define SIMD_NATIVE_MULTIPLY_WIDE
SIMD_INLINE vi32 i32_multiply_wide(vi32 a, vi32 b, vu32* low) {
  const HVX_VectorPair product =
      Q6_W_vmpyoacc_WVwVh(Q6_W_vmpye_VwVuh((vint)a, (vint)b), (vint)a, (vint)b);
  *low = (vu32)Q6_V_lo_W(product);
  return (vi32)Q6_V_hi_W(product);
}

#define SIMD_NATIVE_MULTIPLY
SIMD_INLINE vi32 i32_multiply_high(vi32 a, vi32 b) {
  vu32 low;
  return i32_multiply_wide(a, b, &low);
}

SIMD_INLINE vi32 i32_multiply_short(vi32 a, vi32 b) {
  return (vi32)Q6_V_lo_W(Q6_Ww_vmpy_VhVh((vint)a, (vint)b));
}

#define SIMD_NATIVE_PERMUTES
SIMD_INLINE void u32_unzip(vu32 first, vu32 second, vu32* even, vu32* odd) {
  const HVX_VectorPair dealt = Q6_W_vdeal_VVR((vint)second, (vint)first, -4);
  *even = (vu32)Q6_V_lo_W(dealt);
  *odd = (vu32)Q6_V_hi_W(dealt);
}

SIMD_INLINE void u32_widen(vu32 x, vu32 halves[2]) {
  hvx_split(Q6_W_vshuff_VVR(Q6_V_vzero(), (vint)x, -4), halves);
}

SIMD_INLINE void i32_swap_lanes(vi32* a, vi32* b, int lane_bit) {
  const HVX_VectorPair swapped = Q6_W_vshuff_VVR((vint)*b, (vint)*a, 4 << lane_bit);
  *a = (vi32)Q6_V_lo_W(swapped);
  *b = (vi32)Q6_V_hi_W(swapped);
}

// For each lane, how many of the mask's lanes there are up to and including it.
SIMD_INLINE vi32 hvx_running_count(vmask mask) {
  return (vi32)Q6_Vw_prefixsum_Q(Q6_Q_vcmp_gt_VwVw(Q6_V_vzero(), (vint)mask)) >> 2;
}

#define SIMD_NATIVE_MASK_COUNT
SIMD_INLINE size_t mask_count(vmask mask) {
  return (size_t)hvx_running_count(mask)[SIMD_LANES - 1];
}

// LLVM 20 gets __builtin_reduce_or of a comparison wrong.
SIMD_INLINE bool mask_any(vmask mask) {
  SIMD_UNROLLED
  for (int bytes = 64; bytes >= 4; bytes /= 2) mask |= (vmask)Q6_V_vror_VR((vint)mask, bytes);
  return mask[0] != 0;
}

#define SIMD_NATIVE_COMPRESS
// Each lane has a distance to go, and goes it one bit at a time. From the lowest bit up, no two
// meet.
SIMD_INLINE vi32 i32_compress(vi32 x, vmask mask) {
  vi32 distances = (i32_lane_index() + 1 - hvx_running_count(mask)) & mask;
  SIMD_UNROLLED
  for (int lane_bit = 0; lane_bit < 5; lane_bit++) {
    const int step = 1 << lane_bit;
    const vi32 coming = (vi32)Q6_V_vror_VR((vint)distances, 4 * step);
    const vmask arrives = (coming & step) != 0;
    x = (vi32)u32_select(arrives, (vu32)Q6_V_vror_VR((vint)x, 4 * step), (vu32)x);
    distances =
        (vi32)u32_select(arrives, (vu32)coming, (vu32)(distances & ((distances & step) == 0)));
  }
  return x;
}

#define SIMD_NATIVE_BLOCK_LOADS
SIMD_INLINE void block_load_u8(const void* address, vu32 x[]) {
  const HVX_VectorPair halves = Q6_Wuh_vunpack_Vub((vint)u8_load(address));
  hvx_split(Q6_Wuw_vunpack_Vuh(Q6_V_lo_W(halves)), x);
  hvx_split(Q6_Wuw_vunpack_Vuh(Q6_V_hi_W(halves)), x + 2);
}

SIMD_INLINE void block_load_upper16(const void* address, vu32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    const vint halves = (vint)u16_load((const char*)address + SIMD_BYTES * i);
    hvx_split(Q6_W_vshuff_VVR(halves, Q6_V_vzero(), -2), x + 2 * i);
  }
}

SIMD_INLINE void block_load_i8(const void* address, vu32 x[]) {
  const HVX_VectorPair halves = Q6_Wh_vunpack_Vb((vint)u8_load(address));
  hvx_split(Q6_Ww_vunpack_Vh(Q6_V_lo_W(halves)), x);
  hvx_split(Q6_Ww_vunpack_Vh(Q6_V_hi_W(halves)), x + 2);
}

#define SIMD_NATIVE_BLOCK_STORE_UPPER16
SIMD_INLINE void block_store_upper16(void* address, const vu32 x[]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    u16_store((char*)address + SIMD_BYTES * i,
              (vu16)Q6_Vh_vpacko_VwVw((vint)x[2 * i + 1], (vint)x[2 * i]));
  }
}

SIMD_INLINE vint hvx_pack_and_offset(const vu32 x[], int16_t offset) {
  return Q6_Vh_vadd_VhVh_sat(Q6_Vh_vpack_VwVw_sat((vint)x[1], (vint)x[0]), (vint)i16(offset));
}

#define SIMD_NATIVE_NARROWING
SIMD_INLINE vu8 block_narrow_u8(const vu32 x[], int16_t offset) {
  return (vu8)Q6_Vub_vpack_VhVh_sat(hvx_pack_and_offset(x + 2, offset),
                                    hvx_pack_and_offset(x, offset));
}

SIMD_INLINE vi8 block_narrow_i8(const vu32 x[], int16_t offset) {
  return (vi8)Q6_Vb_vpack_VhVh_sat(hvx_pack_and_offset(x + 2, offset),
                                   hvx_pack_and_offset(x, offset));
}

#define SIMD_NATIVE_AFFINE
SIMD_INLINE vu8 u8_affine(vu8 x, int16_t origin, int16_t prescale, const int16_t multipliers[2],
                          bool bends, int16_t offset) {
  // The subtraction parts the even bytes from the odd ones, and the saturation rejoins them.
  vu32 halves[2];
  hvx_split(Q6_Wh_vsub_VubVub((vint)x, (vint)u8((uint8_t)origin)), halves);
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++) {
    const vint steps =
        Q6_Vh_vmpy_VhVh_s1_rnd_sat((vint)((vi16)halves[i] * prescale),
                                   (vint)affine_multiplier((vi16)halves[i], multipliers, bends));
    halves[i] = (vu32)Q6_Vh_vadd_VhVh_sat(steps, (vint)i16(offset));
  }
  return (vu8)Q6_Vub_vsat_VhVh((vint)halves[1], (vint)halves[0]);
}

#define SIMD_NATIVE_LOOKUP
SIMD_INLINE vu8 u8_shuffle16(const void* address, vu8 index) {
  vu8 entries = u8(0);
  memcpy(&entries, address, 16);
  return (vu8)Q6_Vb_vlut32_VbVbR((vint)index, Q6_Vb_vshuff_Vb((vint)entries), 0);
}

// vlut32 reads 32 entries from the even or the odd bytes of a vector, hence the shuffle.
struct byte_table {
  vint halves[2];
};

SIMD_INLINE void byte_table_load(struct byte_table* table, const uint8_t entries[256]) {
  SIMD_UNROLLED
  for (size_t i = 0; i < 2; i++)
    table->halves[i] = Q6_Vb_vshuff_Vb((vint)u8_load(entries + 128 * i));
}

SIMD_INLINE vu8 u8_lookup(vu8 index, const struct byte_table* table) {
  vint y = Q6_Vb_vlut32_VbVbR((vint)index, table->halves[0], 0);
  SIMD_UNROLLED
  for (int i = 1; i < 8; i++) y = Q6_Vb_vlut32or_VbVbVbR(y, (vint)index, table->halves[i / 4], i);
  return (vu8)y;
}

// The rest is built on the fallbacks.
#define SIMD_NATIVE_DIVIDE
#include "microkernels/simd/portable/integer.h"
#include "microkernels/simd/portable/soft_half.h"

// Long division. The dividend leaves `digits` at the top as the quotient enters at the bottom.
SIMD_INLINE vi32 i32_divide(vi32 a, vi32 b) {
  const vu32 divisor = i32_abs(b), flips = (vu32)((a ^ b) >> 31);
  vu32 digits = i32_abs(a), rest = u32(0);
  for (int bit = 0; bit < 32; bit++) {
    rest = rest + rest + (digits >> 31);
    digits = digits + digits - (vu32)(rest >= divisor);
    rest = u32_min(rest, rest - divisor);
  }
  return (vi32)((digits ^ flips) - flips);
}

#define SIMD_NATIVE_BLOCK_F16
SIMD_INLINE void block_load_f16(const void* address, vu32 x[]) {
  block_load_upper16(address, x);
  SIMD_UNROLLED
  for (size_t i = 0; i < 4; i++) x[i] = soft_widen_half(x[i] >> 16);
}

SIMD_INLINE void block_store_f16(void* address, const vu32 x[]) {
  vu32 halves[4];
  SIMD_UNROLLED
  for (size_t i = 0; i < 4; i++) halves[i] = soft_narrow_to_half(x[i]) << 16;
  block_store_upper16(address, halves);
}
