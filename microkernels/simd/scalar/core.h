// The SIMD layer one lane wide, in ISO C. It defines what each primitive means, but for those of
// portable/composed.h, which are written in these.
#pragma once

typedef double vf64;
typedef float vf32;
typedef int32_t vi32;
typedef uint32_t vu32;
typedef int16_t vi16;
typedef uint16_t vu16;
typedef int8_t vi8;
typedef uint8_t vu8;
// One truth value for each 32-bit lane.
typedef bool vmask;

// C's cast of each lane, to a type with as many lanes.
#define SIMD_CONVERT(x, type) ((type)(x))

// ---- A number in every lane ----

SIMD_INLINE vf32 f32(float x) { return x; }
SIMD_INLINE vi32 i32(int32_t x) { return x; }
SIMD_INLINE vu32 u32(uint32_t x) { return x; }
SIMD_INLINE vi16 i16(int16_t x) { return x; }
SIMD_INLINE vu16 u16(uint16_t x) { return x; }
SIMD_INLINE vi8 i8(int8_t x) { return x; }
SIMD_INLINE vu8 u8(uint8_t x) { return x; }
SIMD_INLINE vi32 i32_lane_index(void) { return 0; }

// ---- Memory. An address needs the alignment of one lane. ----

SIMD_INLINE vu8 u8_load(const void* address) { return *(const uint8_t*)address; }
SIMD_INLINE void u8_store(void* address, vu8 x) { *(uint8_t*)address = x; }

SIMD_INLINE vu16 u16_load(const void* address) { return *(const any16*)address; }
SIMD_INLINE vu32 u32_load(const void* address) { return *(const any32*)address; }
SIMD_INLINE void u16_store(void* address, vu16 x) { *(any16*)address = x; }
SIMD_INLINE void u32_store(void* address, vu32 x) { *(any32*)address = x; }

// The first `size` bytes of a vector, fewer than all. A load fills the rest with zeros.
SIMD_INLINE vu8 u8_load_partial(const void* address, size_t size) {
  return size ? u8_load(address) : 0;
}

SIMD_INLINE void u8_store_partial(void* address, vu8 x, size_t size) { memcpy(address, &x, size); }

// ---- Masks ----

SIMD_INLINE vmask mask_and(vmask a, vmask b) { return a & b; }
SIMD_INLINE vmask mask_or(vmask a, vmask b) { return a | b; }
SIMD_INLINE vmask mask_not(vmask mask) { return !mask; }
SIMD_INLINE bool mask_any(vmask mask) { return mask; }
SIMD_INLINE size_t mask_count(vmask mask) { return mask; }
SIMD_INLINE vu32 u32_add_one(vu32 x, vmask mask) { return x + mask; }
SIMD_INLINE vu32 u32_select(vmask mask, vu32 yes, vu32 no) { return mask ? yes : no; }
SIMD_INLINE vf32 f32_select(vmask mask, vf32 yes, vf32 no) { return mask ? yes : no; }

// ---- Integers. A shift count lies within the lane's width. ----

SIMD_INLINE vmask i32_less(vi32 a, vi32 b) { return a < b; }
SIMD_INLINE vmask i32_equal(vi32 a, vi32 b) { return a == b; }
SIMD_INLINE vi32 i32_min(vi32 a, vi32 b) { return a < b ? a : b; }
SIMD_INLINE vi32 i32_max(vi32 a, vi32 b) { return a > b ? a : b; }
SIMD_INLINE vu32 u32_min(vu32 a, vu32 b) { return a < b ? a : b; }
SIMD_INLINE vu32 u32_max(vu32 a, vu32 b) { return a > b ? a : b; }
SIMD_INLINE vu32 i32_abs(vi32 x) { return x < 0 ? 0u - (vu32)x : (vu32)x; }
SIMD_INLINE vu32 u32_leading_zeros(vu32 x) { return x ? (vu32)__builtin_clz(x) : 32; }
SIMD_INLINE vu32 u32_popcount(vu32 x) { return (vu32)__builtin_popcount(x); }

