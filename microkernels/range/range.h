// How far the finite values of a tensor reach on each side of zero.
#pragma once

#include "microkernels/loops/block.h"
#include "microkernels/range/kernels.h"

// With 1 added to its exponent, an infinity or a NaN wraps to the bottom of the other sign's range.
// The largest lane as a signed number is then the highest finite value, and as an unsigned number
// the lowest, if there is one on that side.
struct reach {
  vi32 as_signed;
  vu32 as_unsigned;
};

SIMD_INLINE struct reach join_reaches(struct reach a, struct reach b) {
  return (struct reach){i32_max(a.as_signed, b.as_signed), u32_max(a.as_unsigned, b.as_unsigned)};
}

SIMD_INLINE struct reach reach_of(vu32 key) { return (struct reach){(vi32)key, key}; }

// As a tree, to shorten the chain of dependent steps. `bias` turns the bits into keys.
SIMD_INLINE struct reach reach_of_block(const vu32 block[], uint32_t bias) {
  struct reach tree[SIMD_BLOCK_VECTORS];
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
    tree[i] = reach_of(block[i] + bias);
    if (i % 2 == 1) tree[i] = join_reaches(tree[i - 1], tree[i]);
    if (i % 4 == 3) tree[i] = join_reaches(tree[i - 2], tree[i]);
  }
  return tree[SIMD_BLOCK_VECTORS - 1];
}

// The greatest of the lanes and `other`, as signed numbers.
SIMD_INLINE uint32_t greatest_of(vu32 lanes, uint32_t other) {
  const int32_t greatest = ~i32_least((vi32)~lanes);
  return greatest > (int32_t)other ? (uint32_t)greatest : other;
}

SIMD_INLINE void range_with_bias(enum lutra_datatype type, uint32_t bias, size_t count,
                                 const char* x, struct lutra_reach* result) {
  struct reach reach = {i32((int32_t)bias), u32(F32_SIGN + bias)};
  size_t done = 0;
  for (; count - done >= SIMD_BLOCK; done += SIMD_BLOCK) {
    vu32 block[SIMD_BLOCK_VECTORS];
    block_load(type, x + done * size_of(type), block);
    reach = join_reaches(reach, reach_of_block(block, bias));
  }
  for (; done < count; done += SIMD_LANES) {
    const vu32 bits =
        lanes_load(type, x + done * size_of(type), size_min(count - done, SIMD_LANES));
    reach = join_reaches(reach, reach_of(bits + bias));
  }
  result->below = greatest_of(reach.as_unsigned - (F32_SIGN + bias), result->below);
  result->above = greatest_of((vu32)reach.as_signed - bias, result->above);
}

SIMD_INLINE void range_finite(enum lutra_datatype type, size_t count, const char* x,
                              struct lutra_reach* result) {
  range_with_bias(type, F32_MIN_NORMAL, count, x, result);
}

SIMD_INLINE void range_any(enum lutra_datatype type, size_t count, const char* x,
                           struct lutra_reach* result) {
  range_with_bias(type, 0, count, x, result);
}

#define WITH_TYPES_lutra_range_fn(name, function, types)                     \
  static void name(size_t count, const void* x, struct lutra_reach* reach) { \
    function((types).a, count, x, reach);                                    \
  }
