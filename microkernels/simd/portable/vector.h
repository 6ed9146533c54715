// The types of every vector ISA, and the primitives that need nothing but those.
#pragma once

typedef int64_t vi64 __attribute__((vector_size(SIMD_BYTES)));
typedef uint64_t vu64 __attribute__((vector_size(SIMD_BYTES)));
typedef int32_t vi32 __attribute__((vector_size(SIMD_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(SIMD_BYTES)));
typedef int16_t vi16 __attribute__((vector_size(SIMD_BYTES)));
typedef uint16_t vu16 __attribute__((vector_size(SIMD_BYTES)));
typedef int8_t vi8 __attribute__((vector_size(SIMD_BYTES)));
typedef uint8_t vu8 __attribute__((vector_size(SIMD_BYTES)));
typedef double vf64 __attribute__((vector_size(2 * SIMD_BYTES)));

#define SIMD_CONVERT(x, type) __builtin_convertvector(x, type)

// The vector whose lane i has this value.
#define BY_LANE(type, value)                                                           \
  __extension__({                                                                      \
    type lanes_ = {0};                                                                 \
    SIMD_UNROLLED                                                                      \
    for (size_t i = 0; i < sizeof lanes_ / sizeof lanes_[0]; i++) lanes_[i] = (value); \
    lanes_;                                                                            \
  })

// The bits of `yes` where those of a comparison's result are set, and elsewhere those of `no`.
#define BLEND(type, holds, yes, no) (((yes) & (type)(holds)) | ((no) & ~(type)(holds)))

SIMD_INLINE vi32 i32(int32_t x) { return (vi32){0} + x; }
SIMD_INLINE vu32 u32(uint32_t x) { return (vu32){0} + x; }
SIMD_INLINE vi16 i16(int16_t x) { return (vi16){0} + x; }
SIMD_INLINE vu16 u16(uint16_t x) { return (vu16){0} + x; }
SIMD_INLINE vi8 i8(int8_t x) { return (vi8){0} + x; }
SIMD_INLINE vu8 u8(uint8_t x) { return (vu8){0} + x; }

#if SIMD_HAS_FLOAT
typedef float vf32 __attribute__((vector_size(SIMD_BYTES)));
SIMD_INLINE vu32 f32_bits(vf32 x) { return (vu32)x; }
SIMD_INLINE vf32 f32_from_bits(vu32 bits) { return (vf32)bits; }
SIMD_INLINE vf32 f32_from_i32(vi32 x) { return SIMD_CONVERT(x, vf32); }
#else
// A struct, so that float arithmetic does not compile.
typedef struct {
  vu32 bits;
} vf32;
SIMD_INLINE vu32 f32_bits(vf32 x) { return x.bits; }
SIMD_INLINE vf32 f32_from_bits(vu32 bits) { return (vf32){bits}; }
#endif

SIMD_INLINE vf32 f32(float x) { return f32_from_bits(u32(float_bits(x))); }

// With memcpy instead, a kernel that only copies would call it for every vector on Hexagon.
typedef vu8 __attribute__((aligned(1), may_alias)) unaligned_vu8;
SIMD_INLINE vu8 u8_load(const void* address) { return *(const unaligned_vu8*)address; }
SIMD_INLINE vu16 u16_load(const void* address) { return (vu16)u8_load(address); }
SIMD_INLINE vu32 u32_load(const void* address) { return (vu32)u8_load(address); }
SIMD_INLINE void u8_store(void* address, vu8 x) { *(unaligned_vu8*)address = x; }
SIMD_INLINE void u16_store(void* address, vu16 x) { u8_store(address, (vu8)x); }
SIMD_INLINE void u32_store(void* address, vu32 x) { u8_store(address, (vu8)x); }

// For an ISA's u8_affine: the multiplier of each lane.
SIMD_INLINE vi16 affine_multiplier(vi16 steps, const int16_t multipliers[2], bool bends) {
  if (!bends) return i16(multipliers[1]);
  return (steps >> 15 & (int16_t)(multipliers[0] ^ multipliers[1])) ^ multipliers[1];
}

SIMD_INLINE int32_t i32_first(vi32 x) { return x[0]; }

SIMD_INLINE vi32 i32_lane_index(void) {
  static const int32_t indices[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                    16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
  return (vi32)u32_load(indices);
}