// The upper half of the 64-bit product.
SIMD_INLINE vi32 i32_multiply_high(vi32 a, vi32 b) { return (vi32)((int64_t)a * b >> 32); }
// For operands that fit 16 bits.
SIMD_INLINE vi32 i32_multiply_short(vi32 a, vi32 b) { return a * b; }
// For |b| > 1.
SIMD_INLINE vi32 i32_divide(vi32 a, vi32 b) { return a / b; }

// The even and the odd lanes of two vectors.
SIMD_INLINE void u32_unzip(vu32 first, vu32 second, vu32* even, vu32* odd) {
  *even = first;
  *odd = second;
}

// The lanes, each followed by a zero, in two vectors.
SIMD_INLINE void u32_widen(vu32 x, vu32 halves[2]) {
  halves[0] = x;
  halves[1] = 0;
}

// Swaps the lanes of *a whose number has this bit with the lanes of *b whose number lacks it.
SIMD_INLINE void i32_swap_lanes(vi32* a, vi32* b, int lane_bit) {}

// The mask's lanes, in order, and then anything.
SIMD_INLINE vi32 i32_compress(vi32 x, vmask mask) { return x; }

SIMD_INLINE int32_t i32_first(vi32 x) { return x; }

SIMD_INLINE vi16 i16_min(vi16 a, vi16 b) { return (vi16)i32_min(a, b); }
SIMD_INLINE vi16 i16_max(vi16 a, vi16 b) { return (vi16)i32_max(a, b); }
SIMD_INLINE vu16 u16_min(vu16 a, vu16 b) { return a < b ? a : b; }
SIMD_INLINE vu16 u16_max(vu16 a, vu16 b) { return a > b ? a : b; }
SIMD_INLINE vu16 u16_select_less(vi16 a, vi16 b, vu16 yes, vu16 no) { return a < b ? yes : no; }

SIMD_INLINE vu8 u8_min(vu8 a, vu8 b) { return a < b ? a : b; }
SIMD_INLINE vu8 u8_max(vu8 a, vu8 b) { return a > b ? a : b; }
SIMD_INLINE vi8 i8_min(vi8 a, vi8 b) { return (vi8)i32_min(a, b); }
SIMD_INLINE vi8 i8_max(vi8 a, vi8 b) { return (vi8)i32_max(a, b); }

// ---- Floats. Each result is rounded once, to nearest even. ----

SIMD_INLINE vu32 f32_bits(vf32 x) { return float_bits(x); }
SIMD_INLINE vf32 f32_from_bits(vu32 bits) { return float_from_bits(bits); }

SIMD_INLINE vmask f32_less(vf32 a, vf32 b) {
  int is_less = a < b;
#ifdef __hexagon__
  // LLVM 20 would turn a choice between a and b into sfmax or sfmin, which drop a NaN.
  __asm__("" : "+r"(is_less));
#endif
  return is_less;
}

SIMD_INLINE vmask f32_less_equal(vf32 a, vf32 b) { return a <= b; }
SIMD_INLINE vmask f32_equal(vf32 a, vf32 b) { return a == b; }
SIMD_INLINE vmask f32_is_nan(vf32 x) { return x != x; }

// A NaN in x passes, and the bound is a number. Where x and the bound are opposite zeros, the
// result is either of them, except that at least -0 and at most +0 leave x as it is.
SIMD_INLINE vf32 f32_at_least(vf32 x, vf32 bound) { return f32_less(x, bound) ? bound : x; }
SIMD_INLINE vf32 f32_at_most(vf32 x, vf32 bound) { return f32_less(bound, x) ? bound : x; }

// A NaN on either side passes, and -0 is below +0.
SIMD_INLINE vf32 f32_maximum(vf32 a, vf32 b) {
  if (a == b) return float_from_bits(float_bits(a) & float_bits(b));
  return f32_less(b, a) || f32_is_nan(a) ? a : b;
}

