// V has no dot product. The fallback of dot.h becomes four multiply-adds by a scalar.
#pragma once

#include <riscv_vector.h>

#include "microkernels/simd/clang/core.h"

// The intrinsics' types have no size, so a cast to them would fix the length of a register. These
// go through memory, and serve only what the compiler's vector types cannot say.
SIMD_INLINE vuint8m2_t rvv_register(vu8 x) {
  return __riscv_vle8_v_u8m2((const uint8_t*)&x, SIMD_BYTES);
}

SIMD_INLINE vu8 rvv_bytes(vuint8m2_t x) {
  vu8 bytes;
  __riscv_vse8_v_u8m2((uint8_t*)&bytes, x, SIMD_BYTES);
  return bytes;
}

SIMD_INLINE vuint32m2_t rvv_words(vi32 x) {
  return __riscv_vreinterpret_v_u8m2_u32m2(rvv_register((vu8)x));
}

#define SIMD_NATIVE_PARTIAL
SIMD_INLINE vu8 u8_load_partial(const void* address, size_t size) {
  return rvv_bytes(__riscv_vle8_v_u8m2_tu(__riscv_vmv_v_x_u8m2(0, SIMD_BYTES), address, size));
}

SIMD_INLINE void u8_store_partial(void* address, vu8 x, size_t size) {
  __riscv_vse8_v_u8m2(address, rvv_register(x), size);
}

#define SIMD_NATIVE_PERMUTES
SIMD_INLINE void u32_unzip(vu32 first, vu32 second, vu32* even, vu32* odd) {
  *even = __builtin_shufflevector(first, second, 0, 2, 4, 6, 8, 10, 12, 14);
  *odd = __builtin_shufflevector(first, second, 1, 3, 5, 7, 9, 11, 13, 15);
}

SIMD_INLINE void u32_widen(vu32 x, vu32 halves[2]) {
  halves[0] = (vu32)SIMD_CONVERT(__builtin_shufflevector(x, x, 0, 1, 2, 3), vu64);
  halves[1] = (vu32)SIMD_CONVERT(__builtin_shufflevector(x, x, 4, 5, 6, 7), vu64);
}

SIMD_INLINE void i32_swap_lanes(vi32* a, vi32* b, int lane_bit) {
  const vi32 x = *a, y = *b;
  if (lane_bit == 0) {
    *a = __builtin_shufflevector(x, y, 0, 8, 2, 10, 4, 12, 6, 14);
    *b = __builtin_shufflevector(x, y, 1, 9, 3, 11, 5, 13, 7, 15);
  } else if (lane_bit == 1) {
    *a = __builtin_shufflevector(x, y, 0, 1, 8, 9, 4, 5, 12, 13);
    *b = __builtin_shufflevector(x, y, 2, 3, 10, 11, 6, 7, 14, 15);
  } else {
    *a = __builtin_shufflevector(x, y, 0, 1, 2, 3, 8, 9, 10, 11);
    *b = __builtin_shufflevector(x, y, 4, 5, 6, 7, 12, 13, 14, 15);
  }
}

#define SIMD_NATIVE_MASK_COUNT
SIMD_INLINE bool mask_any(vmask mask) { return __builtin_reduce_or(mask) != 0; }
SIMD_INLINE size_t mask_count(vmask mask) { return (size_t)-__builtin_reduce_add(mask); }

#define SIMD_NATIVE_COMPRESS
SIMD_INLINE vi32 i32_compress(vi32 x, vmask mask) {
  const vbool16_t keeps = __riscv_vmsne_vx_u32m2_b16(rvv_words(mask), 0, SIMD_LANES);
  const vuint32m2_t kept = __riscv_vcompress_vm_u32m2(rvv_words(x), keeps, SIMD_LANES);
  return (vi32)rvv_bytes(__riscv_vreinterpret_v_u32m2_u8m2(kept));
}

#define SIMD_NATIVE_FLOAT_MIN_MAX
SIMD_INLINE vf32 f32_maximum(vf32 a, vf32 b) { return __builtin_elementwise_maximum(a, b); }
SIMD_INLINE vf32 f32_minimum(vf32 a, vf32 b) { return __builtin_elementwise_minimum(a, b); }
SIMD_INLINE vf32 f32_at_least(vf32 x, vf32 bound) { return f32_select(x < bound, bound, x); }
SIMD_INLINE vf32 f32_at_most(vf32 x, vf32 bound) { return f32_select(bound < x, bound, x); }

#define SIMD_NATIVE_FMA
SIMD_INLINE vf32 f32_fma(vf32 a, vf32 b, vf32 c) { return __builtin_elementwise_fma(a, b, c); }

// The instruction saturates, and takes NaN to the greatest integer.
#define SIMD_NATIVE_TO_I32
SIMD_INLINE vi32 f32_to_i32(vf32 x) {
  const vfloat32m2_t floats = __riscv_vreinterpret_v_u32m2_f32m2(rvv_words((vi32)x));
  const vuint32m2_t whole =
      __riscv_vreinterpret_v_i32m2_u32m2(__riscv_vfcvt_x_f_v_i32m2(floats, SIMD_LANES));
  return (vi32)rvv_bytes(__riscv_vreinterpret_v_u32m2_u8m2(whole)) & f32_equal(x, x);
}

// The lanes of one vector and then of another, which have 8 or 16 each.
#define RVV_JOIN_8(a, b) \
  __builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define RVV_JOIN_16(a, b)                                                                         \
  __builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, \
                          19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31)

SIMD_INLINE vu8 rvv_narrow(const vu32 x[], int16_t offset, int32_t lowest) {
  vi32 clamped[SIMD_BLOCK_VECTORS];
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
    clamped[i] = __builtin_elementwise_min(
        __builtin_elementwise_max((vi32)x[i], i32(lowest - offset)), i32(lowest + 255 - offset));
  }
  return SIMD_CONVERT(
             RVV_JOIN_16(RVV_JOIN_8(clamped[0], clamped[1]), RVV_JOIN_8(clamped[2], clamped[3])),
             vu8) +
         (uint8_t)offset;
}

#define SIMD_NATIVE_NARROWING
SIMD_INLINE vu8 block_narrow_u8(const vu32 x[], int16_t offset) { return rvv_narrow(x, offset, 0); }

SIMD_INLINE vi8 block_narrow_i8(const vu32 x[], int16_t offset) {
  return (vi8)rvv_narrow(x, offset, -128);
}

#define SIMD_NATIVE_LOOKUP
SIMD_INLINE vu8 u8_shuffle16(const void* address, vu8 index) {
  const vuint8m2_t table = __riscv_vle8_v_u8m2(address, 16);
  return rvv_bytes(__riscv_vrgather_vv_u8m2(table, rvv_register(index), SIMD_BYTES));
}

struct byte_table {
  const uint8_t* entries;
};

SIMD_INLINE void byte_table_load(struct byte_table* table, const uint8_t entries[256]) {
  table->entries = entries;
}

SIMD_INLINE vu8 u8_lookup(vu8 index, const struct byte_table* table) {
  return rvv_bytes(__riscv_vluxei8_v_u8m2(table->entries, rvv_register(index), SIMD_BYTES));
}
