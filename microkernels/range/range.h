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

SIMD_INLINE struct reach reach_over(struct reach reach, vu32 bits) {
  const vu32 key = bits + F32_MIN_NORMAL;
  return (struct reach){i32_max(reach.as_signed, (vi32)key), u32_max(reach.as_unsigned, key)};
}

// Of the lanes, as signed numbers, and of one more.
SIMD_INLINE uint32_t greatest_of(vu32 lanes, uint32_t other) {
  const int32_t greatest = ~i32_least((vi32)~lanes);
  return greatest > (int32_t)other ? (uint32_t)greatest : other;
}

SIMD_INLINE void range(enum lutra_datatype type, size_t count, const char* x,
                       struct lutra_reach* result) {
  struct reach reach = {i32(F32_MIN_NORMAL), u32(F32_SIGN + F32_MIN_NORMAL)};
  size_t done = 0;
  for (; count - done >= SIMD_BLOCK; done += SIMD_BLOCK) {
    vu32 block[SIMD_BLOCK_VECTORS];
    block_load(type, x + done * size_of(type), block);
    SIMD_UNROLLED
    for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) reach = reach_over(reach, block[i]);
  }
  for (; done < count; done += SIMD_LANES) {
    reach = reach_over(
        reach, lanes_load(type, x + done * size_of(type), size_min(count - done, SIMD_LANES)));
  }
  result->below = greatest_of(reach.as_unsigned - (F32_SIGN + F32_MIN_NORMAL), result->below);
  result->above = greatest_of((vu32)reach.as_signed - F32_MIN_NORMAL, result->above);
}

#define WITH_TYPES_lutra_range_fn(name, function, types)                     \
  static void name(size_t count, const void* x, struct lutra_reach* reach) { \
    function((types).a, count, x, reach);                                    \
  }
