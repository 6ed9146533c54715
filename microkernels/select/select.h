// Takes each element of a block from one of two inputs.
#pragma once

#include "microkernels/loops/map_block.h"
#include "microkernels/simd/interleave.h"

#if SIMD_LANES == 1

SIMD_INLINE void select_block(const char* condition, const char* yes, const char* no, vu32 y[],
                              enum lutra_datatype type) {
  memcpy(y, *condition ? yes : no, size_of(type));
}

#else

// All ones in the bytes of each element whose condition is false.
SIMD_INLINE void masks_where_false(const char* condition, size_t size, vu32 masks[]) {
  if (size == 1) {
    masks[0] = (vu32)(truth_of(u8_load(condition)) - 1);
    return;
  }
  if (size == 2) {
    // Each segment doubles half of its bytes: the first half for one mask, the second for the
    // other.
    const size_t half = SIMD_SEGMENT / 2;
    vu8 first = segments_load(condition, half),
        second = segments_load(condition + SIMD_BLOCK / 2 - half, half);
    vu8 first_again = first, second_again = second;
    segments_zip(&first, &first_again, 1);
    segments_zip(&second_again, &second, 1);
    masks[0] = (vu32)(truth_of(first) - 1);
    masks[1] = (vu32)(truth_of(second) - 1);
    return;
  }
  vu32 lanes[SIMD_BLOCK_VECTORS];
  block_load_u8(condition, lanes);
  SIMD_UNROLLED
  for (size_t i = 0; i < SIMD_BLOCK_VECTORS; i++) {
    lanes[i] = bool_lanes(i32_equal((vi32)lanes[i], i32(0)));
    if (size == 4) masks[i] = lanes[i];
    if (size == 8) u32_widen(lanes[i], masks + 2 * i);
  }
  // Widening has left the upper halves clear.
  SIMD_UNROLLED
  for (size_t i = 0; size == 8 && i < most_block_vectors; i++) {
    vi32 lower = (vi32)masks[i], unused = lower;
    i32_swap_lanes(&lower, &unused, 0);
    masks[i] = (vu32)lower;
  }
}

SIMD_INLINE void select_block(const char* condition, const char* yes, const char* no, vu32 y[],
                              enum lutra_datatype type) {
  vu32 masks[most_block_vectors];
  masks_where_false(condition, size_of(type), masks);
  SIMD_UNROLLED
  for (size_t i = 0; i < size_of(type); i++) {
    const vu32 if_true = u32_load(yes + i * sizeof(vu32)),
               if_false = u32_load(no + i * sizeof(vu32));
    y[i] = size_of(type) == 4 ? u32_select(i32_less((vi32)masks[i], i32(0)), if_false, if_true)
                              : if_true ^ ((if_true ^ if_false) & masks[i]);
  }
}

#endif
