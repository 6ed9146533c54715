// Orders many short rows at once. A key's place is its own, moved by one for each neighbour in its
// row that it must pass. Lanes are adjacent keys, whichever rows those are in.
#pragma once

#include "microkernels/ordering/kernels.h"
#include "microkernels/simd/simd.h"

SIMD_INLINE void rank_rows(size_t count, size_t length, const int32_t* keys,
                           const int32_t* positions, int32_t* places) {
  for (size_t i = 0; i < count; i += SIMD_LANES) {
    const vi32 key = i32_load(keys + i), before = i32_load(positions + i);
    const vi32 after = (int32_t)length - 1 - before;
    vu32 ahead = (vu32)i32_lane_index() + (uint32_t)i, back = u32(0);
    vi32 distance = i32(0);
    for (size_t step = 1; step < length; step++, distance += 1) {
      const vi32 earlier = i32_load(keys + i - step), later = i32_load(keys + i + step);
      back = u32_add_one(back, mask_and(i32_less(distance, before), i32_less(key, earlier)));
      ahead = u32_add_one(ahead, mask_and(i32_less(distance, after), i32_less(later, key)));
    }
    u32_store(places + i, ahead - back);
  }
}
