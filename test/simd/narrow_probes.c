#include "test/simd/probe.h"

// The statement sees the operand as `block`.
#define ON_BLOCK(primitive, statement) \
  PROBE(primitive) {                   \
    vu32 block[SIMD_BLOCK_VECTORS];    \
    memcpy(block, x[0], sizeof block); \
    statement;                         \
  }

// Each of these two is a probe of one vector's primitive, and one of a block's.
#define LOADS(kind, size)                                                                     \
  LANEWISE(u32_load_##kind, 32, u32_load_##kind((const char*)x[0] + i * SIMD_LANES * (size))) \
  PROBE(block_load_##kind) {                                                                  \
    vu32 block[SIMD_BLOCK_VECTORS];                                                           \
    block_load_##kind(x[0], block);                                                           \
    memcpy(y, block, sizeof block);                                                           \
  }

#define STORES(kind)                                                                        \
  ON_BLOCK(u32_store_##kind, for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)                \
                                 u32_store_##kind((char*)y + i * SIMD_LANES * 2, block[i])) \
  ON_BLOCK(block_store_##kind, block_store_##kind(y, block))

LOADS(u8, 1)
LOADS(i8, 1)
LOADS(upper16, 2)
LOADS(f16, 2)
STORES(upper16)
STORES(f16)
ON_BLOCK(block_narrow_u8, PUT(y, 0, block_narrow_u8(block, (int16_t)n[0])))
ON_BLOCK(block_narrow_i8, PUT(y, 0, block_narrow_i8(block, (int16_t)n[0])))

#ifdef SIMD_HAS_F16_IN_HALF_VECTORS
enum { half_vector = sizeof(vu32) / 2 };

PROBE(f32_to_f16) {
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
    const vu32 halves = f32_to_f16(A(vf32));
    memcpy((char*)y + i * half_vector, &halves, half_vector);
  }
}

// By way of memory that has the alignment that it needs.
PROBE(f32_stream_f16) {
  vu32 halves[SIMD_BLOCK_VECTORS / 2];
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    f32_stream_f16((char*)halves + i * half_vector, A(vf32));
  memcpy(y, halves, sizeof halves);
}
#endif

// The numbers are the two multipliers, whether it bends, the origin, the prescale and the offset.
#define MULTIPLIERS ((const int16_t[]){(int16_t)n[0], (int16_t)n[1]})
LANEWISE(u8_affine, 8,
         u8_affine(A(vu8), (int16_t)n[3], (int16_t)n[4], MULTIPLIERS, n[2], (int16_t)n[5]))

#if SIMD_LANES > 1
LANEWISE(affine_multiplier, 16, affine_multiplier(A(vi16), MULTIPLIERS, n[2]))
#endif

LANEWISE(i8_weighted_sum, 8, i8_weighted_sum(A(vi8), B(vi8), n, n[2], n[3], (int16_t)n[4], n[5]))

#ifdef SIMD_HAS_WIDENING
// The numbers are whether the codes are unsigned, three zero points and the factor.
LANEWISE(u8_scaled_product, 8,
         u8_scaled_product(A(vu8), B(vu8), n + 1, float_from_bits(n[4]),
                           float_from_bits(n[4]) <= 0.5f, (int16_t)n[3], n[0]))

PROBE(block_steps) {
  vf32 steps[SIMD_BLOCK_VECTORS];
  block_steps(GET(vu8, x[0], 0), n[1], n[0], steps);
  memcpy(y, steps, sizeof steps);
}
#endif

PROBE(u8_shuffle16) { PUT(y, 0, u8_shuffle16(x[0], GET(vu8, x[1], 0))); }

SIMD_INLINE vu8 looked_up(const uint8_t* entries, vu8 index) {
  struct byte_table table;
  byte_table_load(&table, entries);
  return u8_lookup(index, &table);
}
PROBE(byte_table_load) { PUT(y, 0, looked_up(x[0], GET(vu8, x[1], 0))); }
PROBE(u8_lookup) { PUT(y, 0, looked_up(x[0], GET(vu8, x[1], 0))); }