SIMD_INLINE vf32 f32_minimum(vf32 a, vf32 b) { return -f32_maximum(-a, -b); }

// f32_fma(a, b, c) is a * b + c.
#if defined(__x86_64__) && !defined(__FMA__)
// The product is exact in double, so rounding twice can only go wrong on an fp32 tie or in the
// subnormal range. That spares nearly every call to the C library's slow emulation.
// It is too long to inline.
SIMD_SHARED vf32 f32_fma(vf32 a, vf32 b, vf32 c) {
  const double sum = (double)a * b + c;
  uint64_t bits;
  memcpy(&bits, &sum, sizeof bits);
  if ((bits & 0x1FFFFFFF) != 0x10000000 && !(fabs(sum) < 0x1p-126 && sum != 0)) return (float)sum;
  return fmaf(a, b, c);
}
#else
SIMD_INLINE vf32 f32_fma(vf32 a, vf32 b, vf32 c) { return fmaf(a, b, c); }
#endif

SIMD_INLINE vf32 f32_sqrt(vf32 x) { return sqrtf(x); }

// rintf would be a call on most targets.
SIMD_INLINE vf32 f32_round(vf32 x) {
  return fabsf(x) < 0x1p23f ? copysignf(fabsf(x) + 0x1p23f - 0x1p23f, x) : x;
}

SIMD_INLINE vf32 f32_floor(vf32 x) { return floorf(x); }
SIMD_INLINE vf32 f32_ceil(vf32 x) { return ceilf(x); }
SIMD_INLINE vf32 f32_from_i32(vi32 x) { return (float)x; }

// Saturates, and takes NaN to 0.
SIMD_INLINE vi32 f32_to_i32(vf32 x) {
  if (f32_is_nan(x)) return 0;
  return x >= 0x1p31f ? INT32_MAX : (vi32)f32_round(f32_at_least(x, -0x1p31f));
}

// ---- Narrow elements to and from 32-bit lanes, in order. Each touches SIMD_LANES elements. ----

SIMD_INLINE vu32 u32_load_u8(const void* address) { return u8_load(address); }
SIMD_INLINE vu32 u32_load_i8(const void* address) { return (u32_load_u8(address) ^ 0x80u) - 0x80u; }

// The 16-bit elements are the lanes' upper halves; loading clears the lower ones.
SIMD_INLINE vu32 u32_load_upper16(const void* address) { return (vu32)u16_load(address) << 16; }
SIMD_INLINE void u32_store_upper16(void* address, vu32 x) { u16_store(address, (vu16)(x >> 16)); }

// The lanes are the bits of fp32 values.
#define SIMD_NATIVE_F16
#include "microkernels/simd/portable/soft_half.h"
SIMD_INLINE vu32 u32_load_f16(const void* address) { return soft_widen_half(u16_load(address)); }
SIMD_INLINE void u32_store_f16(void* address, vu32 x) {
  u16_store(address, soft_narrow_to_half(x));
}

// Adds an offset within +-255 to each signed lane of a block, and saturates the sum.
SIMD_INLINE vu8 block_narrow_u8(const vu32 x[], int16_t offset) {
  return (vu8)(i32_min(i32_max((vi32)x[0], -offset), 255 - offset) + offset);
}

SIMD_INLINE vi8 block_narrow_i8(const vu32 x[], int16_t offset) {
  return (vi8)(i32_min(i32_max((vi32)x[0], -128 - offset), 127 - offset) + offset);
}

// ---- Tables ----

// Picks each byte from the 16 at the address.
SIMD_INLINE vu8 u8_shuffle16(const void* address, vu8 index) {
  return ((const vu8*)address)[index];
}

// A 256-entry table, in the form that the ISA looks up fastest.
struct byte_table {
  const uint8_t* entries;
};

SIMD_INLINE void byte_table_load(struct byte_table* table, const uint8_t entries[256]) {
  table->entries = entries;
}

SIMD_INLINE vu8 u8_lookup(vu8 index, const struct byte_table* table) {
  return table->entries[index];
}
