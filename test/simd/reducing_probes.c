#include "microkernels/simd/quads.h"
#include "microkernels/simd/sized_lanes.h"
#include "test/simd/probe.h"

// Kernels give the size, here n[0], as a constant. The operands are two vectors, a and b.
#define SIZED(primitive, ...)                                                                   \
  PROBE(primitive) {                                                                            \
    SIMD_UNROLLED                                                                               \
    for (int shift = 0; shift < 4; shift++) {                                                   \
      const size_t size = (size_t)1 << shift, bytes = sized_bytes(size);                        \
      if (size != (size_t)n[0]) continue;                                                       \
      const vsized a = sized_load(size, x[0]), b = sized_load(size, (const char*)x[0] + bytes); \
      (void)a, (void)b, sized_store(size, y, __VA_ARGS__, sized_lanes(size));                   \
    }                                                                                           \
  }

SIZED(sized_load, a)
SIZED(sized, sized(size, (uint64_t)(uint32_t)n[1] << 32 | (uint32_t)n[2]))
SIZED(sized_sign_bit, sized_sign_bit(size))
SIZED(sized_lane_index, sized_lane_index(size))
SIZED(sized_greater, sized_greater(size, a, b))
SIZED(sized_equal, sized_equal(size, a, b))
SIZED(sized_is_negative, sized_is_negative(size, a))
SIZED(sized_select, sized_select(sized_is_negative(size, a), a, b))
SIZED(sized_max, sized_max(size, a, b))
SIZED(sized_min, sized_min(size, a, b))
SIZED(sized_max_unsigned, sized_max_unsigned(size, a, b))
SIZED(sized_min_unsigned, sized_min_unsigned(size, a, b))
SIZED(sized_add, sized_add(size, a, b))
SIZED(sized_square, sized_square(size, a))
SIZED(bytes_subtract, bytes_subtract(a, b))
SIZED(sized_first_true, sized(size, sized_first_true(size, a)))
SIZED(sized_lanes, sized(size, sized_lanes(size)))
SIZED(sized_bytes, sized(size, bytes))

PROBE(sized_store) { sized_store(2, y, sized_load(2, x[0]), (size_t)n[0]); }
PROBE(opaque_address) { PUT(y, 0, (uint32_t)(opaque_address(x[0]) == x[0])); }

PROBE(sized_load_before) {
  sized_store(1, y, sized_load_before(1, x[0], (const char*)x[0] + n[0]), sized_lanes(1));
}

PROBE(bytes_sum_to_words) {
  sized_store(4, y, bytes_sum_to_words(sized_load(1, x[0])), SIMD_LANES);
}
PROBE(bytes_square_to_words) {
  sized_store(4, y, bytes_square_to_words(sized_load(1, x[0])), SIMD_LANES);
}

#ifdef SIMD_HAS_UNSIGNED_DOT
LANEWISE(bytes_add_products, 32, bytes_add_products(A(vi32), B(vi32), C(vi32)))
#endif

PROBE(u16_interleave_to_words) {
  vu32 words[SIMD_BLOCK_VECTORS];
  u16_interleave_to_words(GET(vu16, x[0], 0), GET(vu16, x[0], 1), words);
  memcpy(y, words, sizeof words);
}

#if SIMD_LANES > 1
PROBE(load_last_bytes) { PUT(y, 0, load_last_bytes(x[0], (size_t)n[0])); }
PROBE(first_bytes) { PUT(y, 0, first_bytes((size_t)n[0])); }
IN_PLACE(i32_zip_quads, vi32, 2, i32_zip_quads(&v[0], &v[1]))
#endif

#ifdef SIMD_HAS_QUADS
PROBE(quad_load) { PUT(y, 0, quad_load((const float*)x[0] + 1)); }
PROBE(f32_store_folded_quad) { f32_store_folded_quad(y, GET(vf32, x[0], 0)); }

PROBE(f32_from_quads) {
  vquad quads[SIMD_LANES / 4];
  memcpy(quads, x[0], sizeof quads);
  PUT(y, 0, f32_from_quads(quads));
}

// Each quad of one block of the two operands.
#define QUADWISE(primitive, expression)                                \
  PROBE(primitive) {                                                   \
    for (size_t i = 0; i < SIMD_BLOCK / 4; i++) PUT(y, i, expression); \
  }

LANEWISE(f32_fast_extreme, 32, f32_fast_extreme(n[0], A(vf32), B(vf32)))
QUADWISE(quad_fast_extreme, quad_fast_extreme(n[0], A(vquad), B(vquad)))
#endif

#ifdef SIMD_HAS_INEXACT_EXTREMES
LANEWISE(f32_either_is_nan, 32, -from_mask(f32_either_is_nan(A(vf32), B(vf32))))
QUADWISE(quad_either_is_nan, quad_either_is_nan(A(vquad), B(vquad)))
LANEWISE(f32_equal_bits, 32, u32(f32_equal_bits(A(vf32), B(vf32))) >> (vu32)i32_lane_index() & 1)
#endif
