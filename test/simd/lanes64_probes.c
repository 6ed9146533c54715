#include "microkernels/simd/lanes64.h"
#include "test/simd/probe.h"

// The form of a v64 is the ISA's own, so only the primitives can load and store one.
#define LANEWISE64(primitive, expression)                                           \
  PROBE(primitive) {                                                                \
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) u64_store_at(y, i, expression); \
  }

#define OPERAND(number) u64_load_at(x[number], i)
#define UNARY64(primitive) LANEWISE64(primitive, primitive(OPERAND(0)))
#define BINARY64(primitive) LANEWISE64(primitive, primitive(OPERAND(0), OPERAND(1)))

LANEWISE64(u64, u64((uint64_t)n[1] << 32 | (uint32_t)n[0]))
PROBE(u64_load) {
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++)
    u64_store_at(y, i, u64_load((const char*)x[0] + i * sizeof(v64)));
}
PROBE(u64_store) {
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) u64_store((char*)y + i * sizeof(v64), OPERAND(0));
}
LANEWISE64(u64_load_at, OPERAND(0))
LANEWISE64(u64_store_at, OPERAND(0))

LANEWISE(u64_low_words, 32, u64_low_words(OPERAND(0)))
LANEWISE(u64_high_words, 32, u64_high_words(OPERAND(0)))
LANEWISE64(u64_from_u32, u64_from_u32(A(vu32)))
LANEWISE64(u64_from_words, u64_from_words(A(vu32), B(vu32)))

BINARY64(u64_add)
BINARY64(u64_subtract)
BINARY64(u64_multiply)
BINARY64(u64_and)
BINARY64(u64_or)
BINARY64(u64_xor)
BINARY64(u64_shift_left)
BINARY64(u64_shift_right)
BINARY64(i64_less)
BINARY64(i64_equal)
LANEWISE64(u64_select, u64_select(OPERAND(0), OPERAND(1), OPERAND(2)))
UNARY64(i64_is_negative)
BINARY64(i64_negate_if)
UNARY64(i64_abs)
BINARY64(i64_min)
BINARY64(i64_max)
